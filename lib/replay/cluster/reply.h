/*
 * This module delays a reply on its way from the scheduler to the client. An
 * API server streams tokens from an event loop: one thread, which also accepts
 * the requests, and on some engines preprocesses images (frontend.h). A token
 * waits until the loop has done the work that was ahead of it. So in a burst
 * the client sees its first token late, and if the GPUs make tokens faster than
 * the loop can send them, all replies fall behind.
 *
 * Only a reply's first and last tokens are followed, which fix its TTFT, its
 * TPOT and the time at which its client can send again. The run's histogram of
 * gaps keeps the times at which the engine sent the tokens.
 *
 * A visit is one request's stay at one worker (visit.h). A reply from split
 * prefill and decode workers is never delayed.
 */
#ifndef REPLAY_CLUSTER_REPLY_H
#define REPLAY_CLUSTER_REPLY_H

#include "replay/cluster/visit.h"

/*
 * The work on text of a worker's event loops, which share it evenly. It starts
 * zeroed. Chunks are counted only when a reply begins or ends, and are taken to
 * have come at an even pace since the last count.
 */
struct event_loop {
	double accepted_ns;  /* when it will have accepted all its requests */
	double streamed_ns;  /* when it will have done all the counted work */
	double accepting_ns; /* its work on requests since the last count */
	int64_t counted_ns;  /* the time of that count */
	int64_t row_steps;   /* of the worker's running sets, at that count */
};

/* Gives the loop a request, which has just been sent to an aggregated worker.
 */
void reply_expect(const struct visit *visit);

/*
 * Returns how far an aggregated worker's loop is behind at a time, with the
 * chunks that it has not counted yet. The ranks must have caught up to then.
 */
double reply_lag_ns(const struct worker *worker, int64_t at_ns);

/* Notes when the token that the visit's prefill has just made will be sent. */
void reply_begin(struct visit *visit);

/*
 * Call it when the scheduler ends the visit. Returns false if the client learns
 * that at once. Otherwise it sets visit->reply_timer, a TIMER_REPLY, for then.
 */
bool reply_hold_end(struct visit *visit);

/*
 * Call it when the client has the end of its reply, or cancels, after the visit
 * has left its worker and has its outcome. It unsets the timer. Unless the
 * client canceled, it changes the times of the request's tokens to the
 * client's.
 */
void reply_close(struct visit *visit);

#endif
