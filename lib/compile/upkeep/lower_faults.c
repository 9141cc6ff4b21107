#include "compile/upkeep/lower_faults.h"

#include <stdlib.h>

/* The workers of each role that one of the YAML's faults takes down. */
struct loss {
	const struct fault_config *fault;
	struct index_run workers[ROLES];
};

static bool refuse_index(const char *key, const char *owner, int64_t count,
			 struct error *error)
{
	error_key(error, key,
		  "there is no such %s: the %s%s %lld, numbered from 0", key,
		  owner ? owner : "fleet", owner ? " workers have" : " has",
		  (long long)count);
	return error_hint(error, "give at most %lld", (long long)count - 1);
}

static bool find_node(struct loss *loss, const struct fleet_shape *fleet,
		      struct error *error)
{
	const struct fault_config *fault = loss->fault;
	bool of_role = fault->role != UNSET;
	struct index_run nodes = nodes_of_role(
		fleet, of_role ? (enum role_kind)fault->role : ROLES);

	if (fault->node >= nodes.count)
		return refuse_index("node",
				    of_role ? role_names[fault->role] : NULL,
				    nodes.count, error);
	for (enum role_kind role = 0; role < ROLES; role++)
		loss->workers[role] =
			node_workers(fleet, nodes.first + fault->node, role);
	return true;
}

static bool find_workers(struct loss *loss, const struct fleet_shape *fleet,
			 struct error *error)
{
	const struct fault_config *fault = loss->fault;
	int role = fault->role;

	if (role == UNSET)
		role = fleet->roles[ROLE_DECODE].replicas ? ROLE_DECODE
							  : ROLE_AGGREGATED;
	if (!fleet->roles[role].replicas) {
		error_key(error, "role", "the deployment has no %s workers",
			  role_names[role]);
		return error_hint(
			error,
			"name a role under engine.workers, or remove it");
	}
	if (fault->node != UNSET)
		return find_node(loss, fleet, error);
	if (fault->replica >= fleet->roles[role].most_replicas)
		return refuse_index("replica", role_names[role],
				    fleet->roles[role].most_replicas, error);
	loss->workers[role] =
		(struct index_run){ .first = max64(0, fault->replica),
				    .count = 1 };
	return true;
}

static bool check_encoders(const struct loss *loss,
			   const struct encoder_config *pool,
			   struct error *error)
{
	if (!loss->workers[ROLE_ENCODER].count || pool->mode == ENCODER_NATIVE)
		return true;
	error_set(error, "loses an encoder server, and analytical ones are not "
			 "simulated");
	return error_hint(error, "set engine.workers.encoder.mode to native");
}

/* Faults at the same time stay in the order of the file. */
static int earlier_loss(const void *left, const void *right)
{
	const struct fault_config *a = ((const struct loss *)left)->fault;
	const struct fault_config *b = ((const struct loss *)right)->fault;

	if (a->at_seconds != b->at_seconds)
		return a->at_seconds < b->at_seconds ? -1 : 1;
	return (a > b) - (a < b);
}

static void add_faults(struct faults *faults, const struct loss *loss)
{
	for (enum role_kind role = 0; role < ROLES; role++)
		for (int64_t i = 0; i < loss->workers[role].count; i++)
			faults->items[faults->count++] = (struct fault_spec){
				.at_seconds = loss->fault->at_seconds,
				.role = (int)role,
				.replica = loss->workers[role].first + i,
				.detect_seconds = loss->fault->detect_seconds,
				.restart_seconds = loss->fault->restart_seconds,
			};
}

bool lower_faults(struct faults *faults, const struct config *config,
		  const struct fleet_shape *fleet, struct arena *arena,
		  struct error *error)
{
	const struct encoder_config *pool = config->engine.workers.encoder;
	size_t count = config->faults.count;

	*faults = (struct faults){ 0 };
	if (!count)
		return true;

	struct loss *losses = arena_alloc(arena, count * sizeof(*losses));
	int64_t workers = 0;

	for (size_t i = 0; i < count; i++) {
		losses[i].fault = &config->faults.items[i];
		if (!find_workers(&losses[i], fleet, error) ||
		    !check_encoders(&losses[i], pool, error)) {
			error_under_index(error, i);
			return error_under(error, "faults");
		}
		for (enum role_kind role = 0; role < ROLES; role++)
			workers += losses[i].workers[role].count;
	}
	if (workers > FAULTS_MAX) {
		error_limit(error, "lose over %d workers in all", FAULTS_MAX);
		error_hint(error, "list fewer");
		return error_under(error, "faults");
	}
	qsort(losses, count, sizeof(*losses), earlier_loss);
	faults->items =
		arena_alloc(arena, (size_t)workers * sizeof(*faults->items));
	for (size_t i = 0; i < count; i++)
		add_faults(faults, &losses[i]);
	return true;
}
