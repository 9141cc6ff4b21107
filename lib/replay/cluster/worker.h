/*
 * One replica: its frontend, its inbox, and the loop that gives its ranks time.
 * An iteration receives, plans and launches, then waits to observe a pass: its
 * own in the serial loop, the one before it in the host loop. With pipeline
 * stages it waits only until the first stage and some cohort are free.
 *
 * The ranks step together: a pass lasts as long as the slowest, and an idle
 * rank cannot start within one.
 */
#ifndef REPLAY_CLUSTER_WORKER_H
#define REPLAY_CLUSTER_WORKER_H

#include "replay/cluster/clock.h"
#include "replay/cluster/frontend.h"
#include "replay/cluster/stretch.h"
#include "replay/rank/rank.h"

struct flight {
	int64_t start_ns, end_ns;
	int64_t entered_ns;  /* when it leaves the first stage free */
	struct pass *passes; /* one for each rank */
};

/* What the workers of a run share. */
struct worker_context {
	struct clock *clock;
	struct run_log log;
	bool check; /* no shortcuts, and every invariant at every step */
	struct timeline *timeline; /* no stretches either; may be NULL */
	struct decode_memo memos[LANGUAGE_ROLES];
};

struct worker {
	const struct worker_spec *spec;
	struct worker_context *context;
	int64_t index; /* in its role */
	int64_t turn;  /* among all the workers, at one instant */
	struct timer frontend_timer, observe_timer, iterate_timer;

	struct frontend frontend;
	struct link inbox;
	int64_t inbox_count;

	struct rank *ranks;
	size_t rank_count;
	struct step *steps; /* of the pass that is being priced */
	struct decode_memo *memo;
	struct pass_history history;
	size_t *cohorts; /* by latest launch, so those in flight come last */

	struct flight *flights; /* a ring */
	int oldest, in_flight, depth;
	bool just_observed;
	int empty_iterations;
	int64_t busy_ns;
	struct stretch stretch;
};

/* The pointers are borrowed, and the worker must not move. */
void worker_init(struct worker *worker, const struct worker_spec *spec,
		 enum role_kind role, struct worker_context *context);
void worker_release(struct worker *worker);

/*
 * Takes a visit that a router has placed, and borrows it until it is withdrawn.
 * What happens to it meanwhile is in the ledger's news.
 */
void worker_submit(struct visit *visit);

/* Lets a gated visit go on to the inbox. */
void worker_open_gate(struct visit *visit);

/* The KV that the visit's rank has reserved for is there. */
void worker_take_delivery(struct visit *visit);

/* Takes a visit out, wherever in its worker it is, ended or not. */
void worker_withdraw(struct visit *visit);

/* Handles a TIMER_FRONTEND, TIMER_OBSERVE or TIMER_ITERATE. */
void worker_fire(struct timer *timer);

/* The requests that prefill or decode. */
int64_t worker_running(const struct worker *worker);

/* Age 0 is the oldest pass in flight. */
static inline struct flight *worker_flight(const struct worker *worker, int age)
{
	int slot = worker->oldest + age;

	return &worker->flights[slot < worker->depth ? slot
						     : slot - worker->depth];
}

#endif
