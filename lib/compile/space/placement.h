/*
 * This module decides where a search's faults fall in each of its candidates.
 * The candidates differ in their nodes, roles and replicas, so what a fault
 * names stands for any one of its kind. A placement is one choice of them, and
 * a loss is the workers that then go down. See docs/reference/ranking.md.
 */
#ifndef COMPILE_SPACE_PLACEMENT_H
#define COMPILE_SPACE_PLACEMENT_H

#include "compile/upkeep/nodes.h"
#include "io/json.h"

/* All zeros leaves the faults as they are. */
struct placement {
	int64_t nodes, replicas[ROLES]; /* that the fleet has */

	/*
	 * Each node that a fault names moves on by so many. So does the role of
	 * a fault on a worker, unless it names one that the fleet has.
	 */
	int64_t turn;

	/* Above 0, the faults meet another draw of generated Poisson traffic.
	 */
	int64_t draw;
};

struct placements {
	struct placement *items;
	size_t count, capacity;
};

/* All zeros is no loss. */
struct loss {
	struct fleet_shape shape;
	int64_t workers[ROLES]; /* that go down */
	bool by_node;
};

/*
 * Returns the placements to try for the list of faults in a configuration: one
 * for each distinct loss, the gravest first, and then others up to eight in
 * all. There is at least one. The caller frees the items.
 */
struct placements placements_of(const struct fleet_shape *shape,
				const json_t *faults);

/*
 * Rewrites a configuration's faults to name only what its fleet has, and its
 * seeds for another draw. What is malformed stays, to be refused when the
 * configuration is read.
 */
void placement_apply(const struct placement *placement, json_t *config);

/* Returns the workers that a list of faults takes down under a placement. */
struct loss loss_of(const struct fleet_shape *shape,
		    const struct placement *placement, const json_t *faults);

/* Returns whether some role loses all its workers. */
bool loss_is_total(const struct loss *loss);

/*
 * Returns whether a fleet of the same workers, in these smaller counts, is open
 * to as grave a loss. A count of 0 stands for the loss's own. It is true of any
 * loss but that of a node.
 */
bool loss_may_recur(const struct loss *loss, const int64_t replicas[ROLES]);

#endif
