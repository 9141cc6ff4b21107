#include "compile/search/leaders.h"

#include "compile/search/bounds.h"

/* A leader's score is within this share of the bar. */
static const double leading_margin = 0.05;

/* A leader that misses a limit is within this distance of it. */
static const double leading_distance = 1.3;

/* On a plateau all fleets are near the bar, so only so many lead. */
enum {
	LEADERS_MAX = 24,
	FRONT_LEADERS_MAX = 96,
};

static bool is_near(const struct bar *bar, const struct fleet *fleet)
{
	bool has_price = target_seeks_least((enum target)bar->goal->target) &&
			 !fleet->size.elastic;

	if (fleet_is_outclassed(fleet, bar))
		return false;
	for (size_t i = 0; i < fleet->trials.count; i++) {
		const struct trial *trial = fleet->trials.items[i];

		if (bar->best && bar_distance(bar, trial) > leading_distance)
			continue;
		if (bar_is_cleared(bar, &trial->figures,
				   has_price ? 0 : leading_margin))
			return true;
	}
	return false;
}

static size_t most_leaders(const struct bar *bar)
{
	if (!bar->best)
		return LEADERS_MAX / 3;
	if (target_seeks_least((enum target)bar->goal->target))
		return SIZE_MAX;
	return bar->goal->target == TARGET_PARETO ? FRONT_LEADERS_MAX
						  : LEADERS_MAX;
}

static void add_neighbours(struct tasks *tasks, const struct fleet *leader,
			   const struct bar *bar)
{
	struct sizes sizes = family_neighbours(leader->family, &leader->size);

	for (size_t i = 0; i < sizes.count; i++) {
		if (!bounds_allow_alone(bar, leader->family, &sizes.items[i]))
			continue;

		struct task task = { .fleet = family_fleet(leader->family,
							   &sizes.items[i]) };

		task.depth = task.fleet->depth + 1;
		VECTOR_PUSH(*tasks, task);
	}
	free(sizes.items);
}

/* All the leaders reach one depth before any goes on, as each may drop out. */
static void add_tuning(struct tasks *tasks, struct fleet *leader,
		       enum depth depth)
{
	struct task task = { .fleet = leader, .depth = depth };

	if (leader->depth < depth)
		VECTOR_PUSH(*tasks, task);
}

/* Lists the best trial of each leader, best first. */
static struct trials find_leaders(const struct fleets *fleets,
				  const struct bar *bar)
{
	struct trials leaders = { 0 };

	for (size_t i = 0; i < fleets->count; i++)
		if (is_near(bar, fleets->items[i]))
			VECTOR_PUSH(leaders, fleet_best(fleets->items[i], bar));
	bar_sort(bar, &leaders);
	return leaders;
}

/* Neighbours come first, as they may raise the bar and spare some polish. */
struct tasks leaders_tasks(const struct fleets *fleets, const struct bar *bar)
{
	struct trials leaders = find_leaders(fleets, bar);
	struct tasks tasks = { 0 };
	size_t qualifying = 0, missing = 0, kept = 0;

	for (size_t i = 0; i < leaders.count; i++) {
		bool misses = bar_distance(bar, leaders.items[i]) > 0;
		size_t *count = misses ? &missing : &qualifying;

		if ((*count)++ < most_leaders(bar))
			leaders.items[kept++] = leaders.items[i];
	}
	for (size_t i = 0; i < kept; i++)
		add_neighbours(&tasks, leaders.items[i]->fleet, bar);
	for (enum depth depth = DEPTH_SURVEY;
	     !tasks.count && depth <= DEPTH_SETTLE; depth++)
		for (size_t i = 0; i < kept; i++)
			add_tuning(&tasks, leaders.items[i]->fleet, depth);
	free(leaders.items);
	return tasks;
}
