/* What the files of the SGLang scheduler share. The rules are those of v0.5.19.
 */
#ifndef ENGINE_SGLANG_H
#define ENGINE_SGLANG_H

#include "engine/radix.h"
#include "engine/rank.h"

struct grant {
	struct request *request;
	int64_t tokens;
};

struct sglang {
	struct rank *rank;
	struct radix_cache cache;
	int64_t max_running;

	struct request *chunked; /* the one request that is mid-prompt */
	bool full;		 /* the latch that suppresses prefill */
	bool mixed;		 /* the last pass took the running set along */
	bool prefill_only; /* no request that joined the running set wants a
			      token */

	/* Ended requests stay in SGLang's batch until it prepares a decode. */
	int64_t ended_rows;

	/* new_token_ratio: where it was last set, and the decodes since. */
	double ratio;
	int64_t ratio_decays;

	int64_t first_place, last_place; /* in the running batch */
	VECTOR(struct grant) grants;
};

/* The share of their remaining output that running requests have reserved. */
double sglang_new_token_ratio(const struct sglang *sglang);

/* Gives every rider a row in the pass, and the KV for it. */
void sglang_add_decodes(struct sglang *sglang, struct pass *pass);

/* Fills the pass with a prefill batch, if one forms. */
bool sglang_plan_prefill(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns);

/* The priority that the queue policy gives a request that joins the queue. */
int64_t sglang_priority(const struct sglang *sglang,
			const struct request *request);

/* Reorders the queue, under a policy that depends on the cache. */
void sglang_sort_queue(struct sglang *sglang);

static inline int64_t sglang_pages(const struct sglang *sglang, int64_t tokens)
{
	return round_up(tokens, sglang->cache.spec.block_size);
}

#endif
