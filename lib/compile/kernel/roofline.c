#include "compile/kernel/roofline.h"

/* No datasheet has these three figures, so they are AIConfigurator's. */
static const double memory_op_launch_ms = 0.003;
static const double memory_op_efficiency = 0.8;
static const double hop_latency_ms = 0.01;

/* The values of a cached latent, without those that encode its position. */
static const double latent_values = 512;

struct work {
	double flops, bytes;
};

static double transfer_ms(double bytes, double gb_per_second)
{
	return bytes / (gb_per_second * 1e6);
}

static struct work gemm_work(double rows, double outputs, double inputs,
			     double weight_bytes)
{
	return (struct work){ 2 * rows * outputs * inputs,
			      outputs * inputs * weight_bytes +
				      rows * (outputs + inputs) *
					      ACTIVATION_BYTES };
}

double attention_pairs(const struct shape *shape)
{
	double keys = shape->prefix + shape->tokens;
	double most = shape->window > 0 ? fmin(shape->window, keys) : keys;
	double growing = fmax(0, most - shape->prefix);

	return growing * (shape->prefix + (growing + 1) / 2) +
	       (shape->tokens - growing) * most;
}

static struct work attention_work(const struct shape *shape,
				  double flops_per_pair, double bytes_per_key)
{
	double window = shape->window > 0 ? shape->window : INFINITY;
	double keys = shape->tokens + fmin(shape->prefix, window - 1);
	double pairs = attention_pairs(shape);

	return (struct work){ shape->sequences * pairs * flops_per_pair,
			      shape->sequences * keys * bytes_per_key };
}

static struct work experts_work(const struct shape *shape, double weight_bytes)
{
	double rows = shape->tokens * shape->top_k / shape->gpus;
	double touched = fmin(shape->experts / shape->gpus, fmax(rows, 1));
	double values = 3 * shape->inputs * shape->width;

	return (struct work){
		2 * rows * values,
		touched * values * weight_bytes +
			rows * (2 * shape->inputs + 3 * shape->width) *
				ACTIVATION_BYTES
	};
}

static struct work work_of(int kind, double value_bytes,
			   const struct shape *shape)
{
	double tokens = shape->sequences * shape->tokens;
	double values = shape->heads * shape->head_size;
	double channels = values + 2 * shape->kv_heads * shape->head_size;

	switch (kind) {
	case KERNEL_GEMM:
		return gemm_work(shape->tokens, shape->width, shape->inputs,
				 value_bytes);
	case KERNEL_PREFILL:
	case KERNEL_DECODE:
	case KERNEL_LATENT_PREFILL:
	case KERNEL_INDEX_PREFILL:
	case KERNEL_INDEX_DECODE:
		return attention_work(shape, 4 * values,
				      2 * shape->kv_heads * shape->head_size *
					      value_bytes);
	case KERNEL_LATENT_DECODE:
	case KERNEL_SELECTIVE:
		return attention_work(
			shape,
			2 * shape->heads * (shape->head_size + latent_values),
			shape->head_size * value_bytes);
	case KERNEL_ENCODER:
		return (struct work){ 4 * tokens * shape->tokens * values,
				      2 * tokens * values * ACTIVATION_BYTES };
	case KERNEL_LATENT_PRE:
	case KERNEL_LATENT_POST:
		return gemm_work(shape->tokens, values, latent_values,
				 value_bytes);
	case KERNEL_EXPERTS:
		return experts_work(shape, value_bytes);
	case KERNEL_CONVOLUTION_PREFILL:
	case KERNEL_CONVOLUTION_DECODE:
		return (struct work){ 8 * tokens * channels,
				      2 * tokens * channels *
					      ACTIVATION_BYTES };
	default: /* the delta rule reads and writes a state of 32-bit values */
		return (struct work){
			8 * tokens * values * shape->head_size,
			tokens * (channels + values) * ACTIVATION_BYTES +
				8 * shape->sequences * values * shape->head_size
		};
	}
}

/*
 * Returns the bytes that one GPU sends in a collective: all of the buffer, or
 * of its tokens' copies, but for the share that stays with it.
 */
static double bytes_sent(int kind, const struct shape *shape)
{
	double away = (shape->gpus - 1) / shape->gpus;
	double copies = away * shape->tokens * shape->inputs *
			fmin(shape->top_k, shape->gpus) * ACTIVATION_BYTES;

	switch (kind) {
	case KERNEL_ALL_REDUCE:
	case KERNEL_NCCL_ALL_REDUCE:
		return 2 * away * shape->bytes;
	case KERNEL_DEEPEP_PREFILL:
	case KERNEL_DEEPEP_DECODE:
		return 2 * copies;
	case KERNEL_ALL_TO_ALL_PREPARE:
		return 0;
	case KERNEL_ALL_TO_ALL_DISPATCH:
	case KERNEL_ALL_TO_ALL_COMBINE:
		return copies;
	default:
		return away * shape->bytes;
	}
}

/* Returns the time of an op that only moves bytes. */
static double moving_ms(const struct gpu *gpu, int kind,
			const struct shape *shape)
{
	if (kind == OP_MEMORY)
		return memory_op_launch_ms +
		       transfer_ms(shape->bytes,
				   memory_op_efficiency *
					   gpu->memory_gb_per_second);
	if (kind == OP_HOP)
		return hop_latency_ms +
		       transfer_ms(shape->bytes,
				   gpu_link(gpu, (int64_t)shape->gpus));
	return transfer_ms(bytes_sent(kind, shape),
			   gpu_link(gpu, (int64_t)shape->gpus));
}

struct roofline roofline_of(const struct gpu *gpu, int kind, enum dtype dtype,
			    const struct shape *shape)
{
	if (kind >= KERNEL_ALL_REDUCE)
		return (struct roofline){ 0, moving_ms(gpu, kind, shape) };

	struct work work = work_of(kind, dtype_traits[dtype].bytes, shape);

	return (struct roofline){ work.flops / (gpu_tflops(gpu, dtype) * 1e9),
				  transfer_ms(work.bytes,
					      gpu->memory_gb_per_second) };
}
