/*
 * Simulated time, in nanoseconds, and the timers that move it. Timers fire by
 * time, then by kind, then by index, never by when they were set; so equal
 * input gives equal output, however many steps are taken outside this queue.
 */
#ifndef REPLAY_CLUSTER_CLOCK_H
#define REPLAY_CLUSTER_CLOCK_H

#include "base/heap.h"
#include "base/number.h"

/* In the order in which they fire at one instant. */
enum timer_kind {
	TIMER_FRONTEND,	 /* a pool finishes a job */
	TIMER_CANCEL,	 /* before a token of that instant is emitted */
	TIMER_OBSERVE,	 /* a pass ends; its finishes free client slots */
	TIMER_TRANSFER,	 /* KV reaches a decode rank */
	TIMER_ENCODED,	 /* an encoder server ends a batch */
	TIMER_EMBEDDING, /* what it encoded reaches the workers */
	TIMER_ARRIVAL,
	TIMER_ENCODE,  /* after the arrivals, which its batch includes */
	TIMER_ITERATE, /* last, so that a scheduler sees all of the instant */
};

/* All zeros is a timer that is not set. */
struct timer {
	struct heap_node node;
	enum timer_kind kind;
};

struct clock {
	int64_t now_ns;
	int64_t furthest_turn; /* of the timers fired at this instant */
	struct heap timers;
};

static inline int64_t timer_turn(enum timer_kind kind, int64_t index)
{
	return (int64_t)kind << 56 | index;
}

/* Moves a timer that is set. The index orders the timers of one kind. */
static inline void clock_set(struct clock *clock, struct timer *timer,
			     int64_t at_ns, enum timer_kind kind, int64_t index)
{
	timer->kind = kind;
	heap_set(&clock->timers, &timer->node, at_ns, timer_turn(kind, index));
}

static inline void clock_unset(struct clock *clock, struct timer *timer)
{
	heap_remove(&clock->timers, &timer->node);
}

static inline bool timer_is_set(const struct timer *timer)
{
	return heap_holds(&timer->node);
}

/* UNSET when no timer is set. */
static inline int64_t clock_next_ns(const struct clock *clock)
{
	struct heap_node *first = clock->timers.first;

	return first ? first->key : UNSET;
}

/* Moves to the next timer, which there must be, and takes it out. */
static inline struct timer *clock_advance(struct clock *clock)
{
	struct heap_node *next = heap_pop(&clock->timers);

	if (next->key > clock->now_ns || next->tie > clock->furthest_turn)
		clock->furthest_turn = next->tie;
	clock->now_ns = next->key;
	return CONTAINER_OF(next, struct timer, node);
}

/*
 * Whether such a timer would have fired by now, had it been set for this
 * instant beforehand. A late turn can cause an early one, as a rejection frees
 * a client.
 */
static inline bool clock_has_passed(const struct clock *clock,
				    enum timer_kind kind, int64_t index)
{
	return clock->furthest_turn > timer_turn(kind, index);
}

#endif
