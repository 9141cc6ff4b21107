/*
 * Kernel times from a GPU's datasheet: the slower of computing at its peak rate
 * and of moving the operands once at its peak bandwidth. Real kernels are
 * slower.
 */
#ifndef COMPILE_KERNEL_ROOFLINE_H
#define COMPILE_KERNEL_ROOFLINE_H

#include "compile/kernel/op.h"

/* At the datasheet's rates, an op takes the longer of the two. */
struct roofline {
	double arithmetic_ms, transfer_ms;
};

/* One call. The kind is a kernel_kind, OP_MEMORY or OP_HOP. */
struct roofline roofline_of(const struct gpu *gpu, int kind, enum dtype dtype,
			    const struct shape *shape);

/*
 * Of a query and a key, in one causal sequence: token i of the new ones sees
 * the prefix and i more, or a window of them.
 */
double attention_pairs(const struct shape *shape);

#endif
