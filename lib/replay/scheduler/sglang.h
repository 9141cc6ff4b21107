/*
 * What the files of the SGLang scheduler share. The rules are those of v0.5.19.
 */
#ifndef REPLAY_SCHEDULER_SGLANG_H
#define REPLAY_SCHEDULER_SGLANG_H

#include "replay/cache/embeddings.h"
#include "replay/rank/kv.h"

struct grant {
	struct request *request;
	int64_t tokens;
};

/* SGLang's running batch; there is one for each cohort. */
struct sglang_batch {
	bool full;	    /* the latch that suppresses prefill */
	bool mixed;	    /* the last pass took the running set along */
	bool prefill_only;  /* no request that joined it wants a token */
	int64_t ended_rows; /* they stay in it until a decode is prepared */
};

struct miss {
	struct embedding *embedding;
	int64_t outputs;
};

struct sglang {
	struct rank *rank;
	int64_t max_running, max_batch;
	struct sglang_batch *batches, *batch; /* that of the latest pass */
	struct request *chunked; /* the one request that is mid-prompt */
	bool plan_may_change; /* the next plan may reserve what the latest did
				 not */

	/* new_token_ratio: where it was last set, and the decodes since. */
	double ratio;
	int64_t ratio_decays;

	int64_t first_place, last_place; /* in the running batch */
	VECTOR(struct grant) grants;

	struct embeddings embeddings;
	VECTOR(struct miss) misses;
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

/*
 * Encodes the images of the grants that are not cached, before they are added.
 */
void sglang_encode_images(struct sglang *sglang, const struct pass *pass);

/* On a decode rank: reserves pages for waiting requests. */
void sglang_reserve(struct sglang *sglang, int64_t now_ns);

/* And gives rows to those whose KV is there. */
void sglang_add_arrivals(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns);

#endif
