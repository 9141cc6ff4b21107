/*
 * One replica: its frontend, its inbox, and the loop that gives its ranks time.
 * An iteration receives, plans and launches, then waits to observe a pass: its
 * own in the serial loop, the one before it in the host loop. The ranks step
 * together: a pass lasts as long as the slowest, and an idle rank cannot start
 * within one.
 */
#ifndef CLUSTER_WORKER_H
#define CLUSTER_WORKER_H

#include "cluster/frontend.h"
#include "engine/rank.h"

enum {
	IN_FLIGHT_MAX = 2,
	STRETCH_MAX = DECODE_STEPS_MAX
};

/*
 * Iterations that only observe a decode and launch the next, priced ahead and
 * taken outside the event queue. They take effect when someone needs to look.
 */
struct stretch {
	/* Of the passes that were in flight at its start, then of its own. */
	int64_t end_ns[IN_FLIGHT_MAX + STRETCH_MAX];
	int64_t steps, taken;
};

struct lane {
	struct rank rank;
	struct pass passes[IN_FLIGHT_MAX]; /* a ring, as the flights are */
};

struct flight {
	int64_t start_ns, end_ns;
};

struct worker {
	int64_t index;
	struct clock *clock;
	bool check;
	struct timer loop_timer, frontend_timer;

	struct frontend frontend;
	struct link inbox;
	int64_t inbox_count;

	struct lane *lanes;
	struct step *steps; /* of the pass that is being priced */
	size_t lane_count, next_lane;
	struct flight flights[IN_FLIGHT_MAX];
	int oldest, in_flight, depth;
	int empty_iterations;
	int64_t busy_ns;
	struct stretch stretch;
};

/*
 * With check, there are no stretches, and every invariant is verified at every
 * step. The pointers are borrowed, and the worker must not move.
 */
void worker_init(struct worker *worker, int64_t index,
		 const struct worker_spec *spec, struct clock *clock,
		 struct ledger *ledger, bool check);
void worker_release(struct worker *worker);

/* The job is borrowed until its request is among the ledger's ended ones. */
void worker_submit(struct worker *worker, struct job *job);

/* Ends a job wherever in the worker it is. */
void worker_withdraw(struct worker *worker, struct job *job,
		     enum outcome outcome);

/* Handles a TIMER_FRONTEND, TIMER_OBSERVE or TIMER_ITERATE. */
void worker_fire(struct timer *timer);

/* Brings the ranks up to date with every step that ends before this time. */
void worker_catch_up(struct worker *worker, int64_t before_ns);

/* The requests that wait for a frontend worker or for admission. */
int64_t worker_queued(const struct worker *worker);

/* Those that are admitted. */
int64_t worker_running(const struct worker *worker);

/* Of all its ranks. */
struct kv_usage worker_kv_usage(const struct worker *worker);

#endif
