/*
 * A surface is a table of times that is read by interpolation: milliseconds as
 * a piecewise-linear function of x, or a piecewise-bilinear one of x and y.
 * Cost models (step_cost.h) are made of them. The knots are the values of x and
 * y at which the table has entries. Beyond them, the outermost pieces are
 * extended.
 *
 * A spec is the JSON description of a deployment that aisim-compile writes and
 * aisim-replay simulates.
 */
#ifndef PRICING_SURFACE_H
#define PRICING_SURFACE_H

#include "settings/field.h"

/* A surface with no knots is 0 everywhere, and one with no y ignores y. */
struct surface {
	ARRAY(double) x, y; /* the knots, rising; none, or at least two */
	ARRAY(double) ms;   /* for each x in turn, the values at every y */
};

/*
 * A straight piece of a surface along y, at one x. A caller whose y grows
 * slowly can keep it, and so avoid a search of the knots for each value.
 */
struct slope {
	double y, ms; /* the knot that starts it, and the time there */
	double ms_per_y;
	double y_end; /* where the next piece starts; INFINITY for the last */
};

/* The keys of a struct surface in a spec; see settings/field.h. */
extern const struct field surface_fields[];

/*
 * Checks the struct surface that section points to, once it has been read from
 * JSON: its knots must rise, and each point of their grid must have a time.
 * Otherwise sets the error and returns false. given, the JSON as it was
 * written, is unused; the check callback of struct field requires it.
 */
bool surface_check(void *section, const json_t *given, struct error *error);

/*
 * Returns the piece of the surface, at this x, that y falls in. For a y outside
 * the knots, that is the nearest piece.
 */
struct slope surface_slope(const struct surface *surface, double x, double y);

/* Returns the milliseconds at y on the line through a piece. */
static inline double slope_at(const struct slope *slope, double y)
{
	return slope->ms + (y - slope->y) * slope->ms_per_y;
}

/* Returns the surface's milliseconds at a point. */
static inline double surface_at(const struct surface *surface, double x,
				double y)
{
	struct slope slope = surface_slope(surface, x, y);

	return slope_at(&slope, y);
}

#endif
