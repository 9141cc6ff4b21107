/*
 * This module replays one configuration in memory, and records in a trial
 * (trial.h) how the run went. A station is what one thread needs for that, and
 * a workshop is what all the threads of a search share.
 */
#ifndef COMPILE_LAB_STATION_H
#define COMPILE_LAB_STATION_H

#include <pthread.h>

#include "compile/lab/trial.h"

/* Set goal and cache, which are borrowed, and initialise the lock. */
struct workshop {
	const struct goal *goal;
	const enum range_class *slowed; /* see lab_slow_down() */
	bool is_lenient;		/* likewise */

	pthread_mutex_t lock; /* guards the members below */
	struct compile_cache *cache;
	VECTOR(struct loaded_trace *) traces;
};

struct station {
	struct workshop *shop;
	struct arena arena; /* scratch space, which is empty between calls */
};

/* Frees the traces that were loaded, and destroys the lock. */
void workshop_release(struct workshop *shop);

/*
 * Runs a configuration in the manner that the trial asks for, and sets the
 * trial's outcome. Fails if it cannot be compiled or replayed.
 */
bool station_replay(struct station *station, struct trial *trial,
		    const json_t *root, struct error *error);

/*
 * Finds how a configuration's workers lie on nodes, whatever its faults name.
 * Fails if it cannot be compiled.
 */
bool station_survey(struct station *station, const json_t *root,
		    struct fleet_shape *shape, struct error *error);

/*
 * Returns a new configuration: root as its spec would have it, with the
 * defaults filled in. Returns NULL if it cannot be compiled.
 */
json_t *station_settle(struct station *station, const json_t *root);

#endif
