/*
 * A worker simulates one replica of a serving engine: its CPU frontend, its
 * inbox, and the engine's main loop. The worker's ranks, each a scheduler with
 * its own KV cache, decide what goes into a pass (one forward pass of the
 * model). The worker prices the pass and moves time.
 *
 * An iteration of the loop receives requests from the inbox, plans a pass and
 * launches it. The worker then waits to observe a pass, which means to read its
 * results. In a serial loop that is the pass just launched, and with overlapped
 * scheduling (the spec's host_loop) it is the one before. With pipeline stages,
 * the worker waits only until the first stage is free and so is some cohort,
 * which is a group of requests that decode together.
 *
 * The ranks step together: a pass lasts as long as its slowest rank, and an
 * idle rank cannot start work in the middle of one.
 *
 * A visit is one request's stay at one worker (visit.h). The inbox holds the
 * visits that have crossed the frontend. A worker's role is what it does for a
 * request: prefill, decode, or both (aggregated). Those three are the
 * LANGUAGE_ROLES. A pass is "in flight" from its launch until it is observed. A
 * stretch is a series of decode passes that are priced ahead (stretch.h).
 */
#ifndef REPLAY_CLUSTER_WORKER_H
#define REPLAY_CLUSTER_WORKER_H

#include "pricing/pass_ledger.h"
#include "replay/cluster/clock.h"
#include "replay/cluster/frontend.h"
#include "replay/cluster/stretch.h"
#include "replay/rank/rank.h"

/* A pass of all a worker's ranks, from its launch until it is observed. */
struct flight {
	int64_t start_ns, end_ns;   /* on the GPUs */
	int64_t first_stage_end_ns; /* when the next pass may start */
	struct pass *passes;	    /* one for each rank */
};

/* What all the workers of a run share. */
struct worker_context {
	struct clock *clock;
	struct run_log log;
	/*
	 * Simulate every decode step singly, use no routing index, and abort if
	 * an invariant is broken. It is slower, with the same results.
	 */
	bool check;

	/* May be NULL. With a timeline, workers take every step, to draw it. */
	struct timeline *timeline;

	/* The passes that each role has launched since any warm-up. */
	struct pass_ledger ledgers[LANGUAGE_ROLES];

	/* Each role's cache of the prices of decode passes. */
	struct decode_memo memos[LANGUAGE_ROLES];
	/* Takes its place for a role that speculates, and is otherwise NULL. */
	struct speculation_memo *draft_memos[LANGUAGE_ROLES];
};

/*
 * Sets up a context, which must not move, and has the clock's TIMER_FRONTEND,
 * TIMER_OBSERVE and TIMER_ITERATE drive its workers.
 */
void worker_context_init(struct worker_context *context, struct clock *clock,
			 bool check);

/* Frees what the workers have allocated in a context, but not the struct. */
void worker_context_release(struct worker_context *context);

struct worker {
	const struct worker_spec *spec;
	struct worker_context *context;
	int64_t index; /* among the workers of its role */
	int64_t order; /* among all workers; the lowest acts first in a tie */
	struct timer frontend_timer, observe_timer, iterate_timer;

	struct link visits;  /* all that it has, oldest first */
	int64_t visit_count; /* of those */
	int64_t submitted;   /* the visits that it has ever been given */

	struct frontend frontend;
	struct link inbox; /* visits that the loop has yet to receive */
	int64_t inbox_count;

	struct rank *ranks;
	size_t rank_count;
	struct step *steps; /* each rank's work in the pass being priced */
	/* With speculative decoding: how each rank's rows grow in a stretch. */
	const int32_t **totals;
	struct pass_ledger *ledger;
	struct decode_memo *memo;
	struct speculation_memo *draft_memo;
	struct pass_history history;

	/*
	 * The cohorts' indexes, least recently launched first, so those with a
	 * pass in flight come last.
	 */
	size_t *cohorts;

	/*
	 * The passes in flight are a ring of depth slots that starts at oldest.
	 */
	struct flight *flights;
	int oldest, in_flight, depth;
	bool just_observed;    /* no iteration has run since a pass ended */
	int empty_iterations;  /* in a row, that had work but launched none */
	int64_t launched_ns;   /* see worker_count_passes() */
	int64_t held_until_ns; /* by taking in images; no pass starts */
	struct stretch stretch;
};

/*
 * Builds an idle worker, which must not move. The spec and the context are
 * borrowed. The caller sets index and order afterwards.
 */
void worker_init(struct worker *worker, const struct worker_spec *spec,
		 enum role_kind role, struct worker_context *context);

/* Frees the worker's own memory, but not the struct or any visit. */
void worker_release(struct worker *worker);

/*
 * Gives a visit to visit->worker, which router_place() must have set. The visit
 * is borrowed until worker_withdraw(). Its progress and its end are reported as
 * events in context->log.
 */
void worker_submit(struct visit *visit);

/*
 * Lets a gated visit, a prefill that waits for its decode worker to reserve KV,
 * enter the inbox. It does so now, or when it leaves the frontend.
 */
void worker_open_gate(struct visit *visit);

/*
 * Call this before anything outside changes what the next iteration sees. It
 * ends a stretch, whose plan no longer holds, or restarts an idle loop.
 */
void worker_wake(struct worker *worker);

/* Tells a decode worker that the KV for which it reserved room has arrived. */
void worker_receive_kv(struct visit *visit);

/*
 * Takes a visit out of its worker, wherever it is and whether or not it has
 * ended. Any KV that it holds is given back.
 */
void worker_withdraw(struct visit *visit);

/*
 * Makes a worker that has no visits as it was new: idle, with empty caches. Its
 * passes in flight are lost, but its counts go on. With KV offload, call
 * tiers_reset_worker() instead.
 */
void worker_reset(struct worker *worker);

/* Does the work of worker_price_decodes() for a worker that speculates. */
void worker_price_verifies(struct worker *worker, int64_t *pass_ns,
			   size_t count);

/*
 * Sets the durations of this many consecutive decode passes. The first is
 * worker->steps, which must only decode.
 */
static inline void worker_price_decodes(struct worker *worker, int64_t *pass_ns,
					size_t count)
{
	if (worker->draft_memo)
		worker_price_verifies(worker, pass_ns, count);
	else
		cost_decode_steps(&worker->spec->cost, worker->memo,
				  worker->steps, worker->rank_count, pass_ns,
				  count);
}

/* Counts passes as they are launched. All of a worker's time is summed here. */
static inline void worker_count_passes(struct worker *worker,
				       const struct like_passes *passes)
{
	worker->launched_ns += passes->ns;
	if (worker->spec->power)
		ledger_add(worker->ledger, passes);
}

/*
 * Returns the time for which the passes that have been observed held the
 * worker's first stage, since it began or since worker_restart_count().
 */
int64_t worker_busy_ns(const struct worker *worker);

/* Sets worker_busy_ns() to 0. */
void worker_restart_count(struct worker *worker);

/* Returns the number of requests that the worker is prefilling or decoding. */
int64_t worker_running(const struct worker *worker);

/*
 * Returns a slot of the ring of passes. Age 0 is the oldest pass in flight, and
 * age in_flight is the slot for the next. The age must be less than depth.
 */
static inline struct flight *worker_flight(const struct worker *worker, int age)
{
	int slot = worker->oldest + age;

	if (slot >= worker->depth)
		slot -= worker->depth;
	return &worker->flights[slot];
}

/* Only worker.c, worker_inbox.c and worker_launch.c use what follows. */

enum {
	LONG_AGO = INT32_MAX /* pass_history.since_prefill after a stall */
};

static inline int64_t worker_now_ns(const struct worker *worker)
{
	return worker->context->clock->now_ns;
}

static inline bool worker_is_pipelined(const struct worker *worker)
{
	return worker->spec->pipeline > 1;
}

/* Returns whether a request is in the inbox, or needs a pass on some rank. */
bool worker_has_work(const struct worker *worker);

/* Handles a TIMER_FRONTEND: moves on the requests that a stage has finished. */
timer_callback worker_settle_frontend;

/* Returns how many iterations come before one that polls the inbox. */
int64_t worker_until_poll(const struct worker *worker);

/* Begins an iteration: hands the inbox to the ranks, if this one polls it. */
void worker_poll(struct worker *worker);

/* Plans and launches a pass. Returns false if no rank has work for one. */
bool worker_launch(struct worker *worker);

#endif
