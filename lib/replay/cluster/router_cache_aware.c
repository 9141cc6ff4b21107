/*
 * The cache_aware policy follows SGLang's router. While the loads are even
 * enough, a request goes to the rank that was sent the longest prefix of its
 * prompt. Otherwise it goes where least_loaded would send it, so that policy's
 * counts are kept up too.
 */
#include "replay/cluster/router_policy.h"

/* The defaults of SGLang's router. Its tree holds 2^26 characters. */
enum {
	REMEMBERED_TOKENS = 1 << 24,
	/* This limit is aisim's own. It bounds the memory of short prompts. */
	REMEMBERED_RANGES = 1 << 13
};
static const double cache_threshold = 0.3;

static void init(struct router *router)
{
	const struct kv_spec memory = {
		.tokens = REMEMBERED_TOKENS,
		.block_size = 1,
		.prefix_caching = true,
	};

	least_loaded_ops.init(router);
	tournament_init(&router->loads, router->count);
	tournament_init(&router->negated_loads, router->count);
	for_each_target(target, router) {
		target->sent_prompts = xmalloc(sizeof(*target->sent_prompts));
		radix_init(target->sent_prompts, &memory, EVICT_LEAVES);
	}
	router_track_caches(router);
}

static bool is_balanced(const struct router *router)
{
	double least = tournament_least(&router->loads);
	double most = -tournament_least(&router->negated_loads);

	return most - least <= CACHE_AWARE_GAP ||
	       most <= CACHE_AWARE_RATIO * least;
}

/*
 * Measures the target's overlap with the prompt, and returns the better of it
 * and the best so far, which may be NULL.
 */
static struct destination *closer(struct destination *best,
				  struct destination *target,
				  const struct prompt *prompt)
{
	if (!target->available)
		return best;
	target->overlap =
		radix_peek(target->sent_prompts, prompt, prompt->tokens, 0);
	if (!best || target->overlap > best->overlap)
		return target;
	if (target->overlap == best->overlap && target < best)
		return target;
	return best;
}

/* Returns the target with the most overlap, or NULL if it is too little. */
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
	if (best && (double)best->overlap > threshold)
		return best;
	return NULL;
}

static struct destination *cache_aware(struct router *router,
				       const struct prompt *prompt)
{
	struct destination *best =
		is_balanced(router) ? closest(router, prompt) : NULL;

	if (best)
		return best;
	return closer(NULL, least_loaded_ops.choose(router, prompt), prompt);
}

/* Adds a prompt to those that a target was sent, and evicts old ones for it. */
static void remember(struct radix_cache *sent_prompts, struct prompt *prompt,
		     bool will_be_extended)
{
	/* Only a session's next turn can match the unshared end of a prompt. */
	int64_t tokens = min64(will_be_extended ? prompt->tokens
						: prompt_named_tokens(prompt),
			       REMEMBERED_TOKENS);
	struct radix_node *known = radix_match(sent_prompts, prompt, tokens);

	radix_lock(sent_prompts, known);
	while (sent_prompts->node_count > REMEMBERED_RANGES &&
	       sent_prompts->room.evictable)
		radix_evict_until(sent_prompts, sent_prompts->room.free + 1);
	radix_take(sent_prompts, tokens - known->end);
	radix_unlock(sent_prompts,
		     radix_commit(sent_prompts, known, prompt, tokens, 0));
}

static void note_load(const struct destination *target)
{
	struct router *router = target->router;
	double penalty = target->available ? 0 : UNAVAILABLE_LOAD;

	tournament_set(&router->loads, target_index(target),
		       penalty + (double)target->load);
	tournament_set(&router->negated_loads, target_index(target),
		       penalty - (double)target->load);
}

static void availability_changed(struct destination *target)
{
	least_loaded_ops.availability_changed(target);
	note_load(target);
}

static void placed(struct visit *visit, bool will_be_extended)
{
	least_loaded_ops.placed(visit, will_be_extended);
	note_load(visit->target);
	remember(visit->target->sent_prompts, visit->request.prompt,
		 will_be_extended);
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
	.availability_changed = availability_changed,
	.breaker = MODEL_GATEWAY_BREAKER,
};
