/* The calibrated constants that apply to one role. */
#ifndef COMPILE_FORWARD_CALIBRATED_H
#define COMPILE_FORWARD_CALIBRATED_H

#include "compile/config/calibration.h"
#include "compile/forward/forward.h"
#include "pricing/step_cost.h"

struct calibrated {
	double values[CONSTANTS]; /* by enum constant_name */
};

/* Either calibration may be NULL. With neither, kernels are all that costs. */
struct calibrated calibrated_for(const struct calibration *builtin,
				 const struct calibration *own,
				 const struct platform *platform);

/* Gives each op its factors. */
void calibrated_scale(const struct calibrated *serving,
		      struct forward *forward);

#endif
