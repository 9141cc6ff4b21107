#include "cluster/router.h"

#include "base/logarithm.h"
#include "engine/kv.h"

/* The defaults of SGLang's router. Its tree holds 2^26 characters. */
enum {
	BALANCE_GAP = 64,
	REMEMBERED_TOKENS = 1 << 24,
	REMEMBERED_RANGES =
		1 << 13 /* ours, so that short prompts take no more memory */
};
static const double balance_ratio = 1.5;
static const double cache_threshold = 0.3;

// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define for_each_target(cursor, router)                      \
	for (struct destination *cursor = (router)->targets; \
	     (cursor) < (router)->targets + (router)->count; (cursor)++)
// NOLINTEND(bugprone-macro-parentheses)

void router_init(struct router *router, const struct router_spec *spec,
		 struct worker *workers, size_t count)
{
	size_t ranks = workers->rank_count;

	*router = (struct router){
		spec,
		xcalloc(count * ranks, sizeof(struct destination)),
		count * ranks,
		count,
		ranks,
		.random = random_stream(0, (uint64_t)workers->ranks->role)
	};
	for (size_t i = 0; i < router->count; i++) {
		struct destination *target = &router->targets[i];

		target->worker = &workers[i / ranks];
		target->rank = &target->worker->ranks[i % ranks];
		target->overlap = UNSET;
		if (spec->policy != ROUTER_CACHE_AWARE)
			continue;
		target->sent = xmalloc(sizeof(*target->sent));
		radix_init(target->sent,
			   &(struct kv_spec){ REMEMBERED_TOKENS, 1, true },
			   EVICT_LEAVES);
	}
}

void router_release(struct router *router)
{
	for (size_t i = 0; i < router->count && router->targets[i].sent; i++) {
		radix_release(router->targets[i].sent);
		free(router->targets[i].sent);
	}
	free(router->targets);
}

static struct destination *in_turn(struct router *router,
				   const struct prompt *prompt)
{
	struct destination *target =
		&router->targets[router->next_worker * router->ranks +
				 router->next_rank];

	(void)prompt;
	if (++router->next_worker < router->workers)
		return target;
	router->next_worker = 0;
	if (++router->next_rank == router->ranks)
		router->next_rank = 0;
	return target;
}

/* The worker first, and then its rank. */
static struct destination *least_loaded(struct router *router,
					const struct prompt *prompt)
{
	struct destination *best = router->targets;
	int64_t best_load = INT64_MAX;

	(void)prompt;
	for (struct destination *first = router->targets;
	     first < router->targets + router->count; first += router->ranks) {
		struct destination *least = first;
		int64_t load = 0;

		for (struct destination *target = first;
		     target < first + router->ranks; target++) {
			load += target->load;
			least = target->load < least->load ? target : least;
		}
		if (load < best_load) {
			best = least;
			best_load = load;
		}
	}
	return best;
}

static struct destination *cache_aware(struct router *router,
				       const struct prompt *prompt)
{
	struct destination *best = router->targets;
	int64_t least = INT64_MAX;
	int64_t most = 0;

	for_each_target(target, router)
	{
		target->overlap =
			radix_peek(target->sent, prompt, prompt->tokens, 0);
		best = target->overlap > best->overlap ? target : best;
		least = min64(least, target->load);
		most = max64(most, target->load);
	}

	bool balanced = most - least <= BALANCE_GAP ||
			(double)most <= balance_ratio * (double)least;

	return balanced && (double)best->overlap >
				       cache_threshold * (double)prompt->tokens
		       ? best
		       : least_loaded(router, prompt);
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
	while (sent->children.count > REMEMBERED_RANGES &&
	       sent->evictable_tokens)
		radix_evict_until(sent, sent->free_tokens + 1);
	radix_take(sent, tokens - known->end);
	radix_unlock(sent, radix_commit(sent, known, prompt, tokens, 0));
}

static int64_t blocks_of(const struct destination *target,
			 const struct prompt *prompt)
{
	return divide_up(prompt->tokens, target->rank->spec->kv.block_size);
}

/* In blocks. A decode rank computes no prompt, so only its load counts. */
static double kv_cost(const struct router_spec *spec,
		      struct destination *target, const struct prompt *prompt)
{
	double active =
		(double)(target->active_blocks + blocks_of(target, prompt));

	if (target->rank->role == ROLE_DECODE)
		return active;
	target->overlap = 0;
	if (prompt_named_tokens(prompt)) {
		stretch_sync(target->worker);
		target->overlap = kv_overlap(target->rank, prompt);
	}

	double prefill = (double)(target->pending_tokens + prompt->tokens) -
			 spec->overlap_score_credit * (double)target->overlap;

	return active + spec->prefill_load_scale * fmax(prefill, 0) /
				(double)target->rank->spec->kv.block_size;
}

/* By a softmax of the costs, which are first scaled to span 1. */
static struct destination *draw(struct router *router, double least,
				double span)
{
	struct destination *drawn = router->targets;
	double total = 0;

	for_each_target(target, router)
	{
		double weight = portable_exp2((least - target->cost) / span /
					      router->spec->temperature / LN_2);

		total += weight;
		if (random_unit(&router->random) * total < weight)
			drawn = target;
	}
	return drawn;
}

static struct destination *kv_aware(struct router *router,
				    const struct prompt *prompt)
{
	struct destination *best = router->targets;
	double most = 0;

	for_each_target(target, router)
	{
		target->cost = kv_cost(router->spec, target, prompt);
		best = target->cost < best->cost ? target : best;
		most = target->cost > most ? target->cost : most;
	}
	if (router->spec->temperature == 0)
		return best;
	return draw(router, best->cost,
		    most > best->cost ? most - best->cost : 1);
}

static struct destination *(*const policies[])(struct router *,
					       const struct prompt *) = {
	[ROUTER_ROUND_ROBIN] = in_turn,
	[ROUTER_LEAST_LOADED] = least_loaded,
	[ROUTER_CACHE_AWARE] = cache_aware,
	[ROUTER_KV] = kv_aware,
};

void router_place(struct router *router, struct visit *visit, bool recurs)
{
	struct prompt *prompt = visit->request.prompt;
	struct destination *target =
		policies[router->spec->policy](router, prompt);

	visit->target = target;
	visit->worker = target->worker;
	visit->rank = target->rank;
	visit->overlap = target->overlap;
	target->load++;
	if (target->sent)
		remember(target->sent, prompt, recurs);
	if (router->spec->policy != ROUTER_KV)
		return;
	visit->pending_tokens =
		target->overlap == UNSET ? 0 : prompt->tokens - target->overlap;
	visit->active_blocks = blocks_of(target, prompt);
	target->pending_tokens += visit->pending_tokens;
	target->active_blocks += visit->active_blocks;
}

void router_note_prefill(struct visit *visit)
{
	visit->target->pending_tokens -= visit->pending_tokens;
	visit->pending_tokens = 0;
}

void router_note_exit(struct visit *visit)
{
	router_note_prefill(visit);
	visit->target->active_blocks -= visit->active_blocks;
	visit->target->load--;
}
