/* A policy chooses, and keeps whatever accounts it chooses by. */
#ifndef REPLAY_CLUSTER_ROUTER_POLICY_H
#define REPLAY_CLUSTER_ROUTER_POLICY_H

#include "replay/cluster/router.h"

/* All but choose() may be NULL. */
struct router_ops {
	void (*init)(struct router *router);

	/* If it looks at caches, it sets the chosen target's overlap. */
	struct destination *(*choose)(struct router *router,
				      const struct prompt *prompt);

	/* As router_place(), router_note_prefill() and router_note_exit(). */
	void (*placed)(struct visit *visit, bool recurs);
	void (*prefilled)(struct visit *visit);
	void (*left)(struct visit *visit);
};

extern const struct router_ops round_robin_ops, least_loaded_ops,
	cache_aware_ops, kv_router_ops;

/* For a policy that asks caches. Sets router->holders, where that pays. */
void router_track_caches(struct router *router);

// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define for_each_target(cursor, router)                      \
	for (struct destination *cursor = (router)->targets; \
	     (cursor) < (router)->targets + (router)->count; (cursor)++)
// NOLINTEND(bugprone-macro-parentheses)

static inline size_t target_index(const struct destination *target)
{
	return (size_t)(target - target->router->targets);
}

#endif
