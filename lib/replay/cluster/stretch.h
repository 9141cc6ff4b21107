/*
 * Iterations that only observe a decode and launch the next, priced ahead and
 * taken outside the event queue. They take effect when someone needs to look.
 * A worker with pipeline stages has none.
 */
#ifndef REPLAY_CLUSTER_STRETCH_H
#define REPLAY_CLUSTER_STRETCH_H

#include "pricing/step_cost.h"

struct worker;

enum {
	HOST_LOOP_DEPTH = 2,
	STRETCH_MIN = 4, /* that are planned, if nothing else limits them */
	STRETCH_MAX = 128
};

struct stretch {
	/* Of the passes that were in flight at its start, then of its own. */
	int64_t end_ns[HOST_LOOP_DEPTH + STRETCH_MAX];
	int64_t steps, taken;
	int64_t usual; /* steps; pricing many more than are taken is wasted */
};

/*
 * For a worker that can launch no more. Returns when a stretch of up to limit
 * steps ends: at the first observation that is not its own.
 */
int64_t stretch_plan(struct worker *worker, int64_t limit);

/* Brings the ranks up to date with every step that ends before this time. */
void stretch_catch_up(struct worker *worker, int64_t before_ns);

/* The same, with every step whose turn has come. */
void stretch_sync(struct worker *worker);

/* Syncs, and drops the steps that are left. */
void stretch_end(struct worker *worker);

#endif
