#include "compile/space/walk.h"

#include "compile/space/shuffle.h"

/* A walk is short unless a space exceeds one of these three limits. */
static const double short_role_plans_max = 2e7;
static const double short_variants_max = 5e4;
static const int64_t short_candidates_max = 2000000000;

/* A random search gives up on a space after this many draws. */
static const int64_t draws_max = 5000000;

/* No space with more candidates than this, legal or not, is walked whole. */
static const double walked_candidates_max = 1e11;

/* walk_preview() reads this many points of each scope. */
static const int64_t previewed_points = 64;

void walk_start(struct walk *walk, const struct search_file *search,
		struct compile_cache *cache, FILE *explain, struct error *error)
{
	*walk = (struct walk){ .search = search,
			       .error = error,
			       .explain = explain };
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

	walk->skipped[skip]++;
	if (walk->skipped[skip] > 1 && !walk->explain)
		return;
	space_describe(&text, space, candidate);
	buffer_printf(&text, "%s%s", text.length ? ": " : "", why);
	if (walk->explain)
		fprintf(walk->explain, "skipped, %s: %s\n", skip_names[skip],
			text.data);
	if (walk->skipped[skip] == 1)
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
	walk->legal++;
	if (!walk->visitor.one_size)
		return walk->visitor.visit(walk->visitor.context, index,
					   role_plan, candidate, 1);
	if (!walk->plan_legal++)
		walk->first_legal = *candidate;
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

static bool walk_space(struct walk *walk, size_t index)
{
	const struct space *space = &walk->search->spaces[index];
	struct candidate candidate = { 0 };

	do {
		struct role_plan role_plan;

		walk->plan_legal = 0;
		if (!legality_role_plan(&walk->legalities[index], &candidate,
					&role_plan, walk->error) ||
		    !walk_replicas(
			    walk, index, &role_plan, &candidate, 0,
			    walk->search->goal.constraints.max_candidate_gpus))
			return false;
		if (walk->plan_legal &&
		    !walk->visitor.visit(walk->visitor.context, index,
					 &role_plan, &walk->first_legal,
					 walk->plan_legal))
			return false;
	} while (next_points(space, &candidate));
	return true;
}

/* Spaces take turns, so that a large one does not swamp a small one. */
bool walk_randomly(struct walk *walk, struct visitor visitor, int64_t wanted,
		   json_t *notes)
{
	const struct search_file *search = walk->search;
	int64_t draws[SPACES_MAX] = { 0 };
	size_t spaces_ended = 0;

	walk->visitor = visitor;
	walk->visitor.one_size = false;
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

/*
 * Returns whether a space has too many candidates within the budget for a
 * short walk. A fault of the file just ends the count: the walk will report it.
 */
static bool has_too_many(const struct walk *walk, size_t index)
{
	const struct space *space = &walk->search->spaces[index];
	struct legality legality = walk->legalities[index];
	struct candidate candidate = { 0 };
	struct role_plan role_plan;
	struct error unused = { 0 };
	int64_t count = 0;

	if (space_size(space) <= (double)short_candidates_max)
		return false;
	while (count <= short_candidates_max &&
	       legality_role_plan(&legality, &candidate, &role_plan, &unused)) {
		count += count_replicas(
			space, &role_plan, 0,
			walk->search->goal.constraints.max_candidate_gpus);
		if (!next_points(space, &candidate))
			break;
	}
	legality_release(&legality);
	return count > short_candidates_max;
}

/* has_too_many() copies a legality, and so needs it to be empty. */
bool walk_is_short(const struct walk *walk)
{
	for (size_t index = 0; index < walk->search->count; index++) {
		const struct space *space = &walk->search->spaces[index];
		double shared = (double)space->sizes[SCOPE_ALL];
		double role_plans = shared;
		double variants = 0;

		for (size_t scope = 0; scope < SCOPE_ALL; scope++) {
			role_plans *= (double)space->sizes[scope];
			variants += (double)space->sizes[scope] * shared;
		}
		if (variants > short_variants_max ||
		    role_plans > short_role_plans_max ||
		    space_size(space) > walked_candidates_max ||
		    has_too_many(walk, index))
			return false;
	}
	return true;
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
	for (size_t i = 0; i < walk->search->count; i++)
		legality_release(&walk->legalities[i]);
}
