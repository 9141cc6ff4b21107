#include "compile/role/lower_host.h"

/* By default: the largest decode that has a CUDA graph, on an 80 GB GPU. */
static const int64_t graph_rows[] = {
	[BACKEND_VLLM] = 512, [BACKEND_SGLANG] = 256, [BACKEND_TRTLLM] = 128
};

/* SGLang decodes one request's images while it resizes another's. */
static const int64_t intake_workers[] = {
	[BACKEND_VLLM] = 1, [BACKEND_SGLANG] = 2, [BACKEND_TRTLLM] = 1
};

static double us_as_ms(const struct role *role, enum constant_name name)
{
	return role->serving.values[name] / 1000;
}

static bool has_own_frontend(const struct role *role)
{
	return role->worker->frontend || role->config->engine.tokenization;
}

/* Tokenizers say nothing of images, so only a frontend prices those. */
static double patch_ms(const struct role *role, enum constant_name name)
{
	return role->model.tower && !role->worker->frontend
		       ? us_as_ms(role, name)
		       : 0;
}

bool role_calibrates_images(const struct role *role)
{
	return patch_ms(role, CONSTANT_PREPROCESS_US) > 0;
}

/* Without CUDA IPC, a worker's first process passes the pixels on. */
static double transport_ms(const struct role *role)
{
	if (role->worker->vision.cuda_ipc)
		return patch_ms(role, CONSTANT_IPC_FEATURE_US);
	return patch_ms(role, CONSTANT_FEATURE_US) +
	       (role->layout.tensor > 1 ? patch_ms(role, CONSTANT_BROADCAST_US)
					: 0);
}

/*
 * Experts are routed, sorted, quantized, multiplied twice and summed; the delta
 * rule takes as many steps over its chunks. A narrow product first quantizes
 * its input.
 */
static int64_t launches_of(const struct op *op)
{
	if (op->kind == KERNEL_EXPERTS || op->kind == KERNEL_DELTA_PREFILL)
		return 8;
	return op->kind == KERNEL_GEMM && dtype_traits[op->dtype].arithmetic !=
						  ARITHMETIC_BF16
		       ? 2
		       : 1;
}

static double prefill_kernels(const struct forward *forward)
{
	static const enum list lists[] = { LIST_TOKENS, LIST_SHARED,
					   LIST_PREFILL };
	int64_t calls = 0;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const struct ops *ops = &forward->lists[lists[i]];

		for (size_t op = 0; op < ops->count; op++)
			calls += ops->items[op].calls *
				 launches_of(&ops->items[op]);
	}
	return (double)calls;
}

struct overhead lower_overhead(const struct role *role)
{
	if (!role_uses_fits(role))
		return (struct overhead){ 0 };
	/* An encoder server preprocesses in the loop that runs its tower. */
	if (role->kind == ROLE_ENCODER)
		return (struct overhead){
			.patch_ms = patch_ms(role, CONSTANT_PREPROCESS_US)
		};
	return (struct overhead){
		.pass_ms = role->serving.values[CONSTANT_PASS_MS],
		.row_ms = us_as_ms(role, CONSTANT_ROW_US),
		.patch_ms = transport_ms(role),
		.image_ms = role->model.tower
				    ? role->serving.values[CONSTANT_IMAGE_MS]
				    : 0,
		.launch_ms = us_as_ms(role, CONSTANT_LAUNCH_US) *
			     prefill_kernels(&role->forward),
		.graph_rows = graph_rows[role->config->engine.backend],
	};
}

struct intake *lower_intake(const struct role *role)
{
	const double *values = role->serving.values;
	struct intake intake = { intake_workers[role->config->engine.backend] };

	if (role->kind == ROLE_DECODE) {
		intake.delay_ms = values[CONSTANT_HANDOFF_MS];
	} else {
		intake.patch_ms = patch_ms(role, CONSTANT_PREPROCESS_US);
		if (!has_own_frontend(role)) {
			intake.token_ms = us_as_ms(role, CONSTANT_TOKEN_US);
			intake.delay_ms = values[CONSTANT_REQUEST_MS];
		}
	}
	return intake.token_ms + intake.patch_ms + intake.delay_ms > 0
		       ? arena_copy(role->arena, &intake, sizeof(intake))
		       : NULL;
}
