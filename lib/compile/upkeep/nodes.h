/*
 * This module says which workers of a fleet share a node: one machine, with the
 * GPU's gpus_per_node. A worker is one replica of a role.
 *
 * Workers fill the nodes of their type of GPU without gaps, as fleet_bill()
 * bills them, in the order of enum role_kind. So a worker may span nodes. Nodes
 * are numbered from 0, type after type. Workers that an autoscaler adds to the
 * fleet's last role follow on; those that it adds to others are on no node.
 */
#ifndef COMPILE_UPKEEP_NODES_H
#define COMPILE_UPKEEP_NODES_H

#include <stdint.h>

#include "record/upkeep/role_kind.h"

/* The size of one role. It is all zeros for a role that the fleet lacks. */
struct role_shape {
	const char *hardware; /* the type of GPU, by name */
	int64_t gpus_per_node;
	int64_t replicas;      /* at the start */
	int64_t most_replicas; /* that an autoscaler may give it */

	/* These describe one worker. */
	int64_t gpus;
	int64_t schedulers;   /* its ranks times its pipeline stages */
	double weights_bytes; /* on all its GPUs */
};

struct fleet_shape {
	struct role_shape roles[ROLES]; /* by enum role_kind */
};

/* A run of workers or of nodes, by their numbers. */
struct index_run {
	int64_t first, count;
};

/* Returns the nodes that the fleet has at the start of its run. */
int64_t nodes_at_start(const struct fleet_shape *fleet);

/* Returns the nodes that can hold a role's workers, or any role's for ROLES. */
struct index_run nodes_of_role(const struct fleet_shape *fleet,
			       enum role_kind role);

/* Returns a role's workers that have a GPU on the node. There may be none. */
struct index_run node_workers(const struct fleet_shape *fleet, int64_t node,
			      enum role_kind role);

#endif
