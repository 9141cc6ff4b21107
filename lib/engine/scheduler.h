/*
 * One engine's rules. A scheduler decides and keeps the KV cache; its rank
 * keeps the queue, the running set and the passes, and the worker alone moves
 * time.
 */
#ifndef ENGINE_SCHEDULER_H
#define ENGINE_SCHEDULER_H

#include "engine/request.h"

struct rank;
struct pass;

struct kv_usage {
	int64_t held_tokens; /* by requests, privately or by a lock */
	int64_t cached_tokens;
	int64_t evicted_tokens; /* so far */
};

static inline void kv_usage_add(struct kv_usage *total, struct kv_usage usage)
{
	total->held_tokens += usage.held_tokens;
	total->cached_tokens += usage.cached_tokens;
	total->evicted_tokens += usage.evicted_tokens;
}

struct scheduler_ops {
	void *(*create)(struct rank *rank);
	void (*destroy)(void *state);

	/*
	 * Queues the request, perhaps with a lower output target, or returns
	 * false with the reason in its outcome.
	 */
	bool (*accept)(void *state, struct request *request);

	/* Fills an empty pass, with rank_add_...(), and takes its KV. */
	void (*plan)(void *state, struct pass *pass, int64_t now_ns);

	/* The pass that ended this request's prompt has been observed. */
	void (*prompt_observed)(void *state, struct request *request);

	/* An admitted request has ended; its phase is still what it was. */
	void (*release)(void *state, struct request *request);

	/* The rank has nothing queued, running or in flight. */
	void (*idle)(void *state);

	/*
	 * How many of the next plans, up to limit, would be a decode of the
	 * same rows if no request came or went; and the effect of that many.
	 */
	int64_t (*quiet_steps)(const void *state, int64_t limit);
	void (*skip_steps)(void *state, int64_t steps);

	struct kv_usage (*kv_usage)(const void *state);
	void (*check)(void *state);
};

extern const struct scheduler_ops sglang_scheduler;

#endif
