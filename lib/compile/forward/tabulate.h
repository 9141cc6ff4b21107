/* Turns a function into a surface, with knots only where the function bends. */
#ifndef COMPILE_FORWARD_TABULATE_H
#define COMPILE_FORWARD_TABULATE_H

#include "pricing/surface.h"

/* Rising whole numbers at which a knot may stand. */
struct places {
	const double *items;
	size_t count;
};

struct sample {
	double ms;
	double pass_ms; /* the least for a whole pass with this part */
};

struct priced {
	struct sample (*at)(const void *context, double x, double y);
	const void *context;
	struct places x, y; /* y may be empty */
	double tolerance;   /* as a share of pass_ms */
};

/* The surface's memory is the arena's. */
struct surface tabulate(const struct priced *function, struct arena *arena);

#endif
