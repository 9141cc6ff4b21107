#include "compile/search/shortlist.h"

#include "base/logarithm.h"

/*
 * Each view has a slack: the highest ratio of an estimate to its limit that
 * still qualifies. These views estimate what a replay would report. One more
 * follows them, which matches rates and has a slack of 1.
 */
static const double slacks[] = { 1, 0.8, 1.25, 0.55, 1.8, 4 };

/* A Pareto front's views share one slack, and divide each doubling of speed. */
static const double pareto_slack = 1.25;
static const double views_per_octave = 8;

enum {
	/* This is near the golden section of VIEWS_MAX, and coprime to it. */
	VIEW_STRIDE = 37
};

static int compare_reals(double a, double b)
{
	if (a < b)
		return -1;
	return a > b ? 1 : 0;
}

static int best_first(const void *left, const void *right)
{
	const struct pick *a = left;
	const struct pick *b = right;
	int order = compare64(a->tier, b->tier);

	if (!order && a->tier != TIER_MISSES)
		order = compare_reals(b->score, a->score);
	if (!order)
		order = compare_reals(a->miss, b->miss);
	return order ? order : compare64(a->ordinal, b->ordinal);
}

static void sort(struct picks *picks,
		 int (*compare)(const void *, const void *))
{
	if (picks->count)
		qsort(picks->items, picks->count, sizeof(struct pick), compare);
}

/* Sorts a view, and keeps only its best size picks. */
static void prune(struct view *view, size_t size)
{
	sort(&view->picks, best_first);
	view->is_full = view->picks.count >= size;
	if (view->is_full)
		view->picks.count = size;
}

/* A view grows to twice its size between sorts, so that sorts are rare. */
static void offer(struct view *view, const struct pick *pick, size_t size)
{
	if (view->is_full && best_first(pick, &view->picks.items[size - 1]) > 0)
		return;
	VECTOR_PUSH(view->picks, *pick);
	if (view->picks.count >= 2 * size)
		prune(view, size);
}

static double ratio_to(double value, double limit)
{
	return limit == UNSET ? 0 : value / limit;
}

/* Returns the estimate's worst ratio to any limit that ranking will enforce. */
static double miss_of(const struct goal *goal, const struct proposal *proposal,
		      const struct estimate *estimate)
{
	enum target target = (enum target)goal->target;
	const struct sla *sla = &proposal->sla;
	double shortfall = 0;

	if (goal->constraints.min_goodput_rps != UNSET)
		shortfall = goal->constraints.min_goodput_rps / estimate->rps;

	/*
	 * A rate is estimated far better than a latency, so the fourth power
	 * narrows its slack.
	 */
	double miss = shortfall * shortfall * shortfall * shortfall;

	if (proposal->load.type == LOAD_CAPACITY ||
	    !(goal->strict_sla || target_is_goodput(target) ||
	      target_seeks_least(target) || sla->attainment != UNSET ||
	      shortfall > 0))
		return miss;
	return fmax(
		fmax(miss, ratio_to(estimate->figures.ttft_ms, sla->ttft_ms)),
		fmax(fmax(ratio_to(estimate->tpot_ms, sla->itl_ms),
			  ratio_to(estimate->tpot_ms, sla->max_itl_ms)),
		     ratio_to(estimate->figures.e2e_ms, sla->e2e_ms)));
}

/*
 * Returns whether the search also has this candidate with a lower max_sequences
 * that its batches would still never reach.
 */
static bool is_redundant(const struct role_plan *role_plan,
			 const struct estimate *estimate)
{
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (role_plan->variants[role] &&
		    role_plan->variants[role]->fewer_sequences >=
			    estimate->sequences[role])
			return true;
	return false;
}

static void grade(struct pick *pick, const struct goal *goal,
		  const struct proposal *proposal,
		  const struct estimate *estimate)
{
	double score =
		target_score((enum target)goal->target, &estimate->figures);
	double miss = miss_of(goal, proposal, estimate);

	pick->score = isnan(score) ? -INFINITY : score;
	pick->miss = isnan(miss) ? INFINITY : miss;
}

static enum tier tier_of(const struct pick *pick, double slack, bool redundant)
{
	if (pick->miss > slack)
		return TIER_MISSES;
	return redundant ? TIER_REDUNDANT : TIER_QUALIFIES;
}

/* Returns the view of a Pareto front for so many tokens a second for a user. */
static size_t view_of_speed(double tokens_per_user)
{
	double octaves = portable_log2(fmax(1, fmin(tokens_per_user, 1e9)));

	return (size_t)fmin(octaves * views_per_octave, VIEWS_MAX - 1);
}

void shortlist_offer(struct shortlist *shortlist, size_t space,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate)
{
	const struct search_file *search = shortlist->search;
	size_t size = (size_t)search->optimizer.max_trials;
	struct proposal proposal = legality_proposal(role_plan, candidate);
	struct pick pick = { .space = space,
			     .ordinal = shortlist->offers++,
			     .candidate = *candidate };
	struct estimate estimate;

	estimate_of(&estimate, &proposal, ESTIMATE_AS_REPLAYED);
	grade(&pick, &search->goal, &proposal, &estimate);

	bool redundant = is_redundant(role_plan, &estimate);

	if (search->goal.target == TARGET_PARETO) {
		size_t view = view_of_speed(estimate.figures.tokens_per_user);

		pick.tier = tier_of(&pick, pareto_slack, redundant);
		offer(&shortlist->views[view], &pick, size);
		return;
	}
	for (size_t view = 0; view < COUNT_OF(slacks); view++) {
		pick.tier = tier_of(&pick, slacks[view], redundant);
		offer(&shortlist->views[view], &pick, size);
	}
	estimate_of(&estimate, &proposal,
		    search->optimizer.ttft_bound ? ESTIMATE_TTFT_BOUNDED
						 : ESTIMATE_RATE_MATCHED);
	grade(&pick, &search->goal, &proposal, &estimate);
	pick.tier = tier_of(&pick, 1, redundant);
	offer(&shortlist->views[COUNT_OF(slacks)], &pick, size);
}

static int by_ordinal(const void *left, const void *right)
{
	return compare64(((const struct pick *)left)->ordinal,
			 ((const struct pick *)right)->ordinal);
}

static int by_turn(const void *left, const void *right)
{
	return compare64(((const struct pick *)left)->turn,
			 ((const struct pick *)right)->turn);
}

/* A candidate that several views hold keeps its earliest turn. */
static void drop_repeats(struct picks *picks)
{
	size_t kept = 0;

	sort(picks, by_ordinal);
	for (size_t i = 0; i < picks->count; i++) {
		struct pick pick = picks->items[i];

		if (!kept || pick.ordinal != picks->items[kept - 1].ordinal)
			picks->items[kept++] = pick;
		else if (pick.turn < picks->items[kept - 1].turn)
			picks->items[kept - 1] = pick;
	}
	picks->count = kept;
}

/*
 * Returns when a view's pick is taken: every view's best comes first, then
 * every second best, and so on. A Pareto front's views are in order of speed,
 * so they are visited in strides, and a few candidates then span the front.
 * There, a pick that misses the SLA waits for all the others.
 */
static int64_t turn_of(const struct shortlist *shortlist, size_t view,
		       size_t place)
{
	const struct search_file *search = shortlist->search;

	if (search->goal.target != TARGET_PARETO)
		return (int64_t)(place * VIEWS_MAX + view);
	if (shortlist->views[view].picks.items[place].tier == TIER_MISSES)
		place += (size_t)search->optimizer.max_trials;
	return (int64_t)(place * VIEWS_MAX + view * VIEW_STRIDE % VIEWS_MAX);
}

struct picks shortlist_finish(struct shortlist *shortlist)
{
	size_t size = (size_t)shortlist->search->optimizer.max_trials;
	struct picks chosen = { 0 };

	for (size_t view = 0; view < VIEWS_MAX; view++) {
		struct picks *picks = &shortlist->views[view].picks;

		prune(&shortlist->views[view], size);
		for (size_t place = 0; place < picks->count; place++) {
			picks->items[place].turn =
				turn_of(shortlist, view, place);
			VECTOR_PUSH(chosen, picks->items[place]);
		}
		free(picks->items);
	}
	drop_repeats(&chosen);
	sort(&chosen, by_turn);
	if (chosen.count > size)
		chosen.count = size;
	sort(&chosen, by_ordinal);
	return chosen;
}
