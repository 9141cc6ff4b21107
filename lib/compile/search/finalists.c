#include "compile/search/finalists.h"

#include <string.h>

enum {
	/* One place in so many goes to a miss that would otherwise have won. */
	PLACES_PER_MISS = 6,

	/* Spare places go to so many other trials, at most. */
	ALTERNATIVES_MAX = 12,
	ROUGH_ALTERNATIVES_MAX = 4, /* each takes the pipeline seconds */
};

/* A rough capacity this far below the best is not worth finding exactly. */
static const double rough_margin = 0.2;

/*
 * Nor is one this far below its own fleet's best, after so many requests. A run
 * that long leaves little to chance, and its exact capacity takes the longest.
 */
static const double rough_knob_margin = 0.02;
static const double sure_requests = 20000;

/*
 * A fleet that costs this share more than the cheapest is no one's next choice.
 * It was replayed only on the way down to the sizes that matter.
 */
static const double dearer_margin = 1;

struct selection {
	const struct bar *bar;
	struct trials chosen;
	size_t most;
};

/* Fleets of two families are the same to a user if only their loads differ. */
static bool same_fleet(const struct trial *a, const struct trial *b)
{
	struct candidate x = a->fleet->family->key, y = b->fleet->family->key;

	x.points[SCOPE_LOAD] = y.points[SCOPE_LOAD];
	return a->space == b->space && memcmp(&x, &y, sizeof(x)) == 0 &&
	       memcmp(a->candidate.replicas, b->candidate.replicas,
		      sizeof(a->candidate.replicas)) == 0;
}

/* Of the fleet's trials that ran just as this one, returns the simplest
 * router's. */
static const struct trial *simplest_twin(const struct trial *trial,
					 const struct bar *bar)
{
	const struct trials *trials = &trial->fleet->trials;

	for (size_t i = 0; i < trials->count; i++) {
		const struct trial *other = trials->items[i];

		if (other->done && !other->cut_short && !other->unconfirmed &&
		    other->router < trial->router &&
		    other->fingerprint == trial->fingerprint &&
		    bar_compare(bar, other, trial) <= 0)
			trial = other;
	}
	return trial;
}

/* Returns whether the trial was added: it must be new, and there be room. */
static bool choose(struct selection *selection, const struct trial *trial,
		   bool new_fleet)
{
	if (selection->chosen.count >= selection->most)
		return false;
	for (size_t i = 0; i < selection->chosen.count; i++) {
		const struct trial *other = selection->chosen.items[i];

		if ((new_fleet || other->fingerprint == trial->fingerprint) &&
		    same_fleet(trial, other))
			return false;
	}
	VECTOR_PUSH(selection->chosen, simplest_twin(trial, selection->bar));
	return true;
}

static int slowest_first(const void *left, const void *right)
{
	const struct trial *a = *(const struct trial *const *)left;
	const struct trial *b = *(const struct trial *const *)right;

	if (a->figures.tokens_per_user < b->figures.tokens_per_user)
		return -1;
	return a->figures.tokens_per_user > b->figures.tokens_per_user ? 1 : 0;
}

/* A front with too many members is thinned evenly, and keeps both its ends. */
static void choose_front(struct selection *selection)
{
	struct trials front = { 0 };

	for (size_t i = 0; i < selection->bar->front.count; i++)
		VECTOR_PUSH(front, selection->bar->front.items[i]);
	if (!front.count)
		return;
	qsort(front.items, front.count, sizeof(const struct trial *),
	      slowest_first);

	size_t places =
		front.count < selection->most ? front.count : selection->most;

	choose(selection, front.items[0], false);
	for (size_t i = 1; i < places; i++)
		choose(selection,
		       front.items[i * (front.count - 1) / (places - 1)],
		       false);
	free(front.items);
}

static void choose_misses(struct selection *selection,
			  const struct trials *ranked)
{
	const struct bar *bar = selection->bar;
	size_t places = selection->most / PLACES_PER_MISS;

	for (size_t i = 0; bar->best && places && i < ranked->count; i++) {
		const struct trial *trial = ranked->items[i];

		if (bar_distance(bar, trial) > 0 &&
		    bar_merit(bar, &trial->figures) >
			    bar_merit(bar, &bar->best->figures) &&
		    fleet_best(trial->fleet, bar) == trial &&
		    choose(selection, trial, true))
			places--;
	}
}

static bool is_worth_writing(const struct trial *trial, const struct bar *bar)
{
	if (trial->cut_short)
		return false;
	if (target_seeks_least((enum target)bar->goal->target) &&
	    !bar_is_cleared(bar, &trial->figures, dearer_margin))
		return false;
	if (!trial->done || !trial->rough)
		return trial->done;

	double best = bar_merit(bar, &fleet_best(trial->fleet, bar)->figures);

	if (bar->goal->target != TARGET_PARETO &&
	    trial->requests >= sure_requests &&
	    bar_merit(bar, &trial->figures) <
		    best - rough_knob_margin * fabs(best))
		return false;
	return bar_is_cleared(bar, &trial->figures, rough_margin);
}

static struct trials rank_trials(const struct fleets *fleets,
				 const struct bar *bar)
{
	struct trials ranked = { 0 };

	for (size_t i = 0; i < fleets->count; i++) {
		const struct trials *trials = &fleets->items[i]->trials;

		for (size_t k = 0; k < trials->count; k++) {
			const struct trial *trial = trials->items[k];

			if (is_worth_writing(trial, bar))
				VECTOR_PUSH(ranked, trial);
		}
	}
	bar_sort(bar, &ranked);
	return ranked;
}

/*
 * A trial that misses only by turning requests away would qualify in score's
 * eyes, unless the one that serves the most is there to compare it with.
 */
static bool needs_widest(const struct trials *ranked, const struct bar *bar)
{
	for (size_t i = 0; i < ranked->count; i++)
		if (ranked->items[i]->passes &&
		    bar_distance(bar, ranked->items[i]) > 0)
			return true;
	return false;
}

struct trials finalists_of(const struct fleets *fleets, const struct bar *bar,
			   size_t most)
{
	struct selection selection = { .bar = bar, .most = most };
	struct trials ranked = rank_trials(fleets, bar);
	size_t alternatives = ALTERNATIVES_MAX;

	if (bar->widest && bar->widest->rough)
		alternatives = ROUGH_ALTERNATIVES_MAX;
	choose_front(&selection);
	if (bar->best)
		choose(&selection, bar->best, true);
	if (bar->widest && needs_widest(&ranked, bar))
		choose(&selection, bar->widest, false);
	choose_misses(&selection, &ranked);
	for (size_t i = 0; i < ranked.count; i++)
		choose(&selection, ranked.items[i], true);
	for (size_t i = 0; i < ranked.count && alternatives; i++)
		if (choose(&selection, ranked.items[i], false))
			alternatives--;
	free(ranked.items);
	return selection.chosen;
}
