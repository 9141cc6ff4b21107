/*
 * What a request holds of its rank's pool: a locked prefix, private pages for
 * the positions after it, and room for its windows and state.
 */
#ifndef REPLAY_RANK_KV_H
#define REPLAY_RANK_KV_H

#include "replay/rank/rank.h"

struct kv_usage {
	int64_t held_tokens; /* by requests, privately or by a lock */
	int64_t cached_tokens;
	int64_t evicted_tokens; /* so far */
};

void kv_usage_add(struct kv_usage *total, const struct rank *rank);

static inline int64_t kv_pages(const struct rank *rank, int64_t tokens)
{
	return round_up(tokens, rank->cache.spec.block_size);
}

static inline int64_t kv_available(const struct rank *rank)
{
	return radix_available(&rank->cache);
}

/* Whether the riders of the latest cohort can take this many steps. */
static inline bool kv_decodes_fit(const struct rank *rank, int64_t steps)
{
	int64_t most =
		(steps + rank->cache.spec.block_size) * rank->running->riders;

	return most <= kv_available(rank) ||
	       running_growth(rank->running, steps) <= kv_available(rank);
}

/* The last token is always computed, as it yields the next one. */
static inline struct radix_node *kv_match(struct rank *rank,
					  const struct request *request)
{
	return radix_match(&rank->cache, request->prompt,
			   request_sequence(request) - 1);
}

/*
 * What of the available tokens a waiting request needs for this many positions.
 */
int64_t kv_need(const struct rank *rank, const struct request *request,
		const struct radix_node *prefix, int64_t positions);

/*
 * Locks the prefix, admits the request, and takes pages for this many
 * positions.
 */
void kv_admit(struct rank *rank, struct request *request,
	      struct radix_node *prefix, int64_t positions, int64_t now_ns);

/*
 * The further tokens that an admitted request needs for that; and taking them.
 */
int64_t kv_growth(const struct rank *rank, const struct request *request,
		  int64_t positions);
void kv_grow(struct rank *rank, struct request *request, int64_t positions);

/* Caches the whole pages among its first tokens, as far as it has their KV. */
void kv_commit(struct rank *rank, struct request *request, int64_t tokens);

/* Gives back all that it holds. It must be in no cohort. */
void kv_free(struct rank *rank, struct request *request);

/* The tokens of a prompt that are cached, by passes that have been observed. */
int64_t kv_overlap(const struct rank *rank, const struct prompt *prompt);

/* Recounts the pool from the requests. */
void kv_check(struct rank *rank);

#endif
