/*
 * A stretch is replay's shortcut through steady decoding. While no request
 * joins or leaves a worker's batch, each iteration only reads the results of
 * one decode pass and launches the next. Such steps are priced ahead, and the
 * worker sets one timer for the end of them all.
 *
 * The steps are applied to the ranks lazily, when something needs their state
 * or disturbs the worker. The results are exactly those of taking every step,
 * as "aisim-replay --check" does. A worker with pipeline stages takes no
 * stretches.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A pass
 * is one forward pass of the model. It is "in flight" from its launch until its
 * results are read. A step is one iteration of the kind described above.
 */
#ifndef REPLAY_CLUSTER_STRETCH_H
#define REPLAY_CLUSTER_STRETCH_H

#include "pricing/speculation.h"

struct worker;

enum {
	HOST_LOOP_DEPTH = 2, /* passes in flight with overlapped scheduling */
	/* A plan has at most 2 * usual_steps + STRETCH_MIN steps. */
	STRETCH_MIN = 4,
	STRETCH_MAX = SPECULATION_STEPS_MAX /* the most steps in one stretch */
};

struct stretch {
	int64_t steps; /* planned; 0 if the worker is not in a stretch */
	int64_t taken; /* of those, applied to the ranks so far */

	/*
	 * How many steps recent stretches took. It bounds the next plan,
	 * because steps that are priced and never taken are wasted work.
	 */
	int64_t usual_steps;

	/*
	 * The end times of the passes that were in flight when the stretch
	 * began, followed by those of its own steps.
	 */
	int64_t end_ns[HOST_LOOP_DEPTH + STRETCH_MAX];
};

/*
 * Plans a stretch of up to limit steps, or of none if the batch is about to
 * change. The worker must have as many passes in flight as it can. Returns the
 * end time, in nanoseconds, of the first pass whose results the worker must
 * read in the ordinary way.
 */
int64_t stretch_plan(struct worker *worker, int64_t limit);

/* Applies to the ranks every planned step that ends before this time. */
void stretch_catch_up(struct worker *worker, int64_t before_ns);

/*
 * Applies every planned step that would have been taken by now. A step that
 * ends at this very instant counts if the worker's timer would have fired.
 */
void stretch_sync(struct worker *worker);

/*
 * Calls stretch_sync(), and drops the steps that are left. If any were dropped,
 * the caller must set the worker's timer for its oldest pass in flight.
 */
void stretch_end(struct worker *worker);

#endif
