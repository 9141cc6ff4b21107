#include "compile/search/shortlist.h"

#include "base/logarithm.h"

/*
 * How far an estimate may be over its limits in each view. The last is rate
 * matching.
 */
static const double slacks[] = { 1, 0.8, 1.25, 0.55, 1.8, 4, 1 };
static const double views_per_octave = 8;

enum {
	/* Near the golden section of VIEWS_MAX, and prime to it. */
	VIEW_STRIDE = 37
};

static int compare_reals(double a, double b)
{
	return (a > b) - (a < b);
}

static int best_first(const void *left, const void *right)
{
	const struct pick *a = left;
	const struct pick *b = right;
	int order = compare64(a->tier, b->tier);

	if (!order && a->tier < 2)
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

static void prune(struct view *view, size_t size)
{
	sort(&view->picks, best_first);
	view->is_full = view->picks.count >= size;
	if (view->is_full)
		view->picks.count = size;
}

static void offer(struct view *view, const struct pick *pick, size_t size)
{
	if (view->is_full && best_first(pick, &view->picks.items[size - 1]) > 0)
		return;
	VECTOR_PUSH(view->picks, *pick);
	if (view->picks.count >= 2 * size)
		prune(view, size);
}

static double over(double value, double limit)
{
	return limit == UNSET ? 0 : value / limit;
}

/* The worst ratio to a limit that counts. */
static double miss_of(const struct goal *goal, const struct proposal *proposal,
		      const struct estimate *estimate)
{
	enum target target = (enum target)goal->target;
	const struct sla *sla = &proposal->sla;
	double short_of =
		goal->constraints.min_goodput_rps == UNSET
			? 0
			: goal->constraints.min_goodput_rps / estimate->rps;
	/*
	 * A rate is estimated far better than a latency, so its slack is
	 * narrower.
	 */
	double miss = short_of * short_of * short_of * short_of;

	if (proposal->load.type == LOAD_CAPACITY ||
	    !(goal->strict_sla || target_is_goodput(target) ||
	      target_is_thrift(target) || sla->attainment != UNSET ||
	      short_of > 0))
		return miss;
	return fmax(fmax(miss, over(estimate->figures.ttft_ms, sla->ttft_ms)),
		    fmax(over(estimate->tpot_ms, sla->itl_ms),
			 over(estimate->figures.e2e_ms, sla->e2e_ms)));
}

/*
 * Whether the search also has it with a lower limit on rows that still never
 * binds.
 */
static bool is_twin(const struct role_plan *role_plan,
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

void shortlist_offer(struct shortlist *shortlist, size_t space,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate)
{
	const struct search_file *search = shortlist->search;
	size_t size = (size_t)search->optimizer.max_trials;
	struct proposal proposal = legality_proposal(role_plan, candidate);
	struct pick pick = { space, shortlist->offers++, *candidate };
	struct estimate estimate;

	estimate_of(&estimate, &proposal, OUTLOOK_REPLAYED);
	grade(&pick, &search->goal, &proposal, &estimate);

	int twin = is_twin(role_plan, &estimate);

	if (search->goal.target == TARGET_PARETO) {
		double octaves = portable_log2(
			fmax(1, fmin(estimate.figures.tokens_per_user, 1e9)));

		pick.tier = pick.miss > slacks[2] ? 2 : twin;
		offer(&shortlist->views[(size_t)fmin(octaves * views_per_octave,
						     VIEWS_MAX - 1)],
		      &pick, size);
		return;
	}
	for (size_t view = 0; view < COUNT_OF(slacks); view++) {
		if (view + 1 == COUNT_OF(slacks)) {
			estimate_of(&estimate, &proposal,
				    search->optimizer.ttft_bound
					    ? OUTLOOK_BOUNDED
					    : OUTLOOK_MATCHED);
			grade(&pick, &search->goal, &proposal, &estimate);
		}
		pick.tier = pick.miss > slacks[view] ? 2 : twin;
		offer(&shortlist->views[view], &pick, size);
	}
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
 * A front's views go by speed for each user, so they are visited in strides:
 * a few trials then span the front. One that misses the SLA waits for all
 * others.
 */
static int64_t turn_of(const struct shortlist *shortlist, size_t view,
		       size_t place)
{
	const struct search_file *search = shortlist->search;

	if (search->goal.target != TARGET_PARETO)
		return (int64_t)(place * VIEWS_MAX + view);
	if (shortlist->views[view].picks.items[place].tier == 2)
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
