#include "cost/roofline.h"

/* Norms and activations have no rate on a datasheet; these are
 * AIConfigurator's. */
static const double memory_op_launch_ms = 0.003;
static const double memory_op_efficiency = 0.8;

static double transfer_ms(double bytes, double gb_per_second)
{
	return bytes / (gb_per_second * 1e6);
}

static double bound_ms(const struct gpu *gpu, double flops, double bytes)
{
	return fmax(flops / (gpu->tflops.bf16 * 1e9),
		    transfer_ms(bytes, gpu->memory_gb_per_second));
}

/* Round a ring, each GPU sends all but its own share of the buffer. */
static double ring_ms(const struct gpu *gpu, int64_t gpus, double bytes)
{
	const struct links *links = &gpu->link_gb_per_second;

	return transfer_ms(bytes * (double)(gpus - 1) / (double)gpus,
			   gpus <= gpu->gpus_per_node ? links->in_node
						      : links->across_nodes);
}

static double op_ms(const struct gpu *gpu, const struct op *op, double rows)
{
	double width = (double)op->width;
	double inputs = (double)op->inputs;
	double bytes = rows * (width + inputs) * ACTIVATION_BYTES;

	switch (op->kind) {
	case OP_GEMM:
		return bound_ms(gpu, 2 * rows * width * inputs,
				bytes + width * inputs * WEIGHT_BYTES);
	case OP_MEMORY:
		return memory_op_launch_ms +
		       transfer_ms(bytes, memory_op_efficiency *
						  gpu->memory_gb_per_second);
	case OP_ALL_REDUCE:
		return 2 * ring_ms(gpu, op->gpus, bytes);
	default:
		return ring_ms(gpu, op->gpus, bytes);
	}
}

double roofline_ops_ms(const struct gpu *gpu, const struct ops *ops,
		       double rows)
{
	double ms = 0;

	for (const struct op *op = ops->items; op < ops->items + ops->count;
	     op++)
		ms += (double)op->calls *
		      op_ms(gpu, op, rows / (double)op->merged);
	return ms;
}

double roofline_attention_ms(const struct gpu *gpu,
			     const struct attention *attention, double keys,
			     double pairs)
{
	double flops_per_pair =
		(double)(4 * attention->heads * attention->head_size);
	double bytes_per_key =
		(double)(2 * attention->kv_heads * attention->head_size *
			 attention->kv_value_bytes);

	return (double)attention->layers *
	       bound_ms(gpu, pairs * flops_per_pair, keys * bytes_per_key);
}
