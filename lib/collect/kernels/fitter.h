/*
 * This module fits one kernel's formula to its measured timings, and finds by
 * cross-validation how far the fit misses shapes that it has not seen.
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
 * Completes group->fit, in the arena, and appends a miss for each of the
 * group's rows, which it shuffles. multiprocessors is the measured GPU's number
 * of SMs.
 *
 * The rows are dealt into four folds, and each fold is predicted by a fit to
 * the others. A family of rows stays in one fold, unless there are under four
 * families. A fit that should not be trusted is marked unsound.
 */
void fit_group(struct group *group, int64_t multiprocessors,
	       struct misses *misses, struct arena *arena);

/* Sorts the misses, and returns their median and p90. count must not be 0. */
struct fit_error misses_summary(double *misses, size_t count);

#endif
