/* Turns a function into a surface, with knots only where the function bends. */
#ifndef COST_TABULATE_H
#define COST_TABULATE_H

#include "record/surface.h"

struct priced {
	double (*ms)(const void *context, double x, double y);
	const void *context;
	double x_max, y_max; /* the axes run from 1; a y_max of 0 means no y */
};

/* Knots are whole numbers. The surface's memory is the arena's. */
struct surface tabulate(const struct priced *function, struct arena *arena);

#endif
