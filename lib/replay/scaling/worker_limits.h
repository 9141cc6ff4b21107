/*
 * This module says what the planner believes one worker can take within its
 * targets for latency. The real planner learns that by profiling the engine;
 * this one prices passes by the worker's cost model. Like the real one, it
 * takes all requests to be of the mean lengths, and to arrive evenly.
 *
 * A worker is one replica of the engine, and its role is what it does for a
 * request: prefill, decode, or both (aggregated). A pass is one forward pass of
 * the model.
 */
#ifndef REPLAY_SCALING_WORKER_LIMITS_H
#define REPLAY_SCALING_WORKER_LIMITS_H

#include "record/engine_spec.h"

/* A request's lengths, in tokens. */
struct mean_request {
	double prompt, output; /* each is at least 1 */
	double reused;	       /* of the prompt, from the prefix cache */
};

struct worker_limits {
	double request_seconds; /* 1 over the most requests a second */

	/*
	 * The requests that may wait ahead of one that is to meet the target
	 * for its first token. It is INFINITY for a decode worker.
	 */
	double queued;

	/*
	 * The requests that may decode together within the target for the gap
	 * between tokens. It is INFINITY for a prefill worker.
	 */
	double concurrent;
};

/*
 * Returns the limits of a role that the engine's planner scales. If even one
 * request alone misses a target, they are those of serving one at a time.
 */
struct worker_limits worker_limits(const struct engine_spec *engine,
				   enum role_kind role,
				   struct mean_request request);

#endif
