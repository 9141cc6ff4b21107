/*
 * Places requests on the ranks of one role. Load is the requests that were
 * placed and have not left. Ties go to the lowest index.
 */
#ifndef REPLAY_CLUSTER_ROUTER_H
#define REPLAY_CLUSTER_ROUTER_H

#include "base/random.h"
#include "base/tournament.h"
#include "replay/cluster/worker.h"

/* A rank, as the router knows it. */
struct destination {
	struct router *router;
	struct worker *worker;
	struct rank *rank;
	int64_t load;
	int64_t pending_tokens, active_blocks;
	struct radix_cache *sent; /* the prompts that it was given */
	int64_t overlap;	  /* with the prompt that is being placed */
	double cost;		  /* of that */
};

struct router {
	const struct router_spec *spec;
	const struct router_ops *ops;
	struct destination *targets; /* each worker's in a row */
	size_t count, workers, ranks;
	size_t next_worker, next_rank;
	struct random random;

	/* Each policy's own, so that it need not look at every target. */
	struct tournament worker_loads;
	struct tournament loads, negated_loads;
	struct tournament standing_costs; /* the part that no prompt changes */
	struct prefix_index *holders;	  /* NULL for a few targets */
	bool check;			  /* look at every one all the same */
};

/* The spec and the workers are borrowed, and the router must not move. */
void router_init(struct router *router, const struct router_spec *spec,
		 struct worker *workers, size_t count);
void router_release(struct router *router); /* accepts all zeros */

/*
 * Sets the visit's worker and rank. With recurs, a later prompt may extend this
 * one.
 */
void router_place(struct router *router, struct visit *visit, bool recurs);

/* The visit has its first token; and it has left. */
void router_note_prefill(struct visit *visit);
void router_note_exit(struct visit *visit);

#endif
