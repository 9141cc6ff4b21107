/*
 * This module finds the coefficients with which a kernel's formula (form.h)
 * best fits measured timings. It uses the Levenberg-Marquardt method on their
 * logarithms, with a loss that grows only linearly for outliers. Its arithmetic
 * is all our own, so the same timings give the same bits on any machine.
 *
 * A form is the formula for the time of one kind of GPU kernel. A shape is the
 * dimensions of one call of that kernel.
 */
#ifndef COLLECT_KERNELS_SOLVER_H
#define COLLECT_KERNELS_SOLVER_H

#include "compile/kernel/form.h"

/* One measured time, and its shape as form_locate() gives it. */
struct observation {
	struct point point;
	double ms;
};

/*
 * Fills in coefficients with the values under which the form best matches the
 * count observations. count must not be 0.
 */
void solve(const struct form *form, const struct observation *observations,
	   size_t count, double coefficients[COEFFICIENTS_MAX]);

/*
 * Solves (matrix + damping * I) * step = -gradient, in size unknowns. The
 * matrix is symmetric, its rows start stride values apart, and only its lower
 * triangle is read. damping must be above 0, which keeps the system positive
 * definite.
 */
void solve_damped(const double *matrix, size_t stride, const double *gradient,
		  size_t size, double damping, double *step);

/*
 * Sorts the values, and returns the one nearest to this share of the way
 * through them: 0.5 gives the median. count must not be 0.
 */
double quantile(double *values, size_t count, double share);

#endif
