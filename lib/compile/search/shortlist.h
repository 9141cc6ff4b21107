/*
 * This module keeps the most promising candidates of a screened search, in
 * bounded memory. A candidate is one concrete deployment with its load, and a
 * screened search is one with optimizer.algorithm set to screened. Each legal
 * (deployable) candidate is offered to the shortlist and estimated in closed
 * form, and up to optimizer.max_trials are chosen for simulation.
 *
 * An estimate can be wrong, most of all near a limit of the SLA. So the
 * shortlist keeps several rankings, called views, and takes from each in turn.
 * The views hold the SLA tighter or looser, and one estimates as a capacity
 * planner does, by matching the roles' rates. If the search seeks a Pareto
 * front, each view instead ranks the candidates whose speed for one user, in
 * tokens a second, lies in one band.
 */
#ifndef COMPILE_SEARCH_SHORTLIST_H
#define COMPILE_SEARCH_SHORTLIST_H

#include "compile/search/legality.h"

enum {
	VIEWS_MAX = 96
};

/* Within a view, candidates are ordered by tier first. */
enum tier {
	/*
	 * Its estimate is within the limits of the search, as tightly or
	 * loosely as this view holds them.
	 */
	TIER_QUALIFIES,

	/*
	 * It qualifies, but the search also has it with a lower max_sequences
	 * (the limit on running requests) that is never reached either, so the
	 * two would run alike.
	 */
	TIER_REDUNDANT,

	TIER_MISSES, /* it is further over a limit than the view allows */
};

/* A pick is a candidate with its grade in one view. */
struct pick {
	size_t space;	 /* an index into the search file's spaces */
	int64_t ordinal; /* how many candidates were offered before it */
	struct candidate candidate;
	enum tier tier;
	double score; /* on the search's target; higher is better */

	/*
	 * The highest ratio of an estimated latency to its limit in the SLA, or
	 * the fourth power of the required request rate over the estimated one
	 * if that is higher. Above 1, a limit is missed.
	 */
	double miss;

	/*
	 * The pick's place in the order in which shortlist_finish() takes from
	 * the views, lowest first. That function sets it.
	 */
	int64_t turn;
};

struct picks {
	struct pick *items;
	size_t count, capacity;
};

/* Set search, which is borrowed, and leave the other members zero. */
struct shortlist {
	const struct search_file *search;
	int64_t offers; /* so far */
	struct view {
		struct picks picks;

		/*
		 * The first max_trials picks are sorted, so an offer that is
		 * worse than the last of them can be dropped at once.
		 */
		bool is_full;
	} views[VIEWS_MAX];
};

/*
 * Estimates a candidate of shortlist->search->spaces[space], and keeps a copy
 * in each view where it is among the best. The candidate must be legal, and
 * role_plan, which describes its workers and its load, must come from
 * legality_role_plan() on a struct legality whose prices member is true.
 */
void shortlist_offer(struct shortlist *shortlist, size_t space,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate);

/*
 * Returns up to max_trials distinct picks, taken from the views in turn, and
 * sorted in the order in which they were offered. The caller calls free() on
 * the result's items. This frees the views, so the shortlist cannot be used
 * again.
 */
struct picks shortlist_finish(struct shortlist *shortlist);

#endif
