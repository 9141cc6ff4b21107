/*
 * The most promising candidates, in bounded memory. An estimate can be off,
 * most of all near a limit, so several views each keep their own best: with the
 * SLA tighter or looser, by rate matching, or for a Pareto front, by speed for
 * each user.
 */
#ifndef COMPILE_SEARCH_SHORTLIST_H
#define COMPILE_SEARCH_SHORTLIST_H

#include "compile/search/legality.h"

enum {
	VIEWS_MAX = 96
};

struct pick {
	size_t space;
	int64_t ordinal; /* in the order of the offers */
	struct candidate candidate;
	int tier; /* 0 qualifies, 1 is another one's twin, 2 misses */
	double score, miss;
	int64_t turn; /* in which it is taken, once all are offered */
};

struct picks {
	struct pick *items;
	size_t count, capacity;
};

/* Start with the first member. */
struct shortlist {
	const struct search_file *search;
	int64_t offers;
	struct view {
		struct picks picks;
		bool is_full; /* the last of its best is at max_trials - 1 */
	} views[VIEWS_MAX];
};

/* The candidate must be legal, and its blueprint priced. It is copied. */
void shortlist_offer(struct shortlist *shortlist, size_t space,
		     const struct role_plan *role_plan,
		     const struct candidate *candidate);

/*
 * Takes from the views in turn, and gives up to max_trials in the order of
 * their offers. Frees the rest.
 */
struct picks shortlist_finish(struct shortlist *shortlist);

#endif
