/*
 * A router chooses the worker, and the rank within it, that serves each
 * request. A rank is one scheduler with its own KV cache. The deployment has
 * one router for each role, and tells it when a request is prefilled and when
 * it leaves.
 *
 * The struct router_spec names the policy, and router_policy.h says how to add
 * one. A rank's load is the number of requests that were placed on it and have
 * not left. Ties go to the rank with the lowest index.
 *
 * Only workers that are available are chosen. That is the router's belief: a
 * lost worker stays available until its loss is noticed.
 *
 * A worker's role is what it does for a request: prefill, decode, or both
 * (aggregated). A visit is one request's stay at one worker (visit.h). A target
 * is a rank that the router can choose, a struct destination. round_robin,
 * least_loaded, cache_aware and kv_router are the policies.
 */
#ifndef REPLAY_CLUSTER_ROUTER_H
#define REPLAY_CLUSTER_ROUTER_H

#include "base/random.h"
#include "base/tournament.h"
#include "replay/cluster/worker.h"

/* A rank, with what the router's policy keeps about it. */
struct destination {
	struct router *router;
	struct worker *worker;
	struct rank *rank;
	bool available; /* the same for all the ranks of a worker */
	int64_t load;	/* unfinished requests; kv_router does not keep it */

	/*
	 * kv_router keeps the prompt tokens that the rank has yet to compute,
	 * and the KV blocks of its requests' prompts.
	 */
	int64_t pending_tokens, active_blocks;

	/* cache_aware keeps the prompts that it has sent to the rank. */
	struct radix_cache *sent_prompts;

	/*
	 * These two are for the prompt that is being placed: its tokens that
	 * the rank is thought to have cached, or UNSET if the policy does not
	 * look, and kv_router's cost of placing it here.
	 */
	int64_t overlap;
	double cost;
};

/*
 * A breaker leaves a worker out for open_ns once this many requests in a row
 * have failed on it. With 0 failures, it never does.
 */
struct breaker {
	int64_t failures, open_ns;
};

struct router {
	const struct router_spec *spec;
	const struct router_ops *ops;
	struct destination *targets; /* worker 0's ranks, then worker 1's... */
	size_t count; /* of the targets, which is workers x ranks */
	size_t workers, ranks;
	size_t available_workers;
	size_t next_worker, next_rank; /* round_robin's position */
	struct random random;	       /* for the policies that draw */

	/*
	 * These indexes let a policy choose without looking at every target. A
	 * tournament finds the least of its keys, so negated loads give the
	 * most.
	 */
	struct tournament absences; /* 0 for an available worker, else 1 */
	struct tournament worker_loads;
	struct tournament loads, negated_loads;
	struct tournament base_costs; /* the part that no prompt changes */
	struct prefix_index *holders; /* who caches a prefix; may be NULL */

	bool check; /* look at every target all the same, as --check asks */
};

/*
 * Builds a router for the count workers of one role, of which there must be at
 * least one. All start as available. The spec and the workers are borrowed, and
 * the router must not move.
 */
void router_init(struct router *router, const struct router_spec *spec,
		 struct worker *workers, size_t count);

/* Frees what a router holds. It accepts a zeroed struct. */
void router_release(struct router *router);

/*
 * Lets the router choose the worker with this index, or stops it from doing so.
 * The visits that the worker has are not affected.
 */
void router_set_available(struct router *router, size_t worker, bool available);

/* Returns whether the router may choose the worker with this index. */
static inline bool router_is_available(const struct router *router,
				       size_t worker)
{
	return router->targets[worker * router->ranks].available;
}

/* Returns the breaker of the real router that the policy follows. */
struct breaker router_breaker(const struct router *router);

/* Tells the router that the worker with this index now has empty caches. */
void router_note_reset(struct router *router, size_t worker);

/*
 * Chooses a rank for the visit, and sets its worker, rank, target and overlap.
 * At least one worker must be available.
 * The caller then submits it to that worker. will_be_extended says that a later
 * turn's prompt starts with this one, so all of it is worth remembering.
 */
void router_place(struct router *router, struct visit *visit,
		  bool will_be_extended);

/* Reports that a visit's prompt has been computed, to the visit's router. */
void router_note_prefill(struct visit *visit);

/* Reports that a visit has left its worker, to the visit's router. */
void router_note_exit(struct visit *visit);

#endif
