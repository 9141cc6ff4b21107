#include "compile/search/search.h"

#include "compile/search/shortlist.h"
#include "compile/search/shuffle.h"
#include "io/progress.h"

/*
 * Screening estimates every candidate unless a space exceeds one of these three
 * limits. It then estimates a random sample of sampled_candidates.
 */
static const double screened_role_plans_max = 2e6;
static const double screened_variants_max = 5e4;
static const int64_t screened_candidates_max = 500000000;
static const int64_t sampled_candidates = 20000;

/* A random search gives up on a space after this many draws. */
static const int64_t draws_max = 5000000;

/* No space with more candidates than this, legal or not, is walked whole. */
static const double walked_candidates_max = 1e11;

/* preview() reads this many points of each scope. */
static const int64_t previewed_points = 64;

/* A walk is the state of one pass over the candidates of a search. */
struct walk {
	const struct search_file *search;
	struct search_sink sink;
	struct error *error;
	struct legality legalities[SPACES_MAX]; /* one for each space */
	struct shortlist *shortlist; /* NULL to take every legal candidate */
	struct progress progress;    /* shown while screening writes nothing */
	int64_t legal;		     /* candidates so far */
	int64_t skipped[SKIPS];
	struct buffer examples[SKIPS]; /* the first one skipped for each */
};

/*
 * Counts a skipped candidate, and describes it if it is the first or explained.
 */
static void note_skip(struct walk *walk, const struct space *space,
		      const struct candidate *candidate, enum skip skip,
		      const char *why)
{
	struct buffer text = { 0 };

	walk->skipped[skip]++;
	if (walk->skipped[skip] > 1 && !walk->sink.explain)
		return;
	space_describe(&text, space, candidate);
	buffer_printf(&text, "%s%s", text.length ? ": " : "", why);
	if (walk->sink.explain)
		fprintf(walk->sink.explain, "skipped, %s: %s\n",
			skip_names[skip], text.data);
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
 * shortlist or the sink. Returns false only if the sink fails.
 */
static bool consider(struct walk *walk, size_t index,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate)
{
	const struct space *space = &walk->search->spaces[index];
	const char *why;

	/* A pool of 0 encoders is covered by the space without a pool. */
	if (space->replicas[ROLE_ENCODER].count &&
	    !candidate->replicas[ROLE_ENCODER])
		return true;

	enum skip skip = legality_check(&walk->legalities[index], role_plan,
					candidate, &why);

	if (skip && !only_overfills_budget(space, candidate, skip))
		note_skip(walk, space, candidate, skip, why);
	if (skip)
		return true;
	walk->legal++;
	if (!walk->shortlist)
		return walk->sink.take(walk->sink.context, space, candidate);
	progress_tick(&walk->progress);
	shortlist_offer(walk->shortlist, index, role_plan, candidate);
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

	int64_t gpus = role_plan->variants[role]->gpus;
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

		if (!legality_role_plan(&walk->legalities[index], &candidate,
					&role_plan, walk->error) ||
		    !walk_replicas(
			    walk, index, &role_plan, &candidate, 0,
			    walk->search->goal.constraints.max_candidate_gpus))
			return false;
	} while (next_points(space, &candidate));
	return true;
}

/*
 * Draws candidates until the wanted number are legal. It takes a legal one from
 * each space in turn, so that a large space does not swamp a small one.
 */
static bool walk_randomly(struct walk *walk, int64_t wanted, json_t *notes)
{
	const struct search_file *search = walk->search;
	int64_t draws[SPACES_MAX] = { 0 };
	size_t spaces_ended = 0;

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
 * count is past screened_candidates_max.
 */
static int64_t count_replicas(const struct space *space,
			      const struct role_plan *role_plan, size_t role,
			      int64_t gpus_left)
{
	role = next_searched_role(space, role);
	if (role == ROLES)
		return 1;

	int64_t gpus = role_plan->variants[role]->gpus;
	int64_t choices = replica_choices(space, role, gpus, gpus_left);
	int64_t count = 0;

	if (next_searched_role(space, role + 1) == ROLES)
		return choices;
	for (int64_t i = 0; i < choices && count <= screened_candidates_max;
	     i++)
		count += count_replicas(
			space, role_plan, role + 1,
			gpus_left - gpus * llround(domain_number(
						   &space->replicas[role], i)));
	return count;
}

/*
 * Returns whether a space has too many candidates within the budget to screen
 * them all. A fault of the file just ends the count: the walk will report it.
 */
static bool has_too_many(const struct walk *walk, size_t index)
{
	const struct space *space = &walk->search->spaces[index];
	struct legality legality = walk->legalities[index];
	struct candidate candidate = { 0 };
	struct role_plan role_plan;
	struct error unused = { 0 };
	int64_t count = 0;

	if (space_size(space) <= (double)screened_candidates_max)
		return false;
	while (count <= screened_candidates_max &&
	       legality_role_plan(&legality, &candidate, &role_plan, &unused)) {
		count += count_replicas(
			space, &role_plan, 0,
			walk->search->goal.constraints.max_candidate_gpus);
		if (!next_points(space, &candidate))
			break;
	}
	legality_release(&legality);
	return count > screened_candidates_max;
}

/*
 * Call this before any walk, as has_too_many() copies a legality and so needs
 * it to be empty.
 */
static bool can_screen_all(const struct walk *walk)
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
		if (variants > screened_variants_max ||
		    role_plans > screened_role_plans_max ||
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

static bool walk_all(struct walk *walk)
{
	for (size_t index = 0; index < walk->search->count; index++)
		if (!can_walk(&walk->search->spaces[index], walk->error))
			return false;
	for (size_t index = 0; index < walk->search->count; index++)
		if (!walk_space(walk, index))
			return false;
	return true;
}

/*
 * A fault of the file should show before any candidate is written, so the first
 * points of every scope are read ahead.
 */
static bool preview(struct walk *walk)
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

/* Estimates the candidates, and gives the best of them to the sink. */
static bool screen(struct walk *walk, json_t *notes)
{
	struct shortlist shortlist = { .search = walk->search };
	int64_t sample =
		max64(sampled_candidates, walk->search->optimizer.max_trials);
	bool whole = can_screen_all(walk);

	walk->shortlist = &shortlist;
	if (!walk->sink.explain)
		walk->progress =
			progress_start("aisim-compile: candidates estimated");

	bool ok = whole ? walk_all(walk) : walk_randomly(walk, sample, notes);
	struct picks picks = shortlist_finish(&shortlist);

	walk->shortlist = NULL;
	progress_clear(&walk->progress);
	if (ok && !whole)
		json_append_printf(
			notes,
			"the search is too large to screen whole, so a random "
			"%lld of its candidates were; narrow its domains to "
			"cover it",
			(long long)walk->legal);
	for (size_t i = 0; ok && i < picks.count; i++)
		ok = walk->sink.take(
			walk->sink.context,
			&walk->search->spaces[picks.items[i].space],
			&picks.items[i].candidate);
	free(picks.items);
	return ok;
}

static json_t *skipped_line(struct walk *walk, enum skip skip)
{
	return json_pack(
		"{s:s, s:s, s:I, s:o}", "type", "skipped", "reason",
		skip_names[skip], "count", (json_int_t)walk->skipped[skip],
		"example",
		json_string_nocheck(buffer_string(&walk->examples[skip])));
}

static bool screens(const struct optimizer *optimizer)
{
	return optimizer->algorithm != ALGORITHM_EXHAUSTIVE &&
	       optimizer->algorithm != ALGORITHM_RANDOM;
}

static bool choose(struct walk *walk, json_t *notes)
{
	const struct optimizer *optimizer = &walk->search->optimizer;

	if (screens(optimizer))
		return screen(walk, notes);
	if (!preview(walk))
		return false;
	if (optimizer->algorithm == ALGORITHM_RANDOM)
		return walk_randomly(walk, optimizer->max_trials, notes);
	return walk_all(walk);
}

bool search_run(const struct search_file *search, struct compile_cache *cache,
		struct search_sink sink, json_t *skipped,
		const struct field_context *context)
{
	struct walk walk = { .search = search,
			     .sink = sink,
			     .error = context->error };

	for (size_t i = 0; i < search->count; i++)
		walk.legalities[i] = (struct legality){
			.search = search,
			.space = &search->spaces[i],
			.cache = cache,
			.prices = screens(&search->optimizer),
		};

	bool ok = choose(&walk, context->notes);

	for (enum skip skip = 0; skip < SKIPS; skip++) {
		if (walk.skipped[skip])
			json_array_append_new(skipped,
					      skipped_line(&walk, skip));
		buffer_release(&walk.examples[skip]);
	}
	for (size_t i = 0; i < search->count; i++)
		legality_release(&walk.legalities[i]);
	return ok;
}
