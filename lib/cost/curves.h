/* The lists of a forward pass as the curves and grids of a cost model. */
#ifndef COST_CURVES_H
#define COST_CURVES_H

#include "cost/forward.h"
#include "record/cost.h"

/*
 * No piece is further from the ops than this share of a pass, at any place
 * sampled.
 */
struct cost_model curves_of(const struct forward *forward,
			    const struct gpu *gpu, double tolerance,
			    struct arena *arena);

#endif
