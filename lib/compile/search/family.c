#include "compile/search/family.h"

#include <string.h>

/* Counts of replicas above this many are spaced by at least one part in it. */
static const int64_t dense_replicas = 32;

/* A half is worth its replays if it serves at least this many families. */
static const int64_t families_for_a_half = 3;

/* The families of a search too large to walk are those of so many draws. */
static const int64_t sampled_candidates = 2000;

/* The context of a walk that finds families. */
struct finder {
	struct families *families;
	struct progress *progress;
};

static int rising(const void *left, const void *right)
{
	return compare64(*(const int64_t *)left, *(const int64_t *)right);
}

static void survey_terrain(struct terrain *terrain, struct legality *legality)
{
	const struct space *space = legality->space;
	int64_t budget = legality->search->goal.constraints.max_candidate_gpus;

	terrain->legality = legality;
	terrain->knobs = knobs_of(space);
	for (size_t role = 0; role < ROLES; role++) {
		const struct domain *domain = &space->replicas[role];

		for (int64_t i = 0; i < domain->count; i++) {
			int64_t count = llround(domain_number(domain, i));

			if (count > 0 && count <= budget)
				VECTOR_PUSH(terrain->counts[role], count);
		}
		if (!terrain->counts[role].count)
			VECTOR_PUSH(terrain->counts[role], 0);
		qsort(terrain->counts[role].items, terrain->counts[role].count,
		      sizeof(int64_t), rising);
	}
}

/* Returns a candidate's points, with every knob at its first position. */
static struct candidate key_of(const struct terrain *terrain,
			       const struct candidate *candidate)
{
	struct candidate key = { 0 };

	memcpy(key.points, candidate->points, sizeof(key.points));
	for (size_t i = 0; i < terrain->knobs.count; i++)
		key = knob_turn(&terrain->knobs.items[i], &key, 0);
	return key;
}

/* Returns the family, or the half, of a candidate. A new one has no legal. */
static struct family *find_family(struct families *families,
				  const struct terrain *terrain,
				  const struct candidate *candidate,
				  enum role_kind ideal)
{
	struct candidate key = key_of(terrain, candidate);
	struct family *family;

	if (ideal != ROLES)
		key.points[ideal] = UNSET;

	uint64_t hash =
		hash_bytes((const char *)key.points, sizeof(key.points));

	for (struct hash_node *node = hash_first(&families->table, hash); node;
	     node = hash_next(node)) {
		family = CONTAINER_OF(node, struct family, node);
		if (family->terrain == terrain &&
		    memcmp(&family->key, &key, sizeof(key)) == 0)
			return family;
	}
	family = arena_alloc(&families->arena, sizeof(*family));
	*family = (struct family){ .terrain = terrain,
				   .ideal = ideal,
				   .usual = *candidate,
				   .key = key,
				   .ordinal = families->list.count };
	hash_insert(&families->table, &family->node, hash);
	if (ideal == ROLES)
		VECTOR_PUSH(families->list, family);
	else
		VECTOR_PUSH(families->halves, family);
	return family;
}

/*
 * A fleet's first trial must show nearly its best throughput, so an engine's
 * own limit on sequences comes last where it is a low one.
 */
static int64_t oddness_of(const struct terrain *terrain,
			  const struct role_plan *role_plan,
			  const struct candidate *candidate)
{
	int64_t oddness = knobs_oddness(&terrain->knobs, candidate);

	for (size_t role = 0; role < ROLES; role++)
		if (role_plan->variants[role] &&
		    role_plan->variants[role]->throttled)
			oddness += RANKED_POSITIONS;
	return oddness;
}

static struct kinship kinship_of(void *context, size_t space, size_t scope,
				 int64_t point, const struct variant *variant)
{
	const struct finder *finder = context;
	const struct terrain *terrain = &finder->families->terrains[space];
	struct candidate candidate = { 0 };
	struct role_plan role_plan = { 0 };

	candidate.points[scope] = point;
	role_plan.variants[scope] = variant;
	progress_tick(finder->progress);
	return (struct kinship){
		.kin = key_of(terrain, &candidate).points[scope],
		.oddness = oddness_of(terrain, &role_plan, &candidate),
	};
}

static bool add_to_family(void *context, size_t space,
			  const struct role_plan *role_plan,
			  const struct candidate *candidate, int64_t count)
{
	const struct finder *finder = context;
	struct families *families = finder->families;
	const struct terrain *terrain = &families->terrains[space];
	struct family *family =
		find_family(families, terrain, candidate, ROLES);
	int64_t oddness = oddness_of(terrain, role_plan, candidate);

	if (!family->legal || oddness < family->oddness) {
		family->usual = *candidate;
		family->oddness = oddness;
	}
	family->legal += count;
	if (role_plan->variants[SCOPE_LOAD]->load.type == LOAD_CAPACITY)
		families->has_capacity = true;
	progress_tick(finder->progress);
	return true;
}

bool families_find(struct families *families, struct walk *walk,
		   struct progress *progress, json_t *notes)
{
	struct finder finder = { .families = families, .progress = progress };
	struct grouper grouper = { .kinship_of = kinship_of,
				   .context = &finder };
	struct visitor visitor = { .visit = add_to_family, .context = &finder };
	bool is_short;

	for (size_t i = 0; i < walk->search->count; i++)
		survey_terrain(&families->terrains[i], &walk->legalities[i]);
	if (!walk_make_groups(walk, grouper, &is_short))
		return false;
	families->is_sample = !is_short;
	if (is_short)
		return walk_groups(walk, visitor);
	return walk_randomly(walk, visitor, sampled_candidates, notes);
}

/* Sets the size's bill, and returns whether that is within the limits. */
static bool bill_size(const struct family *family, struct size *size)
{
	const struct legality *legality = family->terrain->legality;
	const struct constraints *limits = &legality->search->goal.constraints;
	struct candidate candidate = { 0 };

	memcpy(candidate.replicas, size->replicas, sizeof(size->replicas));
	size->elastic = family->plan.variants[SCOPE_LOAD]->elastic;
	size->bill = legality_bill(legality, &family->plan, &candidate);
	return size->bill.gpus <= limits->max_candidate_gpus &&
	       size->bill.gpus >= limits->min_candidate_gpus;
}

/* Appends the sizes that go with the counts of the roles before this one. */
static void list_sizes(struct sizes *sizes, const struct family *family,
		       struct size size, size_t role, int64_t gpus_left)
{
	if (role == ROLES) {
		if (bill_size(family, &size))
			VECTOR_PUSH(*sizes, size);
		return;
	}

	const struct variant *variant = family->plan.variants[role];
	const int64_t *counts = family->terrain->counts[role].items;
	size_t end = family->terrain->counts[role].count;
	int64_t gpus = variant ? variant->worker.gpus : 0;
	int64_t next = 0;

	for (size_t i = 0; i < end && counts[i] * gpus <= gpus_left; i++) {
		bool is_last = i + 1 == end || counts[i + 1] * gpus > gpus_left;

		if (counts[i] < next && !is_last)
			continue;
		next = counts[i] + counts[i] / dense_replicas * 2;
		size.replicas[role] = counts[i];
		list_sizes(sizes, family, size, role + 1,
			   gpus_left - counts[i] * gpus);
	}
}

struct sizes family_sizes(const struct family *family)
{
	const struct goal *goal = &family->terrain->legality->search->goal;
	struct sizes sizes = { 0 };
	struct size first = { 0 };

	list_sizes(&sizes, family, first, 0,
		   goal->constraints.max_candidate_gpus);

	/* The spacing may step over all that narrow limits allow. */
	memcpy(first.replicas, family->usual.replicas, sizeof(first.replicas));
	if (!sizes.count && bill_size(family, &first))
		VECTOR_PUSH(sizes, first);
	return sizes;
}

static void list_neighbours(struct sizes *sizes, const struct family *family,
			    struct size size, size_t role)
{
	if (role == ROLES) {
		if (bill_size(family, &size))
			VECTOR_PUSH(*sizes, size);
		return;
	}

	const int64_t *counts = family->terrain->counts[role].items;
	size_t end = family->terrain->counts[role].count;
	size_t own = 0;

	while (counts[own] != size.replicas[role])
		own++;
	for (size_t i = own ? own - 1 : 0; i <= own + 1 && i < end; i++) {
		size.replicas[role] = counts[i];
		list_neighbours(sizes, family, size, role + 1);
	}
}

struct sizes family_neighbours(const struct family *family,
			       const struct size *size)
{
	struct sizes sizes = { 0 };

	list_neighbours(&sizes, family, *size, 0);
	return sizes;
}

bool family_covers(const struct family *family, const struct size *a,
		   const struct size *b)
{
	for (enum role_kind role = 0; role < ROLES; role++)
		if (role != family->ideal &&
		    a->replicas[role] < b->replicas[role])
			return false;
	return true;
}

struct fleet *family_fleet_if_any(const struct family *family,
				  const struct size *size)
{
	for (size_t i = 0; i < family->fleets.count; i++) {
		struct fleet *fleet = family->fleets.items[i];

		if (family_covers(family, &fleet->size, size) &&
		    family_covers(family, size, &fleet->size))
			return fleet;
	}
	return NULL;
}

struct fleet *family_fleet(struct family *family, const struct size *size)
{
	struct fleet *fleet = family_fleet_if_any(family, size);

	if (fleet)
		return fleet;
	fleet = xmalloc(sizeof(*fleet));
	*fleet = (struct fleet){ .family = family, .size = *size };
	if (family->ideal != ROLES)
		fleet->size.replicas[family->ideal] = 0;
	VECTOR_PUSH(family->fleets, fleet);
	return fleet;
}

/*
 * Keeps the family's variants, which the legality may drop, and finds its seed.
 * pricing is a legality of its space that builds what the estimate needs.
 */
static bool estimate_family(struct family *family, struct legality *pricing,
			    struct arena *arena, struct error *error)
{
	struct role_plan priced;

	if (!legality_role_plan(pricing, &family->usual, &priced, error))
		return false;
	for (size_t scope = 0; scope < SCOPE_ALL; scope++)
		if (priced.variants[scope])
			family->plan.variants[scope] =
				arena_copy(arena, priced.variants[scope],
					   sizeof(struct variant));

	struct sizes sizes = family_sizes(family);
	struct candidate candidate = family->usual;

	for (size_t i = 0; i < sizes.count; i++) {
		memcpy(candidate.replicas, sizes.items[i].replicas,
		       sizeof(candidate.replicas));

		struct promise promise =
			promise_of(&pricing->search->goal, &priced, &candidate,
				   sizes.items[i].bill);

		if (i == 0 || promise_compare(promise, family->promise) < 0) {
			family->promise = promise;
			family->seed = sizes.items[i];
		}
	}
	free(sizes.items);
	return true;
}

static int most_promising_first(const void *left, const void *right)
{
	const struct family *a = *(struct family *const *)left;
	const struct family *b = *(struct family *const *)right;
	int order = promise_compare(a->promise, b->promise);

	return order ? order
		     : compare64((int64_t)a->ordinal, (int64_t)b->ordinal);
}

/* An autoscaler, or a load that follows the KV cache, needs real workers. */
static void find_halves(struct families *families, struct family *family)
{
	static const enum role_kind ideals[] = { ROLE_DECODE, ROLE_PREFILL };

	if (!family->plan.variants[ROLE_PREFILL] ||
	    family->plan.variants[SCOPE_LOAD]->elastic ||
	    family->plan.variants[SCOPE_LOAD]->load.type == LOAD_KV_FRACTION)
		return;
	for (size_t i = 0; i < COUNT_OF(ideals); i++) {
		family->halves[i] = find_family(families, family->terrain,
						&family->usual, ideals[i]);
		if (!family->halves[i]->served++)
			family->halves[i]->plan = family->plan;
	}
}

bool families_arrange(struct families *families, struct error *error)
{
	struct legality pricings[SPACES_MAX] = { 0 };
	struct progress progress = progress_start("aisim-compile: estimates");
	bool ok = true;

	for (size_t i = 0; ok && i < families->list.count; i++) {
		struct family *family = families->list.items[i];
		const struct legality *plain = family->terrain->legality;
		struct legality *pricing =
			&pricings[family->terrain - families->terrains];

		pricing->search = plain->search;
		pricing->space = plain->space;
		pricing->cache = plain->cache;
		pricing->prices = true;
		ok = estimate_family(family, pricing, &families->arena, error);
		find_halves(families, family);
		progress_tick(&progress);
		progress_show(&progress);
	}
	progress_clear(&progress);
	for (size_t i = 0; i < SPACES_MAX; i++)
		legality_release(&pricings[i]);
	for (size_t i = 0; i < families->list.count; i++) {
		struct family **halves = families->list.items[i]->halves;

		for (size_t side = 0; side < 2; side++)
			if (halves[side] &&
			    halves[side]->served < families_for_a_half)
				halves[side] = NULL;
	}
	if (ok && families->list.count)
		qsort(families->list.items, families->list.count,
		      sizeof(struct family *), most_promising_first);
	return ok;
}

static void release_fleets(struct family *family)
{
	for (size_t i = 0; i < family->fleets.count; i++) {
		free(family->fleets.items[i]->trials.items);
		free(family->fleets.items[i]);
	}
	free(family->fleets.items);
	family->fleets = (struct fleets){ 0 };
}

void families_forget_fleets(struct families *families)
{
	for (size_t i = 0; i < families->list.count; i++)
		release_fleets(families->list.items[i]);
	for (size_t i = 0; i < families->halves.count; i++)
		release_fleets(families->halves.items[i]);
}

void families_release(struct families *families)
{
	families_forget_fleets(families);
	for (size_t i = 0; i < SPACES_MAX; i++) {
		free(families->terrains[i].knobs.items);
		for (size_t role = 0; role < ROLES; role++)
			free(families->terrains[i].counts[role].items);
	}
	free(families->list.items);
	free(families->halves.items);
	hash_release(&families->table);
	arena_release(&families->arena);
}
