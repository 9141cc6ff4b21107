/* The calibrated constants that apply to one role. */
#ifndef COST_SERVING_H
#define COST_SERVING_H

#include "config/calibration.h"
#include "cost/forward.h"
#include "record/cost.h"

struct serving {
	double values[CONSTANTS]; /* by enum constant_name */
};

/* Either calibration may be NULL. With neither, kernels are all that costs. */
struct serving serving_of(const struct calibration *builtin,
			  const struct calibration *own,
			  const struct platform *platform);

/* Gives each op its factors. */
void serving_scale(const struct serving *serving, struct forward *forward);

#endif
