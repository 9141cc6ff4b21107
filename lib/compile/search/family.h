/*
 * This module groups the candidates of a search, so that what one replay shows
 * can rule out many others.
 *
 * A family is all the candidates with the same hardware, backend, layouts and
 * load. They differ in size, which is how many replicas (workers) each role
 * has, and in the positions of their knobs (knobs.h), such as scheduler limits.
 * A fleet is a family at one size.
 *
 * A family with separate prefill and decode workers may have two halves. A half
 * is a family in which one of those roles is ideal (ideal.h), and so it is
 * shared by all the families that have its other role. Its fleets are never
 * offered to the user; they only show what that role can do at best.
 */
#ifndef COMPILE_SEARCH_FAMILY_H
#define COMPILE_SEARCH_FAMILY_H

#include "compile/lab/trial.h"
#include "compile/search/knobs.h"
#include "compile/search/promise.h"
#include "compile/space/walk.h"
#include "io/progress.h"

struct size {
	int64_t replicas[ROLES]; /* as in a struct candidate */
	struct fleet_bill bill;

	/* An autoscaler only starts at this size, so the bill is no price. */
	bool elastic;
};

struct sizes {
	struct size *items;
	size_t count, capacity;
};

/* How thoroughly a fleet's knobs have been tried; tuning.h describes each. */
enum depth {
	DEPTH_NONE,
	DEPTH_GLANCE,
	DEPTH_SURVEY,
	DEPTH_POLISH,
	DEPTH_SETTLE,
};

struct fleet {
	struct family *family;
	struct size size;
	struct trials trials; /* in the order in which they were run */

	/* Tuning keeps the remaining members. */
	enum depth depth;	 /* that has been reached */
	enum depth wanted;	 /* it is being tuned while this is deeper */
	bool until_it_qualifies; /* tuning ends then, whatever the depth */
	size_t next_knob;
	const struct trial *pass_start; /* the best when next_knob was 0 */
};

struct fleets {
	struct fleet **items;
	size_t count, capacity;
};

/*
 * What the families of one space have in common. A space (space.h) is all the
 * candidates that have the same roles, and its legality says which can run.
 */
struct terrain {
	struct legality *legality;
	struct knobs knobs;

	/*
	 * The counts of replicas to try for each role, rising. A role that is
	 * absent, or whose count is not searched, has only 0.
	 */
	VECTOR(int64_t) counts[ROLES];
};

struct family {
	const struct terrain *terrain;
	enum role_kind ideal;	  /* a half's ideal role; otherwise ROLES */
	struct family *halves[2]; /* each is NULL if it has none */

	/* A candidate with legal knobs, as near to the usual as possible. */
	struct candidate usual;

	/* Its roles and load at those knobs, without their replica models. */
	struct role_plan plan;

	/* The size that the estimate likes best, and its opinion of that. */
	struct size seed;
	struct promise promise;

	/* Its candidate with every knob at position 0, which identifies it. */
	struct candidate key;

	int64_t legal;	      /* its candidates, of all sizes and knobs */
	struct fleets fleets; /* those with trials, oldest first */

	/* These members are private. */
	struct hash_node node;
	size_t ordinal;
	int64_t oddness; /* of `usual` */
	int64_t served;	 /* the families that share a half */
};

/* All zeros is an empty set. */
struct families {
	/*
	 * It has no halves. families_arrange() puts the most promising first.
	 */
	VECTOR(struct family *) list;

	bool is_sample;	   /* the search was too large to cover whole */
	bool has_capacity; /* some family has a capacity load */

	/* The remaining members are private. */
	struct terrain terrains[SPACES_MAX];
	VECTOR(struct family *) halves;
	struct hash_table table;
	struct arena arena;
};

/*
 * Finds the families of a walk's search, and ticks the progress as it goes. The
 * walk's legalities are borrowed from here on. If the search is too large to
 * cover whole, it finds only those of a random sample, and remarks on that are
 * appended to notes, which may be NULL. Fails only for a fault of the search
 * file.
 */
bool families_find(struct families *families, struct walk *walk,
		   struct progress *progress, json_t *notes);

/*
 * Call this once, after families_find(). It estimates the families in
 * closed form, sorts them by that, and finds their halves. Fails only for a
 * fault of the search file.
 */
bool families_arrange(struct families *families, struct error *error);

/* Frees the fleets of every family and half, so that they can be searched anew.
 */
void families_forget_fleets(struct families *families);

void families_release(struct families *families);

/*
 * Returns the sizes of a family that are within the limits on GPUs. Above a few
 * dozen replicas they are spaced some per cent apart. The caller frees them.
 */
struct sizes family_sizes(const struct family *family);

/*
 * Returns the sizes within those limits that are at most one count away from
 * this one in each role, itself included. The caller frees them.
 */
struct sizes family_neighbours(const struct family *family,
			       const struct size *size);

/* Returns the fleet of that size, or NULL. An ideal role's count is ignored. */
struct fleet *family_fleet_if_any(const struct family *family,
				  const struct size *size);

/* Returns the fleet of that size, which is made if it is new. */
struct fleet *family_fleet(struct family *family, const struct size *size);

/* Returns whether each role, an ideal one aside, is as large in a as in b. */
bool family_covers(const struct family *family, const struct size *a,
		   const struct size *b);

#endif
