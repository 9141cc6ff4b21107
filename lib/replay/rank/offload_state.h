/*
 * This is the inside of a rank's KV offload, and what everyone but a scheduler
 * calls of it. offload.h explains the feature, and defines its terms.
 *
 * offload.c has the copies and their timing, offload_store.c what goes out of
 * the GPU, offload_load.c what comes back, and offload_prefetch.c what is read
 * from storage. replay/cluster/tiers.h builds the tiers, and moves their time.
 *
 * Copies that a plan asks for are "unsent" until the plan is done, as only then
 * is it known when they may start.
 */
#ifndef REPLAY_RANK_OFFLOAD_STATE_H
#define REPLAY_RANK_OFFLOAD_STATE_H

#include "replay/cache/lanes.h"
#include "replay/cache/tier.h"
#include "replay/rank/offload.h"

/* A tier with the channels out of it and into it. Ranks may share one. */
struct site {
	struct tier tier;
	struct channel reads, writes;
	struct tier_totals *totals; /* of all the sites of its kind */
};

/* How a rank reaches a site. The ranks of a worker share the way to storage. */
struct way {
	struct site *site;
	struct lane reads, writes;
};

enum move_kind {
	MOVE_STORE,	 /* GPU to host, in the background */
	MOVE_OUT,	 /* GPU to host, and a pass waits for it */
	MOVE_IN,	 /* host to GPU, and a pass waits for it */
	MOVE_LOAD_ASIDE, /* host to GPU, and a request waits for it */
	MOVE_WRITE,	 /* host to storage */
	MOVE_PREFETCH,	 /* storage to host */
	MOVE_KINDS
};

/* A copy of a range of KV, with all that it pins. */
struct move {
	struct copy copy;
	enum move_kind kind;
	struct offload *offload;
	struct prompt *prompt; /* retained; NULL if no tier is involved */
	int64_t from, to;
	/* Its pins in the two tiers; either may be NULL. */
	struct tier_node *on_host, *in_storage;

	struct request *request; /* of a load aside or a prefetch */
	int64_t pass;	 /* for a store: the pass that computes its KV */
	int64_t number;	 /* for a store: counts the rank's stores, from 1 */
	bool is_awaited; /* for a store: see offload_awaits_store() */
};

/* What offload knows of one request. */
struct offload_progress {
	struct request *request;
	struct move *load, *prefetch; /* under way, or NULL */

	/*
	 * What its load aside locks: the prefix before the load, and then the
	 * loaded one. It is NULL otherwise.
	 */
	struct radix_node *locked;
	struct link aside; /* in offload->loading or loaded, while it locks */

	/* These start afresh with each admission. */
	bool has_loaded, has_prefetched;
	int64_t loaded_from, loaded_to, prefetched_from, prefetched_to;
	int64_t asked_tokens;	/* of storage, found or not */
	int64_t passed_over_ns; /* since when it waits for a copy, or UNSET */
	int64_t stored_to;	/* the positions that stores have considered */

	/* These are settled by its first admission. */
	bool was_admitted;
	int64_t store_limit; /* the positions that the write policy allows */
	int64_t host_tokens, storage_tokens, wait_ns; /* for its result */
};

struct offload {
	const struct offload_spec *spec;
	struct rank *rank;
	const int64_t *now_ns;
	int64_t worker; /* its number in the deployment */
	struct way host;
	struct way *storage; /* NULL without any */
	struct tier seen;    /* the chunks that store_threshold counts */

	struct pool spare_moves;
	int64_t moves; /* that have not ended, sent or not */
	struct link unsent_stores, unsent_loads;
	struct link loading, loaded; /* of struct offload_progress */
	int64_t prefetching_bytes;
	/* A request waits for a store, which may be another rank's. */
	bool awaits_store;

	int64_t stores;	       /* the number of the last store */
	int64_t awaited_store; /* the next pass waits up to this one, or 0 */
	int64_t ready_ns;      /* when the stores awaited so far will end */
	/* What the next pass waits to have copied out, and in. */
	int64_t out_bytes, in_bytes;
};

/*
 * Gives a rank offload, which is freed with offload_free(). storage may be
 * NULL. It, the site and the clock's time are borrowed.
 */
void offload_attach(struct rank *rank, struct site *host, struct way *storage,
		    const int64_t *now_ns, int64_t worker);

/* Frees a rank's offload, in which no copy may be left. */
void offload_free(struct offload *offload);

/*
 * Gives up every copy of a rank that has no requests, and of the other ranks
 * that share its way to storage. Nothing of them arrives.
 */
void offload_abandon(struct offload *offload);

/* Sets up the idle lanes to a site. The way must not move afterwards. */
void way_init(struct way *way, struct site *site);

/* The times of a pass that has just been planned. */
struct pass_times {
	int64_t gpu_free_ns; /* when the passes in flight end; at least now */
	int64_t start_ns;    /* when it would start, but for copies */
	int64_t compute_ns;  /* how long it takes; UNSET if nothing will run */
};

/*
 * Sends the copies that a plan has asked for, but for loads aside and the
 * stores of what the pass computes. Returns by how much they delay its end.
 */
int64_t offload_launch(struct offload *offload, struct pass_times times);

/* Sends those too, to start when the pass has ended. */
void offload_send_rest(struct offload *offload, int64_t end_ns);

/* Handles a move whose copy has just ended, and frees it. */
void offload_finish(struct move *move);

/*
 * Returns how many of these decode steps may be taken as a stretch, perhaps
 * fewer. That ends before an eviction that would cost time, or that must be
 * ordered among the ends of copies.
 */
int64_t offload_quiet_steps(const struct rank *rank, int64_t steps);

/* Gives up the load and the prefetch of a request that leaves the rank. */
void offload_withdraw(struct rank *rank, struct request *request);

/* Has the rank's own host tell a router's index what it holds; see radix.h. */
void offload_report_to(struct rank *rank, struct prefix_index *holders,
		       size_t number);

/* Fills in a result's reuse by tier, from the request that had the prompt. */
void offload_describe(const struct request *request,
		      struct result_record *result);

/* kv.c calls the next four. */

/* Notes an admission, once the request locks its prefix. */
void offload_admitted(struct rank *rank, struct request *request);

/* Stores what the write policy allows of the request's cached prefix. */
void offload_committed(struct rank *rank, struct request *request);

/* Returns what the rank's own host adds to a router's overlap, in tokens. */
int64_t offload_overlap(const struct rank *rank, const struct prompt *prompt,
			int64_t on_gpu);

/*
 * Recounts the rank's tiers, and aborts on a mismatch. Appends the nodes that
 * loads lock to held, which has room for one for each waiting request, and
 * returns the tokens that they hold outside the tree.
 */
int64_t offload_audit(struct rank *rank, struct radix_node **held,
		      size_t *count);

/* The rest is for the four files themselves. */

/* Returns a request's progress, which is made on first use. */
struct offload_progress *offload_progress_of(struct request *request);

/* Returns a new move of positions [from, to) of a prompt, which may be NULL. */
struct move *move_new(struct offload *offload, enum move_kind kind,
		      struct prompt *prompt, int64_t from, int64_t to);

/* Undoes a move's pins and frees it. It must be on no lane and in no list. */
void move_free(struct move *move);

/*
 * Gives a move's range room in its destination, and the same checkpoints as its
 * source, where it has pinned both. Sets its bytes, and narrows its range to
 * what is new and fits.
 */
void move_between_tiers(struct move *move);

/* Adds the time since a request was passed over for a copy to its wait. */
void offload_end_wait(const struct offload *offload,
		      struct offload_progress *progress);

/* The GPU's cache calls this before it evicts the end of a leaf. */
void offload_evicting(struct radix_cache *cache, struct radix_node *leaf,
		      int64_t tokens);

/* Each of these ends a move of its kind, short of freeing it. */
void store_finish(struct move *move);
void load_aside_finish(struct move *move);
void prefetch_finish(struct move *move, double arrived_share);

/* Stops a request's prefetch, if it has one, and keeps what has arrived. */
void prefetch_stop(struct offload_progress *progress);

#endif
