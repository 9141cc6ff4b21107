/*
 * Fits a form to timings: Levenberg-Marquardt on their logarithms, with a loss
 * that outliers cannot rule. The same rows give the same bits on any machine.
 */
#ifndef COLLECT_KERNELS_SOLVER_H
#define COLLECT_KERNELS_SOLVER_H

#include "compile/kernel/form.h"

struct observation {
	struct point point;
	double ms;
};

/* There must be at least one observation. */
void solve(const struct form *form, const struct observation *observations,
	   size_t count, double coefficients[COEFFICIENTS_MAX]);

/*
 * Solves (matrix + damping I) step = -gradient. Only the lower triangle is
 * read, from rows that are stride apart. The damping keeps it positive
 * definite.
 */
void solve_damped(const double *matrix, size_t stride, const double *gradient,
		  size_t size, double damping, double *step);

/* Sorts the values, of which there must be some, and picks one by rank. */
double quantile(double *values, size_t count, double share);

#endif
