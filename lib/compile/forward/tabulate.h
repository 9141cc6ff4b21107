/*
 * This module approximates a slow function of one or two sizes by a
 * piecewise-linear table (pricing/surface.h). It samples the function on a
 * grid, and keeps as knots only the places where the function bends.
 */
#ifndef COMPILE_FORWARD_TABULATE_H
#define COMPILE_FORWARD_TABULATE_H

#include "pricing/surface.h"

/* The whole numbers at which to sample one axis, in rising order. */
struct places {
	const double *items;
	size_t count;
};

/* The function's value at one place: the time of one part of a forward pass. */
struct sample {
	double ms;

	/* The least time of a whole pass that has this part. */
	double pass_ms;
};

/* The function to approximate, and how closely. */
struct sampled_function {
	struct sample (*at)(const void *context, double x, double y);
	const void *context; /* the first argument of at */
	struct places x, y;  /* y is empty for a function of x alone */

	/* The error allowed at each sample, as a fraction of its pass_ms. */
	double tolerance;
};

/* Returns the table, whose memory belongs to the arena. */
struct surface tabulate(const struct sampled_function *function,
			struct arena *arena);

#endif
