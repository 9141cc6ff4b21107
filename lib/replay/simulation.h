/*
 * This module is replay's event loop. It simulates one run: a load generator
 * sends a workload's requests to a deployment, and each request's result goes
 * to a sink as it ends. It reads and writes no files, and its memory grows with
 * the requests in flight, not with the length of the run.
 *
 * The source and the sink are callbacks that supply requests and take results.
 * Warm-up requests come first, and are served but not measured. The totals are
 * the counters of the whole run.
 */
#ifndef REPLAY_SIMULATION_H
#define REPLAY_SIMULATION_H

#include "record/result_sink.h"
#include "replay/load_generator.h"

struct simulation_options {
	struct slots slots; /* the clients' limits on concurrency */

	/*
	 * The last instant that is simulated, or UNSET for no limit. Requests
	 * that have not ended by then are reported as incomplete.
	 */
	int64_t limit_ns;
	/*
	 * Simulate every decode step singly, use no routing index, and abort if
	 * an invariant is broken. It is slower, with the same results.
	 */
	bool check;
	/* Leave the totals' series and profile empty; only reports use them. */
	bool unsampled;
	struct timeline *timeline; /* draws all but the warm-up; may be NULL */

	/* Is fed by the engine's HPA (scaling/autoscaler.h); may be NULL. */
	struct demand_gauge *gauge;
};

/*
 * Replays the source's requests on the deployment that engine describes. The
 * sink gets the result of each request that is not warm-up, and then the
 * totals, unless the sink stops the run first, which is no error. Equal input
 * gives equal output.
 *
 * It fails if the source or the sink does, if the requests are out of order, if
 * simulated time passes TIME_MAX_NS, or if an autoscaler passes DECISIONS_MAX.
 */
bool simulate(const struct engine_spec *engine,
	      const struct simulation_options *options,
	      struct request_source source, struct result_sink sink,
	      struct error *error);

#endif
