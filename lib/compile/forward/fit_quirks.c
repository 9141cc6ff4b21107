#include "compile/forward/fit_quirks.h"

#include <string.h>

#include "compile/forward/kinship.h"
#include "compile/kernel/roofline.h"

/* How to tell a stopgap among the fits of one kind of attention. */
struct stopgap_test {
	struct shape probe; /* with a long context */
	double slowdown;    /* over the roofline, that no real kernel reaches */
	bool still_runs;    /* today's release of its engine has no other */
};

/*
 * On some GPUs an engine has only a fallback for latent or sparse attention, a
 * hundred times slower than reading the cache.
 */
static const struct stopgap_test latent_test = {
	.probe = { .sequences = 1,
		   .tokens = 1,
		   .prefix = 32768,
		   .heads = 16,
		   .kv_heads = 1,
		   .head_size = 576 },
	.slowdown = 20,
	.still_runs = true,
};
static const struct stopgap_test block_sparse_test = {
	.probe = { .sequences = 64,
		   .tokens = 1,
		   .prefix = 32768,
		   .heads = 16,
		   .kv_heads = 1,
		   .head_size = 256,
		   .top_k = 2048,
		   .index_heads = 1 },
	.slowdown = 20,
	.still_runs = true,
};

/*
 * On RTX Blackwell, SGLang 0.5.14 took hundreds to thousands of times the
 * roofline for DeepSeek-V4's attention, where real kernels take under forty. By
 * 0.5.19 FlashInfer's runs there.
 */
static const struct stopgap_test compressed_test = {
	.probe = { .sequences = 256,
		   .tokens = 1,
		   .prefix = 4096,
		   .heads = 64,
		   .kv_heads = 1,
		   .head_size = 512,
		   .inputs = 4096,
		   .window = 128,
		   .compression = 128 },
	.slowdown = 100,
};

/* Returns NULL for a kind of kernel that has no stopgap. */
static const struct stopgap_test *stopgap_test_of(int kind)
{
	if (kind == KERNEL_LATENT_DECODE)
		return &latent_test;
	if (kind == KERNEL_MSA_PREFILL || kind == KERNEL_MSA_DECODE)
		return &block_sparse_test;
	if (kind >= KERNEL_CSA_PREFILL && kind <= KERNEL_HCA_DECODE)
		return &compressed_test;
	return NULL;
}

static double probe_ms(const struct fit_source *source, const struct fit *fit,
		       const struct shape *probe)
{
	return form_ms(kernel_forms[fit->kind], fit->coefficients.items, probe,
		       (double)source->header.multiprocessors, form_unscaled);
}

bool fit_is_stopgap(const struct fit_source *source, const struct fit *fit,
		    bool own_backend)
{
	const struct stopgap_test *test = stopgap_test_of(fit->kind);

	if (!test || (own_backend && test->still_runs))
		return false;

	struct roofline roof =
		roofline_of(source->gpu, fit->kind, DTYPE_BF16, &test->probe);

	return probe_ms(source, fit, &test->probe) >
	       test->slowdown * fmax(roof.transfer_ms, roof.arithmetic_ms);
}

/*
 * A GPU with a quarter of the experts has the
 * work of one with a quarter of each expert, and some more if the load is
 * skewed. In a few tables it takes several times as long.
 */
bool fit_ignores_spread(const struct op *op, const struct fit_source *source,
			const struct fit *fit)
{
	if (op->kind != KERNEL_EXPERTS || op->shape.gpus == 1)
		return false;

	struct shape spread = { .sequences = 1,
				.tokens = 8192,
				.inputs = 4096,
				.width = 1536,
				.experts = 128,
				.top_k = 8,
				.gpus = 4 };
	struct shape sliced = spread;

	sliced.width /= spread.gpus;
	sliced.gpus = 1;
	return probe_ms(source, fit, &spread) >
	       2 * probe_ms(source, fit, &sliced);
}

/*
 * Attending to the latents is 3.4 times the arithmetic of attending to expanded
 * keys. Only such a kernel needs three times the roofline for a long prompt.
 */
bool fit_is_absorbed(const struct fit_source *source, const struct fit *fit)
{
	static const struct shape probe = { .sequences = 1,
					    .tokens = 16384,
					    .heads = 16,
					    .kv_heads = 16,
					    .head_size = 192 };

	return probe_ms(source, fit, &probe) >
	       3 * roofline_of(source->gpu, fit->kind, DTYPE_BF16, &probe)
			       .arithmetic_ms;
}

bool fit_lists_layout(const struct fit *fit, const char *layout)
{
	for (size_t i = 0; i < fit->layouts.count; i++)
		if (strcmp(fit->layouts.items[i], layout) == 0)
			return true;
	return false;
}

/* A latent decode's fit has no source, but a graphics chip runs Triton's. */
bool fit_is_triton(const struct fit_source *source, const struct fit *fit)
{
	if (fit->source)
		return strstr(fit->source, "triton") != NULL;
	return fit->kind == KERNEL_LATENT_DECODE &&
	       kinship_is_graphics(source->gpu);
}

/* TensorRT-LLM's table does not say so, but Hopper's MXFP4 runs on Triton. */
bool fit_is_triton_experts(const struct kernel *kernel)
{
	const struct fit *fit = kernel->fit;

	if (!fit || fit->kind != KERNEL_EXPERTS || !fit->source)
		return false;
	if (strcmp(fit->source, "moe_torch_flow") == 0)
		return kernel->lender->architecture == 90;
	return strstr(fit->source, "triton") != NULL;
}

/*
 * That kernel takes no scales by row, and vLLM prefers Triton for scales by
 * block unless whole experts are spread over GPUs. A layout that was timed
 * keeps both kernels, as rivals.
 */
bool fit_is_unchosen(const struct op *op, const char *layout,
		     const struct fit *fit)
{
	if (!fit->source || !strstr(fit->source, "fp8moe_flashinfer_cutlass"))
		return false;
	if (fit->dtype == DTYPE_FP8)
		return op->row_scales;
	if (op->dtype != DTYPE_FP8_BLOCK)
		return true;
	return op->shape.gpus == 1 && !fit_lists_layout(fit, layout);
}

/*
 * Behind an all-to-all, every engine gives experts with fp8 blocks to DeepGEMM,
 * which is several times faster on large batches than the kernels that route.
 * Elsewhere it is slower on small batches, and TensorRT-LLM does not choose it.
 */
bool fit_is_bypassed(const struct op *op, const struct fit *fit)
{
	if (op->kind != KERNEL_EXPERTS || op->dtype != DTYPE_FP8_BLOCK ||
	    !fit->source)
		return false;
	if (!op->exchanged)
		return strcmp(fit->source, "deepgemm") == 0;
	return strstr(fit->source, "triton") ||
	       strstr(fit->source, "flashinfer");
}
