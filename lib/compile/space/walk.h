/*
 * A walk goes through the candidates of a search, passes each legal one to a
 * visitor, and counts the others by the reason to skip them. A candidate is one
 * concrete deployment with its load, and it is legal if it can be deployed and
 * is within the limits on GPUs. A space is all the candidates that have the
 * same roles, such as prefill and decode workers.
 */
#ifndef COMPILE_SPACE_WALK_H
#define COMPILE_SPACE_WALK_H

#include <stdio.h>

#include "compile/space/grouping.h"

struct visitor {
	/*
	 * Is called for a legal candidate of search->spaces[space], which
	 * stands for `count` of them. It must not use the walk's legalities. To
	 * end the walk it returns false, with the walk's error set unless the
	 * end is no failure.
	 */
	bool (*visit)(void *context, size_t space,
		      const struct role_plan *role_plan,
		      const struct candidate *candidate, int64_t count);
	void *context;
};

/* Call walk_start() first, and walk_finish() last. */
struct walk {
	const struct search_file *search;
	struct error *error;
	FILE *explain; /* gets a line for each skipped candidate; may be NULL */
	struct legality legalities[SPACES_MAX]; /* one for each space */
	int64_t legal;				/* candidates so far */

	/* The remaining members are private. */
	struct visitor visitor;
	struct grouping groupings[SPACES_MAX];
	bool is_grouped; /* walk_groups() is running */
	int64_t weight;	 /* plans that the current one stands for */
	struct candidate first_legal; /* of the current role plan */
	int64_t plan_legal;	      /* how many it stands for are legal */
	int64_t skipped[SKIPS];
	struct buffer examples[SKIPS]; /* the first one skipped for each */
};

/* Initialises the walk, which borrows all the other arguments. */
void walk_start(struct walk *walk, const struct search_file *search,
		struct compile_cache *cache, FILE *explain,
		struct error *error);

/*
 * Reads the first values of every domain, so that a fault of the file shows
 * before anything is written. Returns false for such a fault.
 */
bool walk_preview(struct walk *walk);

/*
 * Groups the points of every space (grouping.h), and sets *is_short to whether
 * walk_groups() would take no more than seconds. A walk that explains keeps
 * each point apart, if it is short that way too. Returns false for a fault of
 * the file.
 */
bool walk_make_groups(struct walk *walk, struct grouper grouper,
		      bool *is_short);

/*
 * Accounts for every candidate, as walk_all() does, but of the legal ones that
 * differ only in their counts of replicas, or within groups, it visits just
 * one. The walk must have been found short.
 */
bool walk_groups(struct walk *walk, struct visitor visitor);

/*
 * Visits every legal candidate, in an order that the file alone decides.
 * Returns false if the visitor does, for a fault of the file, or if there are
 * too many candidates to count.
 */
bool walk_all(struct walk *walk, struct visitor visitor);

/*
 * Visits up to `wanted` legal candidates, drawn by the optimizer's seed without
 * repeats, from each space in turn. Remarks for the user are appended to notes.
 * Returns false if the visitor does, or for a fault of the file.
 */
bool walk_randomly(struct walk *walk, struct visitor visitor, int64_t wanted,
		   json_t *notes);

/*
 * Appends to `skipped`, a JSON array, one "skipped" record for each reason that
 * made candidates illegal, with their count and an example, in the order of
 * enum skip. Then frees the walk's memory.
 */
void walk_finish(struct walk *walk, json_t *skipped);

#endif
