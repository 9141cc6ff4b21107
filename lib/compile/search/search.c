#include "compile/search/search.h"

#include "compile/search/shortlist.h"
#include "compile/search/shuffle.h"
#include "io/progress.h"

/* Beyond these, screening takes a sample, and a random search gives up. */
static const double screened_blueprints_max = 2e6, screened_variants_max = 5e4;
static const int64_t sampled_candidates = 20000, draws_max = 5000000;
static const int64_t screened_candidates_max = 500000000;
static const double walked_candidates_max = 1e11; /* legal or not */
static const int64_t previewed_points = 64;

struct walk {
	const struct search_file *search;
	struct search_sink sink;
	struct error *error;
	struct legality surveys[SPACES_MAX];
	struct shortlist *shortlist; /* NULL to take every legal candidate */
	struct progress progress;    /* of screening, which writes nothing */
	int64_t legal;
	int64_t skipped[SKIPS];
	struct buffer examples[SKIPS];
};

static void note_skip(struct walk *walk, const struct space *space,
		      const struct candidate *candidate, enum skip skip,
		      const char *why)
{
	struct buffer text = { 0 };

	if (walk->skipped[skip]++ && !walk->sink.explain)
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
 * Replicas that the search made up stop at the budget; only one of each can be
 * over it.
 */
static bool is_made_up(const struct space *space,
		       const struct candidate *candidate, enum skip skip)
{
	for (size_t role = 0; skip == SKIP_OVER_BUDGET && role < ROLES; role++)
		if (space->fills_budget[role] && candidate->replicas[role] > 1)
			return true;
	return false;
}

static bool consider(struct walk *walk, size_t index,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate)
{
	const struct space *space = &walk->search->spaces[index];
	const char *why;

	/* No servers is another space's candidate. */
	if (space->replicas[ROLE_ENCODER].count &&
	    !candidate->replicas[ROLE_ENCODER])
		return true;

	enum skip skip = legality_check(&walk->surveys[index], role_plan,
					candidate, &why);

	if (skip && !is_made_up(space, candidate, skip))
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

/* The first role from this one on whose replicas are chosen, or ROLES. */
static size_t next_counted(const struct space *space, size_t role)
{
	while (role < ROLES && !space->replicas[role].count)
		role++;
	return role;
}

static int64_t replica_choices(const struct space *space, size_t role,
			       int64_t gpus, int64_t left)
{
	return space->fills_budget[role] ? max64(1, left / gpus)
					 : space->replicas[role].count;
}

/* From this role on, with this many GPUs of the budget left for them. */
static bool each_replica(struct walk *walk, size_t index,
			 const struct role_plan *role_plan,
			 struct candidate *candidate, size_t role, int64_t left)
{
	const struct space *space = &walk->search->spaces[index];

	role = next_counted(space, role);
	if (role == ROLES)
		return consider(walk, index, role_plan, candidate);

	int64_t gpus = role_plan->variants[role]->gpus;
	int64_t count = replica_choices(space, role, gpus, left);

	for (int64_t i = 0; i < count; i++) {
		candidate->replicas[role] =
			llround(domain_number(&space->replicas[role], i));
		if (!each_replica(walk, index, role_plan, candidate, role + 1,
				  left - candidate->replicas[role] * gpus))
			return false;
	}
	return true;
}

/* Returns false after the last. */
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

		if (!legality_role_plan(&walk->surveys[index], &candidate,
					&role_plan, walk->error) ||
		    !each_replica(
			    walk, index, &role_plan, &candidate, 0,
			    walk->search->goal.constraints.max_candidate_gpus))
			return false;
	} while (next_points(space, &candidate));
	return true;
}

/* Draws from the spaces in turn, so that a large one swamps no other. */
static bool walk_randomly(struct walk *walk, int64_t wanted, json_t *notes)
{
	const struct search_file *search = walk->search;
	int64_t draws[SPACES_MAX] = { 0 };
	size_t ended = 0;

	for (size_t index = 0; walk->legal < wanted && ended < search->count;
	     index = (index + 1) % search->count) {
		const struct space *space = &search->spaces[index];
		double size = fmin(space_size(space), (double)draws_max);
		int64_t found = walk->legal;

		while (walk->legal == found && (double)draws[index] < size) {
			struct candidate candidate =
				shuffle_pick(space, draws[index]++,
					     (uint64_t)search->optimizer.seed);
			struct role_plan role_plan;

			if (!legality_role_plan(&walk->surveys[index],
						&candidate, &role_plan,
						walk->error) ||
			    !consider(walk, index, &role_plan, &candidate))
				return false;
			ended += (double)draws[index] >= size;
			if (draws[index] == draws_max)
				json_say(notes,
					 "the search gave up on a topology "
					 "after %lld draws, as few of its "
					 "candidates are legal",
					 (long long)draws_max);
		}
	}
	return true;
}

/* As each_replica() would consider, but it stops when past the limit. */
static int64_t count_replicas(const struct space *space,
			      const struct role_plan *role_plan, size_t role,
			      int64_t left)
{
	role = next_counted(space, role);
	if (role == ROLES)
		return 1;

	int64_t gpus = role_plan->variants[role]->gpus;
	int64_t choices = replica_choices(space, role, gpus, left);
	int64_t count = 0;

	if (next_counted(space, role + 1) == ROLES)
		return choices;
	for (int64_t i = 0; i < choices && count <= screened_candidates_max;
	     i++)
		count += count_replicas(
			space, role_plan, role + 1,
			left - gpus * llround(domain_number(
					      &space->replicas[role], i)));
	return count;
}

/* A fault of the file ends the count, for the walk to find again. */
static bool has_too_many(const struct walk *walk, size_t index)
{
	const struct space *space = &walk->search->spaces[index];
	struct legality legality = walk->surveys[index];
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

/* Before any walk, while the surveys are empty. */
static bool can_screen_all(const struct walk *walk)
{
	for (size_t index = 0; index < walk->search->count; index++) {
		const struct space *space = &walk->search->spaces[index];
		double shared = (double)space->sizes[SCOPE_ALL];
		double blueprints = shared;
		double variants = 0;

		for (size_t scope = 0; scope < SCOPE_ALL; scope++) {
			blueprints *= (double)space->sizes[scope];
			variants += (double)space->sizes[scope] * shared;
		}
		if (variants > screened_variants_max ||
		    blueprints > screened_blueprints_max ||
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
	error_key(error, "optimizer.algorithm",
		  "exhaustive takes up to %g combinations, and here are %.3g",
		  walked_candidates_max, space_size(space));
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
				if (!legality_role_plan(&walk->surveys[index],
							&candidate, &unused,
							walk->error))
					return false;
		}
	}
	return true;
}

static bool screen(struct walk *walk, json_t *notes)
{
	struct shortlist shortlist = { walk->search };
	bool whole = can_screen_all(walk);

	walk->shortlist = &shortlist;
	if (!walk->sink.explain)
		walk->progress =
			progress_start("aisim-compile: candidates estimated");

	bool ok =
		whole ? walk_all(walk)
		      : walk_randomly(walk,
				      max64(sampled_candidates,
					    walk->search->optimizer.max_trials),
				      notes);
	struct picks picks = shortlist_finish(&shortlist);

	walk->shortlist = NULL;
	progress_clear(&walk->progress);
	if (ok && !whole)
		json_say(notes,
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
	return optimizer->algorithm == ALGORITHM_RANDOM
		       ? walk_randomly(walk, optimizer->max_trials, notes)
		       : walk_all(walk);
}

bool search_run(const struct search_file *search, struct compile_cache *cache,
		struct search_sink sink, json_t *skipped,
		const struct field_context *context)
{
	struct walk walk = { search, sink, context->error };

	for (size_t i = 0; i < search->count; i++)
		walk.surveys[i] =
			(struct legality){ search, &search->spaces[i], cache,
					   screens(&search->optimizer) };

	bool ok = choose(&walk, context->notes);

	for (enum skip skip = 0; skip < SKIPS; skip++) {
		if (walk.skipped[skip])
			json_array_append_new(skipped,
					      skipped_line(&walk, skip));
		buffer_release(&walk.examples[skip]);
	}
	for (size_t i = 0; i < search->count; i++)
		legality_release(&walk.surveys[i]);
	return ok;
}
