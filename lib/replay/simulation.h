/* One run: requests in, results out, in memory that follows the load. */
#ifndef REPLAY_SIMULATION_H
#define REPLAY_SIMULATION_H

#include "record/result_sink.h"
#include "replay/load_generator.h"

struct simulation_options {
	struct slots slots;
	int64_t limit_ns; /* the last instant that runs; UNSET for no limit */
	bool check;	  /* no stretches, and every invariant at every step */
	struct timeline *timeline; /* gets all but the warm-up; may be NULL */
};

/*
 * Replays the source's requests on the engine. The sink gets each request's
 * result and then the totals, unless it stops the run first, which is no error.
 */
bool simulate(const struct engine_spec *engine,
	      const struct simulation_options *options,
	      struct request_source source, struct result_sink sink,
	      struct error *error);

#endif
