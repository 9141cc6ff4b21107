#include "compile/search/explore.h"

#include "compile/search/bounds.h"

/* A leap goes to about this share of each role's replicas. */
static const double leap_share = 0.7;

/* A runner-up costs at most this share more than the best. */
static const double runner_up_margin = 0.5;

static bool qualifies(const struct fleet *fleet, const struct bar *bar)
{
	const struct trial *best = fleet_best(fleet, bar);

	return best && bar_distance(bar, best) == 0;
}

/* Returns whether a fleet that covers this size has had trials, and missed. */
static bool larger_one_missed(const struct family *family,
			      const struct size *size, const struct bar *bar)
{
	for (size_t i = 0; family && i < family->fleets.count; i++) {
		const struct fleet *fleet = family->fleets.items[i];

		if (family_covers(family, &fleet->size, size) &&
		    !qualifies(fleet, bar))
			return true;
	}
	return false;
}

/* Returns whether a size is that of the best, with one more worker. */
static bool is_one_above_best(const struct family *family,
			      const struct size *size, const struct bar *bar)
{
	const struct fleet *best = bar->best->fleet;
	int64_t more = 0;

	if (best->family != family || size->elastic ||
	    !family_covers(family, size, &best->size))
		return false;
	for (size_t role = 0; role < ROLES; role++)
		more += size->replicas[role] - best->size.replicas[role];
	return more == 1;
}

static bool may_run_up(const struct family *family, const struct size *size,
		       const struct bar *bar)
{
	if (is_one_above_best(family, size, bar))
		return !family_fleet_if_any(family, size);
	if (bounds_allow_price(bar, size, 0) ||
	    !bounds_allow_price(bar, size, runner_up_margin))
		return false;
	for (size_t i = 0; i < family->fleets.count; i++)
		if (family->fleets.items[i]->size.bill.gpus <=
			    size->bill.gpus &&
		    qualifies(family->fleets.items[i], bar))
			return false;
	return !larger_one_missed(family, size, bar) &&
	       !larger_one_missed(family->halves[0], size, bar) &&
	       !larger_one_missed(family->halves[1], size, bar);
}

static void drop_closed(struct explorer *explorer, const struct bar *bar)
{
	struct sizes *open = &explorer->open;
	size_t kept = 0;

	for (size_t i = 0; i < open->count; i++) {
		const struct size *size = &open->items[i];

		if (explorer->quest == QUEST_BEST
			    ? bounds_allow(bar, explorer->family, size)
			    : may_run_up(explorer->family, size, bar))
			open->items[kept++] = *size;
	}
	open->count = kept;
}

/* Returns how unlike a size is to a share of another, from 0 for the same. */
static double unlikeness(const struct size *size, const struct size *other,
			 double share)
{
	double sum = 0;

	for (size_t role = 0; role < ROLES; role++) {
		double own = (double)max64(1, size->replicas[role]);
		double aim = fmax(1, share * (double)other->replicas[role]);

		sum += fmax(own / aim, aim / own) - 1;
	}
	return sum;
}

static const struct size *nearest(const struct sizes *open,
				  const struct size *other, double share)
{
	const struct size *best = open->items;

	for (size_t i = 1; i < open->count; i++)
		if (unlikeness(&open->items[i], other, share) <
		    unlikeness(best, other, share))
			best = &open->items[i];
	return best;
}

/* Of equally large ones, it takes the most like the estimate's choice. */
static const struct size *largest(const struct sizes *open,
				  const struct family *family)
{
	const struct size *best = open->items;

	for (size_t i = 1; i < open->count; i++) {
		const struct size *size = &open->items[i];
		int order = compare64(size->bill.gpus, best->bill.gpus);

		if (order > 0 ||
		    (order == 0 && family_covers(family, size, best)) ||
		    (order == 0 && !family_covers(family, best, size) &&
		     unlikeness(size, &family->seed, 1) <
			     unlikeness(best, &family->seed, 1)))
			best = size;
	}
	return best;
}

/* Returns whether a fleet did so well that smaller ones may do better yet. */
static bool did_well(const struct fleet *fleet, const struct bar *bar)
{
	if (target_seeks_least((enum target)bar->goal->target))
		return qualifies(fleet, bar);
	return fleet->depth == DEPTH_GLANCE && bar->best &&
	       fleet_best(fleet, bar) == bar->best;
}

static const struct size *choose_size(const struct explorer *explorer,
				      const struct bar *bar)
{
	const struct fleets *fleets = &explorer->family->fleets;

	if (!fleets->count && explorer->tries_seed)
		return nearest(&explorer->open, &explorer->family->seed, 1);
	if (fleets->count && did_well(fleets->items[fleets->count - 1], bar))
		return nearest(&explorer->open,
			       &fleets->items[fleets->count - 1]->size,
			       leap_share);
	if (fleets->count && explorer->climbs && !bar->best)
		return nearest(&explorer->open,
			       &fleets->items[fleets->count - 1]->size,
			       1 / leap_share);
	return largest(&explorer->open, explorer->family);
}

static struct task deepen(struct family *family, const struct size *size,
			  const struct bar *bar)
{
	struct fleet *fleet = family_fleet(family, size);

	return (struct task){
		.fleet = fleet,
		.depth = fleet->depth + 1,
		.until_it_qualifies =
			target_seeks_least((enum target)bar->goal->target),
	};
}

static struct task choose_task(const struct explorer *explorer,
			       const struct bar *bar)
{
	struct family *family = explorer->family;
	const struct size *size = choose_size(explorer, bar);
	bool is_seed = explorer->tries_seed && !family->fleets.count;

	if (explorer->quest != QUEST_BEST || is_seed)
		return deepen(family, size, bar);
	for (size_t side = 0; side < COUNT_OF(family->halves); side++)
		if (family->halves[side] &&
		    bounds_need_half(bar, family->halves[side], size))
			return deepen(family->halves[side], size, bar);
	return deepen(family, size, bar);
}

struct task explorer_next(struct explorer *explorer, const struct bar *bar)
{
	struct family *family = explorer->family;
	struct task task = { 0 };

	if (explorer->fleet && fleet_is_busy(explorer->fleet))
		return task;
	if (!explorer->started)
		explorer->open = family_sizes(family);
	explorer->started = true;
	drop_closed(explorer, bar);
	if (explorer->open.count) {
		task = choose_task(explorer, bar);
	} else if (!family->fleets.count && bar_may_widen(bar)) {
		/* Even a loser sets the standard, if it serves more whole. */
		task = deepen(family, &family->seed, bar);
	} else {
		explorer_release(explorer);
	}
	explorer->fleet = task.fleet;
	return task;
}

void explorer_release(struct explorer *explorer)
{
	free(explorer->open.items);
	explorer->open = (struct sizes){ 0 };
}
