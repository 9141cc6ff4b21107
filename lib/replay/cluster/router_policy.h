/*
 * This is the interface between the router (router.h) and its policies. A
 * policy chooses a rank for each request, and keeps whatever counts it chooses
 * by. A new policy is one router_NAME.c file, one row of the table in router.c,
 * and its name in record/engine_spec.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A
 * visit is one request's stay at one worker (visit.h). A target is a rank that
 * the router can choose, a struct destination.
 */
#ifndef REPLAY_CLUSTER_ROUTER_POLICY_H
#define REPLAY_CLUSTER_ROUTER_POLICY_H

#include "replay/cluster/router.h"

/* The functions of a policy. All but choose() may be NULL. */
struct router_ops {
	/* Sets up the policy's own members, once the targets exist. */
	void (*init)(struct router *router);

	/*
	 * Returns an available target for a prompt. A policy that looks
	 * at caches also sets that target's overlap, the prompt tokens that it
	 * is thought to have cached.
	 */
	struct destination *(*choose)(struct router *router,
				      const struct prompt *prompt);

	/*
	 * router_place() calls this once the visit has its target.
	 * will_be_extended says that a later request's prompt starts with this
	 * one.
	 */
	void (*placed)(struct visit *visit, bool will_be_extended);

	/* This is called when the visit's prompt has been computed. */
	void (*prefilled)(struct visit *visit);

	/* This is called when the visit leaves its worker, finished or not. */
	void (*left)(struct visit *visit);

	/* This is called when target->available has changed. */
	void (*availability_changed)(struct destination *target);

	struct breaker breaker; /* all zeros for none */
};

/* The default breaker of SGLang's router, and of vLLM's, which is its fork. */
#define MODEL_GATEWAY_BREAKER                                \
	{                                                    \
		.failures = 10, .open_ns = 60000 * NS_PER_MS \
	}

/*
 * What a policy adds to an unavailable target's key in a tournament, so that it
 * never wins. It is above any load, and low enough for exact sums of loads.
 */
#define UNAVAILABLE_LOAD 0x1p50

extern const struct router_ops round_robin_ops, least_loaded_ops,
	cache_aware_ops, kv_router_ops;

/*
 * Sets router->holders to an index of which targets hold each prefix. It
 * follows a target's sent_prompts if it has them, and otherwise its rank's real
 * cache. A policy calls this from init(). The index stays NULL under
 * "aisim-replay --check", and if there are at most 8 targets, as asking each is
 * then cheaper.
 */
void router_track_caches(struct router *router);

// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define for_each_target(cursor, router)                      \
	for (struct destination *cursor = (router)->targets; \
	     (cursor) < (router)->targets + (router)->count; (cursor)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Returns the target's index in its router's array of targets. */
static inline size_t target_index(const struct destination *target)
{
	return (size_t)(target - target->router->targets);
}

#endif
