#include "compile/kernel/reach.h"

/* Shares of the peak on the GPUs with HBM that have kernel tables. */
static const double typical_arithmetic = 0.84;
static const double least_typical_arithmetic = 0.76;
static const double typical_bandwidth = 0.83;

/* The part of a kernel's time that does not follow the GPU's rates. */
static const double fixed_ms = 0.01;

/* How many narrow weights a multiprocessor widens to 16 bits in a ms. */
static const double widened_per_ms = 36e6;

/* One call of a kernel, with its roofline on the GPU in question. */
struct call {
	int kind;
	enum dtype dtype;
	double heads;
	struct roofline roofline;
};

/*
 * Returns the most bf16 TFLOPS that a watt has been measured to buy in the
 * GPU's generation: on the A100 PCIe, the L40S and the H100.
 */
static double tflops_per_watt(const struct gpu *gpu)
{
	switch (gpu->architecture) {
	case 80:
	case 86:
		return 0.84;
	case 89:
		return 0.74;
	case 90:
		return 1.19;
	default:
		return INFINITY;
	}
}

/* Returns the share of the peak rate that a large GEMM gets. */
static double arithmetic_share(const struct gpu *gpu)
{
	if (gpu->gemm_share != UNSET)
		return gpu->gemm_share;
	if (gpu->watts == UNSET)
		return typical_arithmetic;
	return fmin(typical_arithmetic, tflops_per_watt(gpu) *
						(double)gpu->watts /
						gpu->tflops.bf16);
}

static double memory_share(enum memory_type type)
{
	switch (type) {
	case MEMORY_GDDR6:
		return 0.81;
	case MEMORY_GDDR6X:
	case MEMORY_GDDR7:
		return 0.93;
	default:
		return typical_bandwidth;
	}
}

/* Returns the share of the bandwidth that a GEMM of a few rows gets. */
static double bandwidth_share(const struct gpu *gpu)
{
	double share = memory_share((enum memory_type)gpu->memory_type);

	/* Ampere's graphics chips get less than Ada's from the same memory. */
	if (gpu->architecture == 86)
		share *= 0.84;
	/* Servers on CDNA 3 fall further behind as their batches read more. */
	if (gpu->gfx == 942)
		share *= 0.8;
	return share;
}

/* Returns how many weights a matrix product reads; 0 for any other kernel. */
static double weights_read(const struct gpu *gpu, const struct call *call)
{
	if (call->kind != KERNEL_GEMM && call->kind != KERNEL_EXPERTS)
		return 0;
	return call->roofline.transfer_ms * gpu->memory_gb_per_second * 1e6 /
	       dtype_traits[call->dtype].bytes;
}

/*
 * Tensor cores multiply whole tiles of rows, however few are in use. Hopper's
 * are taller, except where a 16-bit product can swap its two operands.
 */
static double tiled_arithmetic_ms(const struct gpu *gpu,
				  const struct call *call)
{
	double tflops = gpu_tflops(gpu, call->dtype);
	bool latent = call->kind == KERNEL_LATENT_DECODE;
	bool tall = gpu->architecture == 90 &&
		    (latent || tflops > gpu->tflops.bf16);
	double rows = tall ? 64 : 16;

	if (latent)
		return call->roofline.arithmetic_ms *
		       fmax(1, rows / call->heads);
	return fmax(call->roofline.arithmetic_ms,
		    2 * rows * weights_read(gpu, call) / (tflops * 1e9));
}

/* Returns the time to widen weights that the GPU cannot multiply as stored. */
static double widening_ms(const struct gpu *gpu, const struct call *call)
{
	if (dtype_traits[call->dtype].bytes >= ACTIVATION_BYTES ||
	    gpu_tflops(gpu, call->dtype) != gpu->tflops.bf16)
		return 0;
	return weights_read(gpu, call) /
	       (widened_per_ms * (double)gpu->multiprocessors);
}

double reach_ms(const struct gpu *gpu, int kind, enum dtype dtype,
		const struct shape *shape)
{
	struct call call = {
		.kind = kind,
		.dtype = dtype,
		.heads = shape->heads,
		.roofline = roofline_of(gpu, kind, dtype, shape),
	};
	double computing =
		tiled_arithmetic_ms(gpu, &call) / arithmetic_share(gpu);
	double reading = call.roofline.transfer_ms / bandwidth_share(gpu);
	double widening = widening_ms(gpu, &call);

	/* The three overlap, but not perfectly. */
	return fixed_ms + sqrt(computing * computing + reading * reading +
			       widening * widening);
}

struct roofline reach_roofline(const struct gpu *gpu, struct roofline roofline)
{
	roofline.arithmetic_ms *=
		fmax(1, least_typical_arithmetic / arithmetic_share(gpu));
	roofline.transfer_ms *=
		fmax(1, typical_bandwidth / bandwidth_share(gpu));
	return roofline;
}

/* Only CDNA 3 has been seen to be slower, most of all with scales by block. */
double reach_delay_ms(const struct gpu *gpu, int kind, enum dtype dtype)
{
	double launches = kind == KERNEL_EXPERTS ? 6 : 1;

	if (gpu->gfx != 942)
		return 0;
	return launches * (dtype == DTYPE_FP8_BLOCK ? 0.018 : 0.004);
}
