/*
 * This module gives a kernel's least possible time from a GPU's datasheet: the
 * longer of computing at the peak rate and of moving the operands once at the
 * peak bandwidth. Real kernels are slower. The roofline prices the ops that
 * have no measured fit, and splits the time of the others for calibration.
 *
 * An op is one kernel of a forward pass (op.h), and to price it is to compute
 * its time. A fit is a formula fitted to a kernel's measured timings.
 * Calibration scales the roofline's share of that time and the remainder by
 * separate factors.
 */
#ifndef COMPILE_KERNEL_ROOFLINE_H
#define COMPILE_KERNEL_ROOFLINE_H

#include "compile/kernel/op.h"

/* At the datasheet's rates, an op takes the longer of these two times. */
struct roofline {
	double arithmetic_ms, transfer_ms;
};

/*
 * Returns the times of one call with this shape. kind is an enum kernel_kind,
 * OP_MEMORY or OP_HOP. A collective has only a transfer time, over its link.
 */
struct roofline roofline_of(const struct gpu *gpu, int kind, enum dtype dtype,
			    const struct shape *shape);

/*
 * Returns how many pairs of a query and a key causal attention scores in one
 * sequence. The i-th new token sees the prefix and i new tokens, or as many of
 * those as the window holds.
 */
double attention_pairs(const struct shape *shape);

#endif
