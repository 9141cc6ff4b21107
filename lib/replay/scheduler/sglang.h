/*
 * This header is private to the files of the SGLang scheduler, which follows
 * SGLang 0.5.19 to 1.0.1; docs/internals/sglang.md gives the rules. sglang.c
 * implements struct scheduler_ops and plans decodes, sglang_prefill.c selects
 * prefill batches, sglang_policy.c orders the queue, sglang_images.c caches
 * image embeddings, sglang_hicache.c brings cached prefixes from the host and
 * from storage, and sglang_decode.c admits requests on a disaggregated decode
 * worker.
 *
 * A pass is one forward pass of the model. SGLang runs a prefill pass whenever
 * a prefill batch forms, and a decode pass only otherwise. A rider is a running
 * request that gets a row, its place in the batch, in each decode.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. When
 * prefill and decode are split, a prefill rank computes the prompt and sends
 * its KV to a decode rank. A cohort is a group of requests that decode
 * together; a rank has one for each pipeline stage. A chunk is the part of a
 * prompt that one pass computes. Functions that are named but not declared
 * here, such as filter_batch(), are SGLang's own.
 */
#ifndef REPLAY_SCHEDULER_SGLANG_H
#define REPLAY_SCHEDULER_SGLANG_H

#include "replay/cache/embeddings.h"
#include "replay/rank/kv.h"

/* A member of a prefill batch, and how many tokens it computes in this pass. */
struct grant {
	struct request *request;
	int64_t tokens;
};

/*
 * The state of SGLang's running_batch, beyond the requests in it. There is one
 * for each cohort, which is a pipeline stage's group of decoding requests.
 */
struct sglang_batch {
	/*
	 * SGLang's batch_is_full. It is set when rows or memory run out, and no
	 * waiting request is tried until it clears, mainly as the batch
	 * shrinks.
	 */
	bool full;
	/* The last pass was a prefill in which the riders decoded too. */
	bool mixed;
	/* SGLang's is_prefill_only: no request that joined wants any output. */
	bool prefill_only;
	/*
	 * Requests that have ended, but that SGLang counts as rows until
	 * filter_batch() runs before the next decode.
	 */
	int64_t ended_rows;
};

/* An image that this pass encodes, and whose embedding is yet to be stored. */
struct miss {
	struct embedding *embedding;
	int64_t outputs; /* the embedding's size, in encoder outputs */
};

/* The scheduler's state for one rank. */
struct sglang {
	struct rank *rank;
	int64_t max_running; /* the most requests that the rank may run */
	int64_t max_batch;   /* the most that one cohort may have */
	struct sglang_batch *batches; /* one for each cohort */
	struct sglang_batch *batch;   /* that of the pass last planned */
	/* SGLang's chunked_req: the one request that is mid-prompt, or NULL. */
	struct request *chunked;
	/*
	 * The next plan may differ though no request comes or goes, so no steps
	 * may be skipped while requests wait.
	 */
	bool plan_may_change;
	/*
	 * The last plan found every waiting request in a prefetch, which is a
	 * read of its prefix from storage into the host's memory.
	 */
	bool awaits_prefetches;
	bool cuts_chunks; /* under CHECKPOINTS_CUT_AT_JUNCTION */

	/*
	 * SGLang's new_token_ratio is kept as the value that it was last set to
	 * and the decodes since, so that many steps can be taken at once.
	 */
	double ratio;
	int64_t ratio_decays;

	/*
	 * The lowest and highest places given out in the running batch. A place
	 * is a sort key that orders the rows, lowest first.
	 */
	int64_t first_place, last_place;
	/* The prefill batch that is being formed: SGLang's can_run_list. */
	VECTOR(struct grant) grants;
	/* The requests that sglang_pass_over() has taken out of the queue. */
	VECTOR(struct request *) passed_over;

	struct embeddings embeddings;
	VECTOR(struct miss) misses; /* scratch space for sglang_images.c */
};

/*
 * Returns SGLang's new_token_ratio: the share of the running requests'
 * remaining output for which memory is held back when new requests are
 * admitted.
 */
double sglang_new_token_ratio(const struct sglang *sglang);

/*
 * Gives every rider a row in the pass, and allocates the KV for its new tokens.
 * The caller must have made room for that.
 */
void sglang_add_decodes(struct sglang *sglang, struct pass *pass);

/*
 * Fills an empty pass with a prefill batch, as get_new_batch_prefill() does.
 * Returns false, with the pass still empty, if no batch forms.
 */
bool sglang_plan_prefill(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns);

/*
 * Returns the priority with which a request joins the queue; lower is sooner.
 * It is 0 except under the lof policy, longest output first.
 */
int64_t sglang_priority(const struct sglang *sglang,
			const struct request *request);

/*
 * Under the lpm policy, sorts the waiting queue by longest prefix match, as
 * calc_priority() does. Under any other, it does nothing.
 */
void sglang_sort_queue(struct sglang *sglang);

/*
 * Puts a request in the queue, by its sglang_priority(), and starts its
 * prefetch if storage has its prefix.
 */
void sglang_enqueue(struct sglang *sglang, struct request *request);

/*
 * Returns whether a request whose turn has come must wait for its prefetch. If
 * so, it is out of the queue until sglang_restore_queue(). The rank must have
 * offload.
 */
bool sglang_pass_over(struct sglang *sglang, struct request *request);

/* Puts the requests that were passed over back in their places in the queue. */
void sglang_restore_queue(struct sglang *sglang);

/*
 * Returns the length of a waiting request's cached prefix, with what the host
 * has beyond prefix, its match on the GPU. Without a host tier, that is
 * prefix->end.
 */
int64_t sglang_host_match(const struct rank *rank,
			  const struct request *request,
			  const struct radix_node *prefix);

/*
 * Extends a locked prefix to a later end, from sglang_host_match(), with pages
 * from the host, as init_load_back() does. The pages must fit. Returns the
 * longer prefix, to which the lock has moved.
 */
struct radix_node *sglang_load(struct rank *rank, struct request *request,
			       struct radix_node *prefix, int64_t end);

/*
 * Gives the rank's encoder each image that overlaps a chunk in sglang->grants
 * and whose embedding is not cached. Call it before the chunks join the pass.
 */
void sglang_encode_images(struct sglang *sglang, struct pass *pass);

/*
 * On a decode rank, admits waiting requests in order, and reserves pages for
 * their KV, until one does not fit. It mirrors pop_preallocated().
 */
void sglang_reserve(struct sglang *sglang, int64_t now_ns);

/* Returns how many rows sglang_add_arrivals() would add; 0 on other ranks. */
int64_t sglang_arrivals(const struct sglang *sglang);

/*
 * On a decode rank, gives rows in the pass to requests whose KV has arrived,
 * while the batch has room. It mirrors get_new_prebuilt_batch().
 */
void sglang_add_arrivals(struct sglang *sglang, struct pass *pass,
			 int64_t now_ns);

#endif
