/*
 * This module fits one kernel's formula to its measured timings, and finds by
 * cross-validation how far the fit misses shapes that it has not seen.
 *
 * A fit is a formula for a GPU kernel's time, with coefficients that were tuned
 * to measured timings. A group is the timings of one kernel, data type, engine
 * and release, and each of its rows is one timed call. A shape is the
 * dimensions of a call. A family is the rows that share the dimensions which a
 * model fixes, such as a GEMM's n and k.
 */
#ifndef COLLECT_KERNELS_FITTER_H
#define COLLECT_KERNELS_FITTER_H

#include "collect/kernels/kernel_tables.h"

enum {
	FIT_ROWS_MIN = 8 /* a group with fewer timings cannot be fitted */
};

/* A VECTOR of |predicted / measured - 1|, one for each held-out timing. */
struct misses {
	double *items;
	size_t count, capacity;
};

/*
 * Sets the coefficients, the cross-validation error and the coverage of
 * group->fit, with memory from the arena. Shuffles the group's rows, and
 * appends the relative error of each to misses. multiprocessors is the measured
 * GPU's number of SMs.
 *
 * The rows are dealt into four folds, and each fold is predicted by a fit to
 * the others. A family of rows stays in one fold, unless there are under four
 * families. fit.unsound is set to a reason not to use the fit if its median
 * error is over 25%, or if the timings of small shapes are mostly launch
 * overhead.
 */
void fit_group(struct group *group, int64_t multiprocessors,
	       struct misses *misses, struct arena *arena);

/*
 * Sorts the misses, and returns their median and p90 as percentages. The misses
 * themselves are fractions. count must not be 0.
 */
struct fit_error misses_summary(double *misses, size_t count);

#endif
