/*
 * The kv_router policy follows Dynamo's KV router. A rank's cost is the KV
 * blocks that it has in use plus the blocks that it has yet to prefill, with
 * the new prompt counted in both. The cheapest rank wins, or with a
 * temperature, a cheap one is drawn at random.
 */
#include "replay/cluster/router_policy.h"

#include <float.h>

#include "base/invariant.h"
#include "base/logarithm.h"
#include "replay/rank/kv.h"

static void init(struct router *router)
{
	tournament_init(&router->base_costs, router->count);
	if (router->targets->rank->role != ROLE_DECODE &&
	    router->spec->temperature == 0)
		router_track_caches(router);
}

static int64_t blocks_of(const struct destination *target,
			 const struct prompt *prompt)
{
	return divide_up(prompt->tokens, target->rank->spec->kv.block_size);
}

/*
 * Returns the cost, in blocks, of placing the prompt on a target, and sets the
 * target's overlap. A decode rank computes no prompt, so only its blocks in use
 * count.
 */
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
	target->overlap = kv_hit(target->rank, prompt, target->overlap);

	double prefill = (double)(target->pending_tokens + prompt->tokens) -
			 spec->overlap_score_credit * (double)target->overlap;

	return active + spec->prefill_load_scale * max_real(prefill, 0) /
				(double)target->rank->spec->kv.block_size;
}

/*
 * Draws a target by a softmax of the costs, which are first scaled to span 1.
 */
static struct destination *draw(struct router *router, double least,
				double span)
{
	struct destination *drawn = router->targets;
	double total = 0;

	for_each_target(target, router) {
		if (!target->available)
			continue;

		double weight = portable_exp2((least - target->cost) / span /
					      router->spec->temperature / LN_2);

		total += weight;
		if (random_unit(&router->random) * total < weight)
			drawn = target;
	}
	return drawn;
}

/*
 * Prices the target, and returns the cheaper of it and the best so far, which
 * may be NULL.
 */
static struct destination *cheaper(struct destination *best,
				   struct destination *target,
				   const struct prompt *prompt)
{
	if (!target->available)
		return best;
	target->cost = kv_cost(target->router->spec, target, prompt);
	if (!best || target->cost < best->cost)
		return target;
	if (target->cost == best->cost && target < best)
		return target;
	return best;
}

/* Returns what one token to prefill adds to a target's cost. */
static double token_cost(const struct destination *target)
{
	if (target->rank->role == ROLE_DECODE)
		return 0;
	return target->router->spec->prefill_load_scale /
	       (double)target->rank->spec->kv.block_size;
}

/*
 * Returns a bound on the rounding error in sums of costs up to this size. With
 * the usual settings, costs are whole 256ths of a token and there is no error.
 * That matters because ties are common, and every target that might tie has to
 * be priced.
 */
static double rounding(const struct destination *target, double cost)
{
	const struct router_spec *spec = target->router->spec;
	int64_t block = target->rank->spec->kv.block_size;
	double scale = 16 * spec->prefill_load_scale;
	double credit = 16 * spec->overlap_score_credit;
	bool exact = scale == floor(scale) && credit == floor(credit) &&
		     !(block & (block - 1)) && cost * (double)block < 0x1p44;

	if (exact || token_cost(target) == 0)
		return 0;
	return cost * 1e-12;
}

/*
 * Returns the highest base cost at which a target with this overlap could still
 * equal the best.
 */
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

/*
 * Returns the first index, at or after from, of a target whose base cost is
 * within the limit, or one past the targets if there is none. After the best
 * target a tie is not enough, because the lower index wins.
 */
static size_t next_contender(const struct destination *best, size_t from,
			     double limit)
{
	if (from > target_index(best))
		limit = nextafter(limit, -INFINITY);
	return tournament_next(&best->router->base_costs, from, limit);
}

/* Returns the cheapest target, and prices only those that could win. */
static struct destination *cheapest(struct router *router,
				    const struct prompt *prompt)
{
	struct destination *winner =
		&router->targets[tournament_winner(&router->base_costs)];
	struct destination *best = cheaper(NULL, winner, prompt);
	struct reach reach;

	prefix_index_reach(router->holders, prompt, &reach);
	for (size_t i = 0; i < reach.count; i++)
		best = cheaper(best, &router->targets[reach.exceptions[i]],
			       prompt);

	const struct kv_spec *kv = &best->rank->spec->kv;
	int64_t overlap = 0; /* the most that any other target can have */

	if (kv->prefix_caching)
		overlap = round_down(reach.tokens, kv->block_size);
	overlap = kv_hit(best->rank, prompt, overlap);

	double limit = break_even(best, prompt, overlap);

	for (size_t i = next_contender(best, 0, limit); i < router->count;
	     i = next_contender(best, i + 1, limit)) {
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
	struct destination *best = NULL;
	double most = 0;

	if (router->spec->temperature == 0 && !router->check)
		return cheapest(router, prompt);
	for_each_target(target, router) {
		best = cheaper(best, target, prompt);
		if (target->available && target->cost > most)
			most = target->cost;
	}
	INVARIANT(best);
	if (router->spec->temperature == 0)
		return best;
	return draw(router, best->cost,
		    most > best->cost ? most - best->cost : 1);
}

static void note_base_cost(struct destination *target)
{
	double cost = DBL_MAX;

	if (target->available)
		cost = (double)target->active_blocks +
		       token_cost(target) * (double)target->pending_tokens;
	tournament_set(&target->router->base_costs, target_index(target), cost);
}

static void add_work(struct destination *target, int64_t pending_tokens,
		     int64_t active_blocks)
{
	if (!pending_tokens && !active_blocks)
		return;
	target->pending_tokens += pending_tokens;
	target->active_blocks += active_blocks;
	note_base_cost(target);
}

static void placed(struct visit *visit, bool will_be_extended)
{
	const struct prompt *prompt = visit->request.prompt;

	(void)will_be_extended;
	visit->pending_tokens =
		visit->overlap == UNSET ? 0 : prompt->tokens - visit->overlap;
	visit->active_blocks = blocks_of(visit->target, prompt);
	add_work(visit->target, visit->pending_tokens, visit->active_blocks);
}

static void prefilled(struct visit *visit)
{
	add_work(visit->target, -visit->pending_tokens, 0);
	visit->pending_tokens = 0;
}

static void left(struct visit *visit)
{
	add_work(visit->target, -visit->pending_tokens, -visit->active_blocks);
}

const struct router_ops kv_router_ops = {
	.init = init,
	.choose = kv_aware,
	.placed = placed,
	.prefilled = prefilled,
	.left = left,
	.availability_changed = note_base_cost,
	.breaker = { .failures = 1, .open_ns = 5000 * NS_PER_MS },
};
