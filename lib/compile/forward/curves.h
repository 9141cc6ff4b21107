/* The lists of a forward pass as the curves and grids of a cost model. */
#ifndef COMPILE_FORWARD_CURVES_H
#define COMPILE_FORWARD_CURVES_H

#include "compile/forward/forward.h"
#include "pricing/step_cost.h"

/*
 * No piece is further from the ops than this share of a pass, at any place
 * sampled.
 */
struct cost_model curves_of(const struct forward *forward,
			    const struct gpu *gpu, double tolerance,
			    struct arena *arena);

#endif
