/*
 * A fixed engine is a copy of an autoscaled deployment's description
 * (record/engine_spec.h) that has a given number of workers in each role, and
 * neither an autoscaler nor faults. To save time, its power is not counted.
 */
#ifndef REPLAY_SCALING_FIXED_ENGINE_H
#define REPLAY_SCALING_FIXED_ENGINE_H

#include "record/engine_spec.h"

/* The number of workers of each enum role_kind; 0 for a role that is absent. */
struct fleet_size {
	int64_t workers[LANGUAGE_ROLES];
};

struct fixed_engine {
	struct engine_spec spec;
	struct worker_spec workers[LANGUAGE_ROLES]; /* that it points to */
};

/* Makes the copy, which must not move. It borrows all else from engine. */
static inline void fixed_engine_init(struct fixed_engine *fixed,
				     const struct engine_spec *engine,
				     struct fleet_size size)
{
	fixed->spec = *engine;
	fixed->spec.autoscaler = NULL;
	fixed->spec.faults.count = 0;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		if (!engine->workers[role])
			continue;
		fixed->workers[role] = *engine->workers[role];
		fixed->workers[role].replicas = size.workers[role];
		fixed->workers[role].power = NULL;
		fixed->spec.workers[role] = &fixed->workers[role];
	}
}

#endif
