/*
 * This module settles the autoscaler's defaults that depend on the fleet, and
 * turns it into the plain numbers of a spec. A metric's default target also
 * depends on the traffic: compile/estimate/scaling_defaults.h settles that.
 */
#ifndef COMPILE_UPKEEP_LOWER_AUTOSCALER_H
#define COMPILE_UPKEEP_LOWER_AUTOSCALER_H

#include "compile/config/config.h"
#include "compile/upkeep/nodes.h"

/*
 * Fills in the keys of config->autoscaler that are unset, but for targets, and
 * each fault's restart_seconds, since a cluster replaces its lost workers. It
 * adds a warning to context->notes for what it assumes. It fails if the bounds
 * leave no fleet that can be simulated.
 */
bool autoscaler_take_defaults(const struct config *config,
			      const struct fleet_shape *fleet,
			      const struct field_context *context);

/*
 * Returns the spec of an autoscaler that has all its defaults, in the arena. It
 * points into the configuration.
 */
struct autoscaler_spec *lower_autoscaler(const struct config *config,
					 struct arena *arena);

#endif
