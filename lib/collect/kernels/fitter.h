/* One group's fit, and its error on shapes that the fit has not seen. */
#ifndef COLLECT_KERNELS_FITTER_H
#define COLLECT_KERNELS_FITTER_H

#include "collect/kernels/kernel_tables.h"

enum {
	FIT_ROWS_MIN = 8
};

/* Each is |predicted / measured - 1| for one held-out row. */
struct misses {
	double *items;
	size_t count, capacity;
};

/*
 * Completes group->fit, in the arena, and appends a miss for each row. The rows
 * are dealt into four folds by family, or one by one if there are under four
 * families, and each fold is predicted by a fit to the others.
 */
void fit_group(struct group *group, int64_t multiprocessors,
	       struct misses *misses, struct arena *arena);

/* Sorts the misses, of which there must be some. */
struct fit_error misses_summary(double *misses, size_t count);

#endif
