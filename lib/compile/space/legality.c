#include "compile/space/legality.h"

#include "compile/space/drafts.h"
#include "compile/space/examine.h"

/* The table of variants is emptied when it outgrows this, to bound memory. */
enum {
	VARIANTS_KEPT = 100000
};

const char *const skip_names[SKIPS] = {
	[SKIP_OVER_BUDGET] = "over_gpu_budget",
	[SKIP_UNDER_MINIMUM] = "under_min_gpus",
	[SKIP_SETTINGS] = "conflicting_settings",
	[SKIP_LAYOUT] = "illegal_layout",
	[SKIP_MEMORY] = "does_not_fit",
	[SKIP_STARTUP] = "does_not_start",
	[SKIP_REQUEST] = "request_too_long",
};

void legality_release(struct legality *legality)
{
	hash_release(&legality->variants);
	arena_release(&legality->arena);
	arena_release(&legality->scratch);
}

json_t *legality_config(const struct space *space,
			const struct candidate *candidate)
{
	json_t *config = space_config(space, candidate);
	json_t *engine = json_at(config, "engine");
	const json_t *versions = json_at(engine, "backend_version");
	json_t *version = json_at(versions, json_text_at(engine, "backend"));

	/* A search may give a version for each backend. */
	if (json_is_object(versions))
		json_put(engine, "backend_version",
			 version ? json_incref(version) : json_null());
	drafts_restate(space, engine);
	return config;
}

/* Returns a candidate's variant for a scope, examining it if it is new. */
static const struct variant *find_variant(struct legality *legality,
					  const struct candidate *candidate,
					  int64_t scope, struct error *error)
{
	int64_t point = candidate->points[scope];
	int64_t shared_point = candidate->points[SCOPE_ALL];
	uint64_t hash = hash_pair((uint64_t)shared_point,
				  (uint64_t)point * SCOPES + (uint64_t)scope);
	struct variant *variant;

	for (struct hash_node *node = hash_first(&legality->variants, hash);
	     node; node = hash_next(node)) {
		variant = CONTAINER_OF(node, struct variant, node);
		if (variant->scope == scope && variant->point == point &&
		    variant->shared_point == shared_point)
			return variant;
	}
	variant = arena_alloc(&legality->arena, sizeof(*variant));
	*variant = (struct variant){ .scope = scope,
				     .point = point,
				     .shared_point = shared_point };
	hash_insert(&legality->variants, &variant->node, hash);
	return examine_variant(legality, variant, error) ? variant : NULL;
}

bool legality_role_plan(struct legality *legality,
			const struct candidate *candidate,
			struct role_plan *role_plan, struct error *error)
{
	if (legality->variants.count > VARIANTS_KEPT) {
		hash_release(&legality->variants);
		arena_reset(&legality->arena);
	}
	*role_plan = (struct role_plan){ 0 };
	for (int64_t scope = SCOPE_ALL; scope--;) {
		if (scope != SCOPE_LOAD && !legality->space->has_role[scope])
			continue;
		role_plan->variants[scope] =
			find_variant(legality, candidate, scope, error);
		if (!role_plan->variants[scope])
			return false;
	}
	return true;
}

static int64_t replicas_of(const struct role_plan *role_plan,
			   const struct candidate *candidate, size_t role)
{
	if (candidate->replicas[role])
		return candidate->replicas[role];
	return role_plan->variants[role]->replicas;
}

bool legality_is_repeat(const struct space *space,
			const struct role_plan *role_plan,
			const struct candidate *candidate)
{
	/* A pool of 0 encoders is covered by the space without a pool. */
	if (space->replicas[ROLE_ENCODER].count &&
	    !candidate->replicas[ROLE_ENCODER])
		return true;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (role_plan->variants[role] &&
		    role_plan->variants[role]->repeats)
			return true;
	if (!space->tries_routers ||
	    role_plan->variants[SCOPE_LOAD]->router == ROUTER_ROUND_ROBIN)
		return false;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (role_plan->variants[role] &&
		    replicas_of(role_plan, candidate, role) > 1)
			return false;
	return true;
}

static bool tiers_agree(const struct variant *prefill,
			const struct variant *decode)
{
	if (!prefill || !prefill->shared_offload || !decode->shared_offload)
		return true;
	return offload_specs_agree(prefill->shared_offload, prefill->block_size,
				   decode->shared_offload, decode->block_size,
				   &(struct error){ 0 });
}

const struct variant *legality_fault(const struct role_plan *role_plan)
{
	static const struct variant unlike_tiers = {
		.skip = SKIP_SETTINGS,
		.why = "prefill and decode workers share a tier of KV, but "
		       "differ in its keys or in their layout",
	};

	for (size_t scope = 0; scope < SCOPE_ALL; scope++)
		if (role_plan->variants[scope] &&
		    role_plan->variants[scope]->skip)
			return role_plan->variants[scope];
	if (!tiers_agree(role_plan->variants[ROLE_PREFILL],
			 role_plan->variants[ROLE_DECODE]))
		return &unlike_tiers;
	return NULL;
}

/* The cache holds each name of hardware once, so its address identifies it. */
bool legality_treats_alike(const struct variant *a, const struct variant *b)
{
	return a->skip == b->skip && a->repeats == b->repeats &&
	       a->replicas == b->replicas && a->worker.gpus == b->worker.gpus &&
	       a->worker.hardware == b->worker.hardware && !a->shared_offload &&
	       !b->shared_offload &&
	       (a->router == ROUTER_ROUND_ROBIN) ==
		       (b->router == ROUTER_ROUND_ROBIN);
}

struct fleet_bill legality_bill(const struct legality *legality,
				const struct role_plan *role_plan,
				const struct candidate *candidate)
{
	struct fleet_share shares[ROLES];
	size_t count = 0;

	for (size_t role = 0; role < ROLES; role++) {
		if (!role_plan->variants[role])
			continue;
		shares[count] = role_plan->variants[role]->worker;
		shares[count++].gpus *= replicas_of(role_plan, candidate, role);
	}
	return fleet_bill(shares, count,
			  legality->search->goal.constraints.whole_nodes);
}

enum skip legality_check(const struct legality *legality,
			 const struct role_plan *role_plan,
			 const struct candidate *candidate, const char **why)
{
	const struct constraints *limits = &legality->search->goal.constraints;
	const struct variant *fault = legality_fault(role_plan);
	int64_t gpus = 0;

	for (size_t role = 0; role < ROLES; role++)
		if (role_plan->variants[role])
			gpus += replicas_of(role_plan, candidate, role) *
				role_plan->variants[role]->worker.gpus;
	if (gpus > limits->max_candidate_gpus) {
		*why = "it has more GPUs than max_candidate_gpus";
		return SKIP_OVER_BUDGET;
	}
	if (limits->whole_nodes && !fault)
		gpus = legality_bill(legality, role_plan, candidate).gpus;
	if (gpus > limits->max_candidate_gpus) {
		*why = "whole_nodes rounds it up beyond max_candidate_gpus; "
		       "raise that to a whole number of nodes";
		return SKIP_OVER_BUDGET;
	}
	if (gpus < limits->min_candidate_gpus) {
		*why = "it has fewer GPUs than min_candidate_gpus";
		return SKIP_UNDER_MINIMUM;
	}
	if (!fault)
		return SKIP_NONE;
	*why = fault->why;
	return fault->skip;
}

struct proposal legality_proposal(const struct role_plan *role_plan,
				  const struct candidate *candidate)
{
	const struct variant *load = role_plan->variants[SCOPE_LOAD];
	struct proposal proposal = { .load = load->load,
				     .think_ms = load->think_ms,
				     .sla = load->sla };

	for (size_t role = 0; role < ROLES; role++) {
		if (role_plan->variants[role]) {
			proposal.replica_models[role] =
				role_plan->variants[role]->replica;
			proposal.replicas[role] =
				(double)replicas_of(role_plan, candidate, role);
		}
	}
	return proposal;
}
