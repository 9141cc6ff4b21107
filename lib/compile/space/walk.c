#include "compile/space/walk.h"

#include "compile/space/shuffle.h"

/*
 * A walk is short unless a space exceeds one of these limits. The last two
 * count what is visited, in which a group of points is one.
 */
static const double short_variants_max = 5e4;
static const double short_size_max = 1e15; /* so that its counts are exact */
static const double short_role_plans_max = 2e7;
static const int64_t short_candidates_max = 2000000000;

/* A random search gives up on a space after this many draws. */
static const int64_t draws_max = 5000000;

/* walk_all() takes no space with more candidates than this, legal or not. */
static const double walked_candidates_max = 1e11;

/* walk_preview() reads this many points of each scope. */
static const int64_t previewed_points = 64;

void walk_start(struct walk *walk, const struct search_file *search,
		struct compile_cache *cache, FILE *explain, struct error *error)
{
	*walk = (struct walk){ .search = search,
			       .error = error,
			       .explain = explain,
			       .weight = 1 };
	for (size_t i = 0; i < search->count; i++)
		walk->legalities[i] = (struct legality){
			.search = search,
			.space = &search->spaces[i],
			.cache = cache,
		};
}

/*
 * Counts a skipped candidate, and describes it if it is the first or explained.
 */
static void note_skip(struct walk *walk, const struct space *space,
		      const struct candidate *candidate, enum skip skip,
		      const char *why)
{
	struct buffer text = { 0 };
	bool is_first = !walk->skipped[skip];

	walk->skipped[skip] += walk->weight;
	if (!is_first && !walk->explain)
		return;
	space_describe(&text, space, candidate);
	buffer_printf(&text, "%s%s", text.length ? ": " : "", why);
	if (walk->explain)
		fprintf(walk->explain, "skipped, %s: %s\n", skip_names[skip],
			text.data);
	if (is_first)
		walk->examples[skip] = text;
	else
		buffer_release(&text);
}

/*
 * Counts of replicas that the file left open are meant to stop at the budget,
 * so a count that goes over it is not reported as a skipped candidate. A single
 * replica that is over the budget is reported.
 */
static bool only_overfills_budget(const struct space *space,
				  const struct candidate *candidate,
				  enum skip skip)
{
	if (skip != SKIP_OVER_BUDGET)
		return false;
	for (size_t role = 0; role < ROLES; role++)
		if (space->fills_budget[role] && candidate->replicas[role] > 1)
			return true;
	return false;
}

/*
 * Skips a candidate of the space with that index, or passes it on to the
 * visitor. Returns false only if the visitor does.
 */
static bool consider(struct walk *walk, size_t index,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate)
{
	const struct space *space = &walk->search->spaces[index];
	const char *why;

	if (legality_is_repeat(space, role_plan, candidate))
		return true;

	enum skip skip = legality_check(&walk->legalities[index], role_plan,
					candidate, &why);

	if (skip && !only_overfills_budget(space, candidate, skip))
		note_skip(walk, space, candidate, skip, why);
	if (skip)
		return true;
	walk->legal += walk->weight;
	if (!walk->is_grouped)
		return walk->visitor.visit(walk->visitor.context, index,
					   role_plan, candidate, 1);
	if (!walk->plan_legal)
		walk->first_legal = *candidate;
	walk->plan_legal += walk->weight;
	return true;
}

/* Returns the first role from this one whose replicas vary, or else ROLES. */
static size_t next_searched_role(const struct space *space, size_t role)
{
	while (role < ROLES && !space->replicas[role].count)
		role++;
	return role;
}

/* Returns how many counts of replicas to try for workers of so many GPUs. */
static int64_t replica_choices(const struct space *space, size_t role,
			       int64_t gpus, int64_t gpus_left)
{
	if (space->fills_budget[role])
		return max64(1, gpus_left / gpus);
	return space->replicas[role].count;
}

/*
 * Considers each combination of replicas for this role and the later ones,
 * which have gpus_left of the budget between them.
 */
static bool walk_replicas(struct walk *walk, size_t index,
			  const struct role_plan *role_plan,
			  struct candidate *candidate, size_t role,
			  int64_t gpus_left)
{
	const struct space *space = &walk->search->spaces[index];

	role = next_searched_role(space, role);
	if (role == ROLES)
		return consider(walk, index, role_plan, candidate);

	int64_t gpus = role_plan->variants[role]->worker.gpus;
	int64_t count = replica_choices(space, role, gpus, gpus_left);

	for (int64_t i = 0; i < count; i++) {
		candidate->replicas[role] =
			llround(domain_number(&space->replicas[role], i));
		if (!walk_replicas(walk, index, role_plan, candidate, role + 1,
				   gpus_left -
					   candidate->replicas[role] * gpus))
			return false;
	}
	return true;
}

/*
 * Steps to the next role plan, like an odometer. Returns false after the last.
 */
static bool next_points(const struct space *space, struct candidate *candidate)
{
	for (size_t scope = 0; scope < SCOPES; scope++) {
		if (++candidate->points[scope] < space->sizes[scope])
			return true;
		candidate->points[scope] = 0;
	}
	return false;
}

/* Considers each size of the candidate's role plan. */
static bool walk_role_plan(struct walk *walk, size_t index,
			   struct candidate candidate)
{
	struct role_plan role_plan;

	walk->plan_legal = 0;
	if (!legality_role_plan(&walk->legalities[index], &candidate,
				&role_plan, walk->error) ||
	    !walk_replicas(walk, index, &role_plan, &candidate, 0,
			   walk->search->goal.constraints.max_candidate_gpus))
		return false;
	return !walk->plan_legal ||
	       walk->visitor.visit(walk->visitor.context, index, &role_plan,
				   &walk->first_legal, walk->plan_legal);
}

static bool walk_space(struct walk *walk, size_t index)
{
	struct candidate candidate = { 0 };

	do {
		if (!walk_role_plan(walk, index, candidate))
			return false;
	} while (next_points(&walk->search->spaces[index], &candidate));
	return true;
}

bool walk_groups(struct walk *walk, struct visitor visitor)
{
	bool ok = true;

	walk->visitor = visitor;
	walk->is_grouped = true;
	for (size_t index = 0; index < walk->search->count; index++) {
		struct group_cursor cursor = { 0 };

		while (ok && grouping_next(&walk->groupings[index], &cursor)) {
			walk->weight = cursor.count;
			ok = walk_role_plan(walk, index, cursor.candidate);
		}
	}
	walk->is_grouped = false;
	walk->weight = 1;
	return ok;
}

/* Spaces take turns, so that a large one does not swamp a small one. */
bool walk_randomly(struct walk *walk, struct visitor visitor, int64_t wanted,
		   json_t *notes)
{
	const struct search_file *search = walk->search;
	int64_t draws[SPACES_MAX] = { 0 };
	size_t spaces_ended = 0;

	walk->visitor = visitor;
	for (size_t index = 0;
	     walk->legal < wanted && spaces_ended < search->count;
	     index = (index + 1) % search->count) {
		const struct space *space = &search->spaces[index];
		double size = fmin(space_size(space), (double)draws_max);
		int64_t found = walk->legal;

		while (walk->legal == found && (double)draws[index] < size) {
			struct candidate candidate =
				shuffle_pick(space, draws[index]++,
					     (uint64_t)search->optimizer.seed);
			struct role_plan role_plan;

			if (!legality_role_plan(&walk->legalities[index],
						&candidate, &role_plan,
						walk->error) ||
			    !consider(walk, index, &role_plan, &candidate))
				return false;
			if ((double)draws[index] >= size)
				spaces_ended++;
			if (draws[index] == draws_max)
				json_append_printf(
					notes,
					"the search gave up on a topology "
					"after %lld draws, as few of its "
					"candidates are legal",
					(long long)draws_max);
		}
	}
	return true;
}

/*
 * Counts the candidates that walk_replicas() would consider, but stops once the
 * count is past short_candidates_max.
 */
static int64_t count_replicas(const struct space *space,
			      const struct role_plan *role_plan, size_t role,
			      int64_t gpus_left)
{
	role = next_searched_role(space, role);
	if (role == ROLES)
		return 1;

	int64_t gpus = role_plan->variants[role]->worker.gpus;
	int64_t choices = replica_choices(space, role, gpus, gpus_left);
	int64_t count = 0;

	if (next_searched_role(space, role + 1) == ROLES)
		return choices;
	for (int64_t i = 0; i < choices && count <= short_candidates_max; i++)
		count += count_replicas(
			space, role_plan, role + 1,
			gpus_left - gpus * llround(domain_number(
						   &space->replicas[role], i)));
	return count;
}

/* Returns whether walk_groups() would consider too many candidates of a space.
 */
static bool has_too_many(struct walk *walk, size_t index)
{
	const struct space *space = &walk->search->spaces[index];
	const struct grouping *grouping = &walk->groupings[index];
	struct group_cursor cursor = { 0 };
	struct role_plan role_plan;
	int64_t count = 0;

	if (grouping_size(grouping) > short_role_plans_max)
		return true;
	if (space_size(space) <= (double)short_candidates_max)
		return false;

	/* The grouping has read every variant, so none can fail here. */
	while (count <= short_candidates_max &&
	       grouping_next(grouping, &cursor) &&
	       legality_role_plan(&walk->legalities[index], &cursor.candidate,
				  &role_plan, walk->error))
		count += count_replicas(
			space, &role_plan, 0,
			walk->search->goal.constraints.max_candidate_gpus);
	return count > short_candidates_max;
}

static bool can_group(const struct space *space)
{
	double variants = 0;

	for (size_t scope = 0; scope < SCOPE_ALL; scope++)
		variants += (double)space->sizes[scope] *
			    (double)space->sizes[SCOPE_ALL];
	return variants <= short_variants_max &&
	       space_size(space) <= short_size_max;
}

static bool group_spaces(struct walk *walk, struct grouper grouper,
			 bool *is_short)
{
	*is_short = false;
	for (size_t index = 0; index < walk->search->count; index++)
		if (!can_group(&walk->search->spaces[index]))
			return true;
	for (size_t index = 0; index < walk->search->count; index++) {
		grouping_release(&walk->groupings[index]);
		if (!grouping_make(&walk->groupings[index],
				   &walk->legalities[index], grouper,
				   walk->error))
			return false;
		if (has_too_many(walk, index))
			return true;
	}
	*is_short = true;
	return true;
}

bool walk_make_groups(struct walk *walk, struct grouper grouper, bool *is_short)
{
	*is_short = false;
	if (walk->explain &&
	    !group_spaces(walk, (struct grouper){ 0 }, is_short))
		return false;
	return *is_short || group_spaces(walk, grouper, is_short);
}

static bool can_walk(const struct space *space, struct error *error)
{
	if (space_size(space) <= walked_candidates_max)
		return true;
	error_limit(error,
		    "exhaustive takes up to %g combinations, and here are %.3g",
		    walked_candidates_max, space_size(space));
	error_under(error, "optimizer.algorithm");
	return error_hint(error, "use screened, or narrow the domains or the "
				 "budget of GPUs");
}

bool walk_all(struct walk *walk, struct visitor visitor)
{
	walk->visitor = visitor;
	for (size_t index = 0; index < walk->search->count; index++)
		if (!can_walk(&walk->search->spaces[index], walk->error))
			return false;
	for (size_t index = 0; index < walk->search->count; index++)
		if (!walk_space(walk, index))
			return false;
	return true;
}

bool walk_preview(struct walk *walk)
{
	for (size_t index = 0; index < walk->search->count; index++) {
		const struct space *space = &walk->search->spaces[index];

		for (size_t scope = 0; scope < SCOPES; scope++) {
			struct candidate candidate = { 0 };
			struct role_plan unused;

			for (; candidate.points[scope] <
			       min64(space->sizes[scope], previewed_points);
			     candidate.points[scope]++)
				if (!legality_role_plan(
					    &walk->legalities[index],
					    &candidate, &unused, walk->error))
					return false;
		}
	}
	return true;
}

static json_t *skipped_line(struct walk *walk, enum skip skip)
{
	return json_pack(
		"{s:s, s:s, s:I, s:o}", "type", "skipped", "reason",
		skip_names[skip], "count", (json_int_t)walk->skipped[skip],
		"example",
		json_string_nocheck(buffer_string(&walk->examples[skip])));
}

void walk_finish(struct walk *walk, json_t *skipped)
{
	for (enum skip skip = 0; skip < SKIPS; skip++) {
		if (walk->skipped[skip])
			json_array_append_new(skipped,
					      skipped_line(walk, skip));
		buffer_release(&walk->examples[skip]);
	}
	for (size_t i = 0; i < walk->search->count; i++) {
		grouping_release(&walk->groupings[i]);
		legality_release(&walk->legalities[i]);
	}
}
