/*
 * This module picks the calibrated constants for one kind of worker, and
 * applies them to its forward pass. The constants were fitted to measured
 * servers. Some are factors on kernels' times, and the rest are times that the
 * host's CPU adds; compile/config/calibration.h lists them.
 */
#ifndef COMPILE_FORWARD_CALIBRATED_H
#define COMPILE_FORWARD_CALIBRATED_H

#include "compile/config/calibration.h"
#include "compile/forward/forward.h"
#include "pricing/step_cost.h"

struct calibrated {
	double values[CONSTANTS]; /* indexed by enum constant_name */
};

/*
 * Returns each constant's value on a platform: from the user's own calibration,
 * or else from the built-in one, unless the user's is marked to stand alone.
 * Either may be NULL. A factor that neither gives is 1, and a host's time is 0.
 */
struct calibrated calibrated_for(const struct calibration *builtin,
				 const struct calibration *own,
				 const struct platform *platform);

/* Sets the factors of every op in forward, by its sort of kernel. */
void calibrated_scale(const struct calibrated *calibrated,
		      struct forward *forward);

#endif
