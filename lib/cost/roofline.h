/*
 * Kernel times from a GPU's datasheet: the slower of computing at its peak rate
 * and of moving the operands once at its peak bandwidth. Real kernels are
 * slower.
 */
#ifndef COST_ROOFLINE_H
#define COST_ROOFLINE_H

#include "cost/forward.h"
#include "cost/gpu.h"

/* Every call of every op. */
double roofline_ops_ms(const struct gpu *gpu, const struct ops *ops,
		       double rows);

/* Every layer, reading this many keys for this many pairs of query and key. */
double roofline_attention_ms(const struct gpu *gpu,
			     const struct attention *attention, double keys,
			     double pairs);

#endif
