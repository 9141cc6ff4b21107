#include "compile/search/bar.h"

#include <string.h>

/* How far a trial's share of whole requests may fall below the highest. */
static const double whole_share_slack = 0.01;

/* What turning requests away adds to a trial's distance. */
static const double unserved_distance = 1.2;

/* A rough capacity must be this far above a goodput's floor to be relied on. */
static const double rough_excess = 1.15;

static double score_of(const struct bar *bar, const struct figures *figures)
{
	return target_score((enum target)bar->goal->target, figures);
}

static bool serves_too_few(const struct bar *bar, const struct trial *trial)
{
	return bar->widest && trial->whole_share < bar->widest->whole_share -
							   whole_share_slack;
}

double bar_distance(const struct bar *bar, const struct trial *trial)
{
	if (serves_too_few(bar, trial))
		return trial->distance + unserved_distance;
	return trial->distance;
}

bool bar_may_widen(const struct bar *bar)
{
	return bar->widest && bar->widest->whole_share < 1 - whole_share_slack;
}

double bar_merit(const struct bar *bar, const struct figures *figures)
{
	if (bar->goal->target == TARGET_PARETO)
		return score_of(bar, figures) * figures->tokens_per_user;
	return score_of(bar, figures);
}

static int higher_first(double a, double b)
{
	if (a > b)
		return -1;
	return a < b ? 1 : 0;
}

/* Where the score is GPUs or a price, the goodput tells equal ones apart. */
static double standing_of(const struct bar *bar, const struct trial *trial)
{
	enum target target = (enum target)bar->goal->target;
	double figure = target_seeks_least(target)
				? trial->good_rps
				: bar_merit(bar, &trial->figures);

	return discount_for_router(figure, trial->router, target);
}

int bar_compare(const struct bar *bar, const struct trial *a,
		const struct trial *b)
{
	const struct figures *x = &a->figures, *y = &b->figures;
	bool seeks_least = target_seeks_least((enum target)bar->goal->target);
	int order = higher_first(bar_distance(bar, b), bar_distance(bar, a));

	if (!order)
		order = compare64(a->stopped, b->stopped);
	if (!order && seeks_least)
		order = higher_first(bar_merit(bar, x), bar_merit(bar, y));
	if (!order && seeks_least)
		order = pixel_budget_compare(b->pixels, a->pixels);
	if (!order && seeks_least)
		order = higher_first(b->cpu_cores, a->cpu_cores);
	if (!order)
		order = higher_first(standing_of(bar, a), standing_of(bar, b));
	if (!order && seeks_least)
		order = higher_first(y->e2e_ms, x->e2e_ms);
	if (!order)
		order = higher_first(y->gpus, x->gpus);
	if (!order)
		order = pixel_budget_compare(b->pixels, a->pixels);
	if (!order)
		order = higher_first(b->cpu_cores, a->cpu_cores);
	if (!order)
		order = higher_first(b->offload_size, a->offload_size);
	return order;
}

static int compare_configs(struct lab *lab, const struct trial *a,
			   const struct trial *b)
{
	struct buffer x = { 0 }, y = { 0 };

	lab_describe(lab, a, &x);
	lab_describe(lab, b, &y);

	int order = strcmp(buffer_string(&x), buffer_string(&y));

	buffer_release(&x);
	buffer_release(&y);
	return order;
}

int bar_compare_exactly(const struct bar *bar, struct lab *lab,
			const struct trial *a, const struct trial *b)
{
	int order = bar_compare(bar, a, b);

	if (!order)
		order = compare64(a->router, b->router);
	return order ? order : compare_configs(lab, a, b);
}

/* Returns whether a is at least as good as b on both axes of a front. */
static bool dominates(const struct bar *bar, const struct figures *a,
		      const struct figures *b, double margin)
{
	return score_of(bar, a) >= score_of(bar, b) * (1 + margin) &&
	       a->tokens_per_user >= b->tokens_per_user * (1 + margin);
}

bool bar_is_cleared(const struct bar *bar, const struct figures *figures,
		    double margin)
{
	if (!bar->best)
		return true;
	if (bar->goal->target == TARGET_PARETO) {
		for (size_t i = 0; i < bar->front.count; i++)
			if (dominates(bar, &bar->front.items[i]->figures,
				      figures, margin))
				return false;
		return true;
	}

	double best = score_of(bar, &bar->best->figures);
	double lowered = best - margin / (1 + margin) * fabs(best);

	if (target_seeks_least((enum target)bar->goal->target))
		return score_of(bar, figures) >= best * (1 + margin + 1e-12);
	return !(score_of(bar, figures) <= lowered);
}

static bool ties_with_best(const struct bar *bar, const struct figures *figures)
{
	return bar->best &&
	       score_of(bar, figures) == score_of(bar, &bar->best->figures);
}

static void note_tie(struct bar *bar, const struct fleet *fleet)
{
	for (size_t i = 0; i < bar->tied_count; i++)
		if (bar->tied[i] == fleet)
			return;
	if (bar->tied_count < BAR_CROWD)
		bar->tied[bar->tied_count++] = fleet;
}

bool bar_is_crowded(const struct bar *bar)
{
	return target_seeks_least((enum target)bar->goal->target) &&
	       bar->tied_count >= (bar->best_only ? 1 : BAR_CROWD);
}

const struct trial *bar_rival(const struct bar *bar, struct fleet_bill bill)
{
	struct figures figures = { .gpus = 1, .paid_gpus = 1 };

	figures_rebill(&figures, bill);
	if (!bar_is_crowded(bar) || !ties_with_best(bar, &figures))
		return NULL;

	/* A slower fleet would still win the tie with fewer cores. */
	if (isfinite(bar->best->cpu_cores))
		return NULL;

	/* The best must be sure to stay qualified, and have no handicap. */
	if (bar->best->whole_share < 1 - whole_share_slack ||
	    standing_of(bar, bar->best) < bar->best->good_rps)
		return NULL;
	return bar->best;
}

static void extend_front(struct bar *bar, const struct trial *trial)
{
	size_t kept = 0;

	if (!bar_is_cleared(bar, &trial->figures, 0))
		return;
	for (size_t i = 0; i < bar->front.count; i++)
		if (!dominates(bar, &trial->figures,
			       &bar->front.items[i]->figures, 0))
			bar->front.items[kept++] = bar->front.items[i];
	bar->front.count = kept;
	VECTOR_PUSH(bar->front, trial);
}

bool bar_add(struct bar *bar, const struct trial *trial)
{
	double floor_rps = bar->goal->constraints.min_goodput_rps;

	if (trial->cut_short || trial->unconfirmed)
		return true;
	if (!trial->stopped &&
	    (!bar->widest || trial->whole_share > bar->widest->whole_share)) {
		bar->widest = trial;
		if (bar->best &&
		    (bar->front.count || serves_too_few(bar, bar->best)))
			return false;
	}
	if (bar_distance(bar, trial) > 0 ||
	    (trial->rough && trial->good_rps < rough_excess * floor_rps))
		return true;
	if (bar->goal->target == TARGET_PARETO)
		extend_front(bar, trial);
	if (!bar->best || bar_compare(bar, trial, bar->best) < 0) {
		if (!ties_with_best(bar, &trial->figures))
			bar->tied_count = 0;
		bar->best = trial;
	}
	if (ties_with_best(bar, &trial->figures))
		note_tie(bar, trial->fleet);
	return true;
}

void bar_reset(struct bar *bar)
{
	bar->best = NULL;
	bar->tied_count = 0;
	bar->front.count = 0;
}

void bar_release(struct bar *bar)
{
	free(bar->front.items);
}

/* qsort() passes no context, so each element carries the bar. */
struct sorted_trial {
	const struct bar *bar;
	const struct trial *trial;
	size_t place;
};

static int best_first(const void *left, const void *right)
{
	const struct sorted_trial *a = left, *b = right;
	int order = bar_compare(a->bar, a->trial, b->trial);

	return order ? order : compare64((int64_t)a->place, (int64_t)b->place);
}

void bar_sort(const struct bar *bar, struct trials *trials)
{
	if (!trials->count)
		return;

	struct sorted_trial *sorted = xcalloc(trials->count, sizeof(*sorted));

	for (size_t i = 0; i < trials->count; i++)
		sorted[i] = (struct sorted_trial){ .bar = bar,
						   .trial = trials->items[i],
						   .place = i };
	qsort(sorted, trials->count, sizeof(*sorted), best_first);
	for (size_t i = 0; i < trials->count; i++)
		trials->items[i] = sorted[i].trial;
	free(sorted);
}
