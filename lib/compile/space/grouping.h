/*
 * A grouping lets a walk (walk.h) visit few candidates and still account for
 * all. Most settings of a scope, such as a scheduler's limits, decide neither
 * which fleets are legal nor which family (search/family.h) they belong to.
 * Points that differ only in those form a group, and one of them stands for the
 * rest. A walk over the combinations of groups is hundreds of times shorter.
 * legality.h defines scopes, points, variants and role plans.
 */
#ifndef COMPILE_SPACE_GROUPING_H
#define COMPILE_SPACE_GROUPING_H

#include "compile/space/legality.h"

/* What the user of a grouping says of one point. */
struct kinship {
	/*
	 * A point of the same scope, which names this one's family. Only points
	 * with the same kin can be in one group.
	 */
	int64_t kin;

	/*
	 * How far the point is from the usual settings. The first of a group's
	 * least odd points stands for it.
	 */
	int64_t oddness;
};

struct grouper {
	/*
	 * Is called for each point of each scope of search->spaces[space]. If
	 * it is NULL, each point is a group of its own.
	 */
	struct kinship (*kinship_of)(void *context, size_t space, size_t scope,
				     int64_t point,
				     const struct variant *variant);
	void *context;
};

struct point_group {
	int64_t point; /* that stands for the group */
	int64_t count; /* of its points */
};

/* The groups of one scope, in the order of their first points. */
struct point_groups {
	struct point_group *items;
	size_t count, capacity;
};

/* The groups of one space. A zeroed one is empty. */
struct grouping {
	/* For each point of SCOPE_ALL in turn, those of each other scope. */
	VECTOR(struct point_groups) scopes;
};

/* A place among the combinations of groups. Zeroed, it precedes them all. */
struct group_cursor {
	struct candidate candidate; /* it has no counts of replicas */
	int64_t count;		    /* of the role plans that it stands for */

	size_t places[SCOPES]; /* private: which group each scope is at */
};

/*
 * Groups the points of the legality's space, for which it reads every variant.
 * The grouping must be empty, and needs a release even if this fails, which it
 * does only for a fault of the search file.
 */
bool grouping_make(struct grouping *grouping, struct legality *legality,
		   struct grouper grouper, struct error *error);

/* Frees the groups, and leaves the grouping empty. */
void grouping_release(struct grouping *grouping);

/* Returns how many combinations of groups there are. */
double grouping_size(const struct grouping *grouping);

/* Moves a cursor to the next combination. Returns false after the last. */
bool grouping_next(const struct grouping *grouping,
		   struct group_cursor *cursor);

#endif
