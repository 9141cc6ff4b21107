/*
 * The clock holds a replay's simulated time, in nanoseconds, and the queue of
 * timers that move it forward. Each timer is embedded in the object that it
 * wakes. Each kind of timer has a callback, which the module that sets such
 * timers gives with clock_on().
 *
 * Timers fire in order of time, then of kind, then of index, and never in the
 * order in which they were set. So equal input gives equal output, even when a
 * worker takes many steps outside this queue (stretch.h).
 */
#ifndef REPLAY_CLUSTER_CLOCK_H
#define REPLAY_CLUSTER_CLOCK_H

#include "base/agenda.h"
#include "base/number.h"

/* Timers that are due at one instant fire in the order of this list. */
enum timer_kind {
	TIMER_COPY,	 /* a copy of KV offload starts or ends */
	TIMER_FRONTEND,	 /* a CPU stage finishes a request */
	TIMER_FAULT,	 /* a replica is lost, before that instant's token */
	TIMER_REPLICA,	 /* a replica is ready, or has drained */
	TIMER_HEALTH,	 /* a router notices that a replica is lost */
	TIMER_BREAKER,	 /* a router tries a lost replica again */
	TIMER_CANCEL,	 /* a client cancels, before that instant's token */
	TIMER_OBSERVE,	 /* a worker reads a pass's results; requests may end */
	TIMER_REPLY,	 /* a reply that an event loop held back ends */
	TIMER_TRANSFER,	 /* KV reaches a decode rank */
	TIMER_ENCODED,	 /* an encoder server ends a batch */
	TIMER_EMBEDDING, /* embeddings reach the language workers */
	TIMER_RETRY,	 /* a router sends a failed request again */
	TIMER_PAUSE,	 /* a client goes on after a failed request */
	TIMER_ARRIVAL,	 /* a client sends a request */
	TIMER_ENCODE,	 /* a server starts a batch, with the new arrivals */
	TIMER_ITERATE,	 /* a worker plans a pass, having seen all the above */
	TIMER_SCALE,	 /* an autoscaler acts */
	TIMER_KINDS
};

/*
 * Returns whether timers of this kind are in the background. These never keep a
 * run going: once every request has ended, they are dropped unfired.
 */
static inline bool timer_is_background(enum timer_kind kind)
{
	return (kind >= TIMER_FAULT && kind <= TIMER_BREAKER) ||
	       kind == TIMER_PAUSE || kind == TIMER_SCALE;
}

/* A zeroed timer is not set. A timer must not move while it is set. */
struct timer {
	struct appointment appointment;
	int64_t at_ns, order; /* with which it was last set */
	enum timer_kind kind;
};

/* Handles a timer that has fired. owner is what clock_on() was given. */
typedef void timer_callback(void *owner, struct timer *timer);

/* A zeroed clock is at time 0, with no timers. */
struct clock {
	int64_t now_ns;
	int64_t fired_order; /* the highest timer_order() fired at now_ns */
	struct agenda timers;
	struct {
		timer_callback *fire;
		void *owner;
	} callbacks[TIMER_KINDS];
};

/* Frees the clock's memory, but not the struct or any timer. */
static inline void clock_release(struct clock *clock)
{
	agenda_release(&clock->timers);
}

/* Has clock_fire() give all timers of one kind to this callback. */
static inline void clock_on(struct clock *clock, enum timer_kind kind,
			    timer_callback *fire, void *owner)
{
	clock->callbacks[kind].fire = fire;
	clock->callbacks[kind].owner = owner;
}

/* Turns a clock that has no timers back to 0. It keeps its callbacks. */
static inline void clock_rewind(struct clock *clock)
{
	clock->now_ns = clock->fired_order = 0;
}

/* Returns the key that orders the timers of one instant, lowest first. */
static inline int64_t timer_order(enum timer_kind kind, int64_t index)
{
	return (int64_t)kind << 56 | index;
}

/* Returns whether the timer has been set, and has not fired or been unset. */
static inline bool timer_is_set(const struct timer *timer)
{
	return timer->appointment.place != 0;
}

/*
 * Sets a timer to fire at at_ns, or moves it there if it is already set. The
 * index orders the timers of one kind at one instant. It must lie in [0, 2^56),
 * and the lowest fires first.
 */
static inline void clock_set(struct clock *clock, struct timer *timer,
			     int64_t at_ns, enum timer_kind kind, int64_t index)
{
	int64_t order = timer_order(kind, index);

	if (timer_is_set(timer) && timer->at_ns == at_ns &&
	    timer->order == order)
		return;
	timer->at_ns = at_ns;
	timer->order = order;
	timer->kind = kind;
	agenda_set(&clock->timers, &timer->appointment, at_ns, order);
}

/* Cancels a timer. It does nothing to one that is not set. */
static inline void clock_unset(struct clock *clock, struct timer *timer)
{
	agenda_remove(&clock->timers, &timer->appointment);
}

/* Returns the timer that fires next, or NULL if none is set. */
static inline struct timer *clock_next(struct clock *clock)
{
	const struct agenda_entry *first = agenda_first(&clock->timers);

	if (!first)
		return NULL;
	return CONTAINER_OF(first->appointment, struct timer, appointment);
}

/* Returns the time of the next timer, or UNSET if no timer is set. */
static inline int64_t clock_next_ns(struct clock *clock)
{
	const struct agenda_entry *first = agenda_first(&clock->timers);

	return first ? first->at_ns : UNSET;
}

/*
 * Moves time to the next timer, and returns that timer, no longer set, for the
 * caller to handle. At least one timer must be set.
 */
static inline struct timer *clock_advance(struct clock *clock)
{
	struct agenda_entry next = agenda_take(&clock->timers);

	if (next.at_ns > clock->now_ns || next.order > clock->fired_order)
		clock->fired_order = next.order;
	clock->now_ns = next.at_ns;
	return CONTAINER_OF(next.appointment, struct timer, appointment);
}

/* Calls clock_advance(), and then the callback of the timer that it returns. */
static inline void clock_fire(struct clock *clock)
{
	struct timer *timer = clock_advance(clock);

	clock->callbacks[timer->kind].fire(clock->callbacks[timer->kind].owner,
					   timer);
}

/*
 * Returns whether a timer of this kind and index would have fired by now, had
 * it been set for the present instant beforehand.
 *
 * The kind of the timer now firing cannot tell that, because a late kind can
 * set an early one for the same instant. For example, a scheduler rejects a
 * request, and its client sends the next.
 */
static inline bool clock_has_passed(const struct clock *clock,
				    enum timer_kind kind, int64_t index)
{
	return clock->fired_order > timer_order(kind, index);
}

/*
 * Returns when work of work_ns ends on something that does one job at a time,
 * and is free from free_ns or now, whichever is later. A time that is too late
 * stays just past TIME_MAX_NS.
 */
static inline int64_t clock_after(const struct clock *clock, int64_t free_ns,
				  int64_t work_ns)
{
	return min64(max64(free_ns, clock->now_ns) + work_ns, TIME_MAX_NS + 1);
}

#endif
