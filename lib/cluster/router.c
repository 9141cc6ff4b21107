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

/* To ask so few caches costs less than to keep track of what they hold. */
enum {
	FEW_TARGETS = 8
};

// NOLINTBEGIN(bugprone-macro-parentheses): the cursor is declared
#define for_each_target(cursor, router)                      \
	for (struct destination *cursor = (router)->targets; \
	     (cursor) < (router)->targets + (router)->count; (cursor)++)
// NOLINTEND(bugprone-macro-parentheses)

static void track_caches(struct router *router)
{
	router->holders = xmalloc(sizeof(*router->holders));
	holders_init(router->holders, router->count);
	for (size_t i = 0; i < router->count; i++) {
		struct destination *target = &router->targets[i];
		struct radix_cache *cache =
			target->sent ? target->sent : &target->rank->cache;

		cache->holders = router->holders;
		cache->number = i;
	}
}

static bool asks_caches(const struct router *router)
{
	return router->spec->policy == ROUTER_CACHE_AWARE ||
	       (router->spec->policy == ROUTER_KV &&
		router->targets->rank->role != ROLE_DECODE);
}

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
		.random = random_stream(0, (uint64_t)workers->ranks->role),
		.check = workers->site->check,
	};
	for (size_t i = 0; i < router->count; i++) {
		struct destination *target = &router->targets[i];

		target->router = router;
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
	tournament_init(&router->worker_loads, count);
	tournament_init(&router->loads, router->count);
	tournament_init(&router->negated_loads, router->count);
	tournament_init(&router->standing_costs, router->count);
	if (asks_caches(router) && router->count > FEW_TARGETS &&
	    !router->check && spec->temperature == 0)
		track_caches(router);
}

void router_release(struct router *router)
{
	for (size_t i = 0; i < router->count && router->targets[i].sent; i++) {
		radix_release(router->targets[i].sent);
		free(router->targets[i].sent);
	}
	if (router->holders)
		holders_release(router->holders);
	free(router->holders);
	tournament_release(&router->standing_costs);
	tournament_release(&router->negated_loads);
	tournament_release(&router->loads);
	tournament_release(&router->worker_loads);
	free(router->targets);
}

static size_t index_of(const struct destination *target)
{
	return (size_t)(target - target->router->targets);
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
	struct destination *first =
		router->targets +
		router->ranks * tournament_winner(&router->worker_loads);
	struct destination *least = first;

	(void)prompt;
	for (size_t i = 1; i < router->ranks; i++)
		least = first[i].load < least->load ? &first[i] : least;
	return least;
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

	holders_reach(router->holders, prompt, &reach);
	if (router->check)
		reach.tokens = INT64_MAX;
	for (size_t i = 0; i < reach.count; i++)
		best = closer(best, &router->targets[reach.exceptions[i]],
			      prompt);
	for_each_target(target, router)
	{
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

	return best ? best : closer(NULL, least_loaded(router, prompt), prompt);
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

/* Prices the target. The best so far may be NULL. */
static struct destination *cheaper(struct destination *best,
				   struct destination *target,
				   const struct prompt *prompt)
{
	target->cost = kv_cost(target->router->spec, target, prompt);
	return !best || target->cost < best->cost ||
			       (target->cost == best->cost && target < best)
		       ? target
		       : best;
}

/* What a token to prefill adds to a cost. */
static double token_cost(const struct destination *target)
{
	return target->rank->role == ROLE_DECODE
		       ? 0
		       : target->router->spec->prefill_load_scale /
				 (double)target->rank->spec->kv.block_size;
}

/*
 * A bound on the rounding in sums of costs up to this size. With the usual
 * settings they are whole 256ths of a token, and there is none. That matters,
 * as ties are common, and each that might be rounding has to be priced.
 */
static double rounding(const struct destination *target, double cost)
{
	const struct router_spec *spec = target->router->spec;
	int64_t block = target->rank->spec->kv.block_size;
	double scale = 16 * spec->prefill_load_scale;
	double credit = 16 * spec->overlap_score_credit;
	bool exact = scale == floor(scale) && credit == floor(credit) &&
		     !(block & (block - 1)) && cost * (double)block < 0x1p44;

	return exact || token_cost(target) == 0 ? 0 : cost * 1e-12;
}

/* The highest standing cost at which this overlap could equal the best. */
static double break_even(const struct destination *best,
			 const struct prompt *prompt, int64_t overlap)
{
	double added = (double)blocks_of(best, prompt) +
		       token_cost(best) * (double)prompt->tokens;
	double gross =
		best->cost + token_cost(best) *
				     best->router->spec->overlap_score_credit *
				     (double)overlap;

	return gross - added + rounding(best, gross + added);
}

/* Prices only the targets that could win. */
static struct destination *cheapest(struct router *router,
				    const struct prompt *prompt)
{
	const struct tournament *standing = &router->standing_costs;
	struct destination *winner =
		&router->targets[tournament_winner(standing)];
	struct destination *best = cheaper(NULL, winner, prompt);
	struct reach reach;

	holders_reach(router->holders, prompt, &reach);
	for (size_t i = 0; i < reach.count; i++)
		best = cheaper(best, &router->targets[reach.exceptions[i]],
			       prompt);

	int64_t overlap = best->rank->spec->kv.prefix_caching
				  ? round_down(reach.tokens,
					       best->rank->spec->kv.block_size)
				  : 0;
	double limit = break_even(best, prompt, overlap);

	/* Behind the best, a tie is not enough. */
	for (size_t i = 0;
	     (i = tournament_next(standing, i,
				  i > index_of(best)
					  ? nextafter(limit, -INFINITY)
					  : limit)) < router->count;
	     i++) {
		struct destination *target = &router->targets[i];

		if (target != winner &&
		    cheaper(best, target, prompt) == target) {
			best = target;
			limit = break_even(best, prompt, overlap);
		}
	}
	return best;
}

static struct destination *kv_aware(struct router *router,
				    const struct prompt *prompt)
{
	struct destination *best = router->targets;
	double most = 0;

	if (router->spec->temperature == 0 && !router->check)
		return cheapest(router, prompt);
	for_each_target(target, router)
	{
		best = cheaper(best, target, prompt);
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

static void add_load(struct destination *target, int change)
{
	struct router *router = target->router;
	size_t worker = (size_t)target->worker->index;

	target->load += change;
	if (router->spec->policy == ROUTER_ROUND_ROBIN ||
	    router->spec->policy == ROUTER_KV)
		return;
	tournament_set(&router->worker_loads, worker,
		       tournament_key(&router->worker_loads, worker) + change);
	if (router->spec->policy != ROUTER_CACHE_AWARE)
		return;
	tournament_set(&router->loads, index_of(target), (double)target->load);
	tournament_set(&router->negated_loads, index_of(target),
		       (double)-target->load);
}

static void add_work(struct destination *target, int64_t pending_tokens,
		     int64_t active_blocks)
{
	if (!pending_tokens && !active_blocks)
		return;
	target->pending_tokens += pending_tokens;
	target->active_blocks += active_blocks;
	tournament_set(&target->router->standing_costs, index_of(target),
		       (double)target->active_blocks +
			       token_cost(target) *
				       (double)target->pending_tokens);
}

void router_place(struct router *router, struct visit *visit, bool recurs)
{
	struct prompt *prompt = visit->request.prompt;
	struct destination *target =
		policies[router->spec->policy](router, prompt);

	visit->target = target;
	visit->worker = target->worker;
	visit->rank = target->rank;
	visit->overlap = target->overlap;
	add_load(target, 1);
	if (target->sent)
		remember(target->sent, prompt, recurs);
	if (router->spec->policy != ROUTER_KV)
		return;
	visit->pending_tokens =
		target->overlap == UNSET ? 0 : prompt->tokens - target->overlap;
	visit->active_blocks = blocks_of(target, prompt);
	add_work(target, visit->pending_tokens, visit->active_blocks);
}

void router_note_prefill(struct visit *visit)
{
	add_work(visit->target, -visit->pending_tokens, 0);
	visit->pending_tokens = 0;
}

void router_note_exit(struct visit *visit)
{
	router_note_prefill(visit);
	add_work(visit->target, 0, -visit->active_blocks);
	add_load(visit->target, -1);
}
