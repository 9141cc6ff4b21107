/*
 * One engine's rules. A scheduler decides; its rank keeps the queue, the KV
 * pool, the running sets and the passes, and the worker alone moves time.
 */
#ifndef REPLAY_RANK_SCHEDULER_H
#define REPLAY_RANK_SCHEDULER_H

#include "replay/cache/radix.h"
#include "replay/rank/request.h"

struct rank;
struct pass;

struct scheduler_ops {
	enum eviction eviction;
	/* A request rides on until its last token is observed. */
	bool keeps_finished_rows;

	void *(*create)(struct rank *rank);
	void (*destroy)(void *state);

	/*
	 * Queues the request, perhaps with a lower output target, or returns
	 * false with the reason in its outcome.
	 */
	bool (*accept)(void *state, struct request *request);

	/* Fills an empty pass, with rank_add_...(), and takes its KV. */
	void (*plan)(void *state, struct pass *pass, int64_t now_ns);

	/*
	 * An admitted request gives up its KV; its phase is still what it was.
	 */
	void (*release)(void *state, struct request *request);

	/*
	 * How many of the next plans, up to limit, would be a decode of the
	 * same rows if no request came or went; and the effect of that many.
	 */
	int64_t (*quiet_steps)(const void *state, int64_t limit);
	void (*skip_steps)(void *state, int64_t steps);

	void (*check)(void *state);

	/* The rest may be NULL. */

	/* The pass that ended this request's prompt has been observed. */
	void (*prompt_observed)(void *state, struct request *request);

	/* So has all of a pass with prompt work. */
	void (*prefill_observed)(void *state);

	/* The worker has nothing queued, running or in flight. */
	void (*idle)(void *state);
};

#endif
