/*
 * SGLang's router: the rank that was sent the longest prefix, while the loads
 * are even enough. Otherwise it is least_loaded, whose accounts it keeps too.
 */
#include "replay/cluster/router_policy.h"

/* The defaults of SGLang's router. Its tree holds 2^26 characters. */
enum {
	BALANCE_GAP = 64,
	REMEMBERED_TOKENS = 1 << 24,
	/* Ours, so that short prompts take no more memory. */
	REMEMBERED_RANGES = 1 << 13
};
static const double balance_ratio = 1.5;
static const double cache_threshold = 0.3;

static void init(struct router *router)
{
	const struct kv_spec memory = { REMEMBERED_TOKENS, 1, true };

	least_loaded_ops.init(router);
	tournament_init(&router->loads, router->count);
	tournament_init(&router->negated_loads, router->count);
	for_each_target(target, router) {
		target->sent = xmalloc(sizeof(*target->sent));
		radix_init(target->sent, &memory, EVICT_LEAVES);
	}
	router_track_caches(router);
}

static bool is_balanced(const struct router *router)
{
	double least = tournament_least(&router->loads);
	double most = -tournament_least(&router->negated_loads);

	return most - least <= BALANCE_GAP || most <= balance_ratio * least;
}

/* Measures the target's overlap. The best so far may be NULL. */
static struct destination *closer(struct destination *best,
				  struct destination *target,
				  const struct prompt *prompt)
{
	target->overlap = radix_peek(target->sent, prompt, prompt->tokens, 0);
	return !best || target->overlap > best->overlap ||
			       (target->overlap == best->overlap &&
				target < best)
		       ? target
		       : best;
}

/* The target with the most overlap, if that is over the threshold; or NULL. */
static struct destination *closest(struct router *router,
				   const struct prompt *prompt)
{
	double threshold = cache_threshold * (double)prompt->tokens;
	struct destination *best = NULL;
	struct reach reach;

	prefix_index_reach(router->holders, prompt, &reach);
	if (router->check)
		reach.tokens = INT64_MAX;
	for (size_t i = 0; i < reach.count; i++)
		best = closer(best, &router->targets[reach.exceptions[i]],
			      prompt);
	for_each_target(target, router) {
		bool may_win = !best || reach.tokens > best->overlap ||
			       (reach.tokens == best->overlap && target < best);

		if (!may_win || (double)reach.tokens <= threshold)
			break;
		best = closer(best, target, prompt);
	}
	return best && (double)best->overlap > threshold ? best : NULL;
}

static struct destination *cache_aware(struct router *router,
				       const struct prompt *prompt)
{
	struct destination *best =
		is_balanced(router) ? closest(router, prompt) : NULL;

	return best ? best
		    : closer(NULL, least_loaded_ops.choose(router, prompt),
			     prompt);
}

static void remember(struct radix_cache *sent, struct prompt *prompt,
		     bool recurs)
{
	/* Nothing can match a private end but the same session's next turn. */
	int64_t tokens =
		min64(recurs ? prompt->tokens : prompt_named_tokens(prompt),
		      REMEMBERED_TOKENS);
	struct radix_node *known = radix_match(sent, prompt, tokens);

	radix_lock(sent, known);
	while (sent->node_count > REMEMBERED_RANGES && sent->evictable_tokens)
		radix_evict_until(sent, sent->free_tokens + 1);
	radix_take(sent, tokens - known->end);
	radix_unlock(sent, radix_commit(sent, known, prompt, tokens, 0));
}

static void note_load(const struct destination *target)
{
	struct router *router = target->router;

	tournament_set(&router->loads, target_index(target),
		       (double)target->load);
	tournament_set(&router->negated_loads, target_index(target),
		       (double)-target->load);
}

static void placed(struct visit *visit, bool recurs)
{
	least_loaded_ops.placed(visit, recurs);
	note_load(visit->target);
	remember(visit->target->sent, visit->request.prompt, recurs);
}

static void left(struct visit *visit)
{
	least_loaded_ops.left(visit);
	note_load(visit->target);
}

const struct router_ops cache_aware_ops = {
	.init = init,
	.choose = cache_aware,
	.placed = placed,
	.left = left,
};
