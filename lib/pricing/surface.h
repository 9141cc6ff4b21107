/*
 * Milliseconds as a piecewise-linear function of x, or a bilinear one of x and
 * y. Beyond the knots, the outermost pieces go on.
 */
#ifndef PRICING_SURFACE_H
#define PRICING_SURFACE_H

#include "settings/field.h"

/* A surface without knots is 0 everywhere; one without y ignores y. */
struct surface {
	ARRAY(double) x, y;
	ARRAY(double) ms; /* for each x in turn, the values at every y */
};

/* A straight piece of a surface along y, at one x. */
struct slope {
	double y, ms, ms_per_y;
	double y_end; /* the next piece starts here */
};

extern const struct field surface_fields[];
bool surface_check(void *section, const json_t *given, struct error *error);

/* The piece that y falls in. */
struct slope surface_slope(const struct surface *surface, double x, double y);

static inline double slope_at(const struct slope *slope, double y)
{
	return slope->ms + (y - slope->y) * slope->ms_per_y;
}

static inline double surface_at(const struct surface *surface, double x,
				double y)
{
	struct slope slope = surface_slope(surface, x, y);

	return slope_at(&slope, y);
}

#endif
