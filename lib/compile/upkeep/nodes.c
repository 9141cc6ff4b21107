#include "compile/upkeep/nodes.h"

#include <stdbool.h>
#include <string.h>

#include "base/number.h"

static bool share_nodes(const struct role_shape *a, const struct role_shape *b)
{
	return a->replicas && b->replicas &&
	       strcmp(a->hardware, b->hardware) == 0;
}

/* Returns the GPUs that the roles before `end` have of a role's type. */
static int64_t gpus_before(const struct fleet_shape *fleet, enum role_kind role,
			   enum role_kind end)
{
	int64_t gpus = 0;

	for (enum role_kind other = 0; other < end; other++)
		if (share_nodes(&fleet->roles[other], &fleet->roles[role]))
			gpus += fleet->roles[other].replicas *
				fleet->roles[other].gpus;
	return gpus;
}

/* Returns the nodes of the types that come before a role's; for ROLES, all. */
static int64_t nodes_before(const struct fleet_shape *fleet,
			    enum role_kind role)
{
	int64_t nodes = 0;

	for (enum role_kind other = 0; other < role; other++) {
		const struct role_shape *shape = &fleet->roles[other];

		if (role != ROLES && share_nodes(shape, &fleet->roles[role]))
			break;
		if (shape->replicas && !gpus_before(fleet, other, other))
			nodes += divide_up(gpus_before(fleet, other, ROLES),
					   shape->gpus_per_node);
	}
	return nodes;
}

/* Returns how many of a role's workers have a place on a node. */
static int64_t placed_workers(const struct fleet_shape *fleet,
			      enum role_kind role)
{
	for (enum role_kind later = role + 1; later < ROLES; later++)
		if (fleet->roles[later].replicas)
			return fleet->roles[role].replicas;
	return fleet->roles[role].most_replicas;
}

/* Returns where a role starts, in GPUs, if all nodes were of its own size. */
static int64_t first_gpu(const struct fleet_shape *fleet, enum role_kind role)
{
	return nodes_before(fleet, role) * fleet->roles[role].gpus_per_node +
	       gpus_before(fleet, role, role);
}

int64_t nodes_at_start(const struct fleet_shape *fleet)
{
	return nodes_before(fleet, ROLES);
}

struct index_run nodes_of_role(const struct fleet_shape *fleet,
			       enum role_kind role)
{
	struct index_run nodes = { 0 };

	if (role == ROLES) {
		for (role = 0; role < ROLES; role++) {
			struct index_run own = nodes_of_role(fleet, role);

			nodes.count = max64(nodes.count, own.first + own.count);
		}
	} else if (fleet->roles[role].replicas) {
		const struct role_shape *shape = &fleet->roles[role];
		int64_t start = first_gpu(fleet, role);
		int64_t end = start + placed_workers(fleet, role) * shape->gpus;

		nodes.first = start / shape->gpus_per_node;
		nodes.count =
			divide_up(end, shape->gpus_per_node) - nodes.first;
	}
	return nodes;
}

struct index_run node_workers(const struct fleet_shape *fleet, int64_t node,
			      enum role_kind role)
{
	const struct role_shape *shape = &fleet->roles[role];
	struct index_run nodes = nodes_of_role(fleet, role);

	if (node < nodes.first || node >= nodes.first + nodes.count)
		return (struct index_run){ 0 };

	/* The node's first GPU, counted from the role's first. */
	int64_t start = node * shape->gpus_per_node - first_gpu(fleet, role);
	int64_t first = max64(0, start) / shape->gpus;
	int64_t end =
		min64(placed_workers(fleet, role),
		      divide_up(start + shape->gpus_per_node, shape->gpus));

	return (struct index_run){ .first = first, .count = end - first };
}
