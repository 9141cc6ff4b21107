/*
 * This module keeps the most promising candidates of a screened search, in
 * bounded memory. Each legal candidate is offered to it and estimated in closed
 * form, and up to optimizer.max_trials are chosen for simulation.
 *
 * An estimate can be wrong, most of all near a limit of the SLA. So the
 * shortlist keeps several rankings, called views, and takes from each in turn.
 * The views hold the SLA tighter or looser, and one estimates as a capacity
 * planner does, by matching the roles' rates. For a Pareto front, each view is
 * instead a band of tokens a second for each user.
 */
#ifndef COMPILE_SEARCH_SHORTLIST_H
#define COMPILE_SEARCH_SHORTLIST_H

#include "compile/search/legality.h"

enum {
	VIEWS_MAX = 96
};

/* Within a view, candidates are ordered by tier first. */
enum tier {
	TIER_QUALIFIES,

	/*
	 * It qualifies, but the search also has it with a lower max_sequences
	 * that is never reached either, so the two would run alike.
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
	double miss;  /* the worst ratio to a limit; above 1 is over it */
	int64_t turn; /* shortlist_finish() takes the lowest turns */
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
 * Estimates a candidate of the space with that index, and keeps a copy in each
 * view where it is among the best. The candidate must be legal, and its role
 * plan must come from a legality that prices.
 */
void shortlist_offer(struct shortlist *shortlist, size_t space,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate);

/*
 * Returns up to max_trials distinct picks, taken from the views in turn, and
 * sorted in the order in which they were offered. The caller frees their items.
 * This frees the views, so the shortlist cannot be used again.
 */
struct picks shortlist_finish(struct shortlist *shortlist);

#endif
