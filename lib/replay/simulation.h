/* One run: requests in, results out, in memory that follows the load. */
#ifndef REPLAY_SIMULATION_H
#define REPLAY_SIMULATION_H

#include "replay/load_generator.h"

/* What the calls point to is valid only while they last. */
struct result_sink {
	/* By end time, then by position. Returning false stops the run. */
	bool (*result)(void *context, const struct result_record *result,
		       struct error *error);
	void (*end)(void *context, const struct totals *totals);
	void *context;
};

struct simulation_options {
	struct slots slots;
	int64_t limit_ns; /* the last instant that runs; UNSET for no limit */
	bool check;	  /* no stretches, and every invariant at every step */
	struct timeline *timeline; /* gets all but the warm-up; may be NULL */
};

/* Unless it fails, the sink gets each request's result, and then the end. */
bool simulate(const struct engine_spec *engine,
	      const struct simulation_options *options,
	      struct request_source source, struct result_sink sink,
	      struct error *error);

#endif
