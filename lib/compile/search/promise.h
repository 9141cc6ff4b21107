/*
 * A promise is what the closed-form estimate expects of a candidate, which is
 * one deployment that a search may try. The estimate knows only the mean
 * request, and can be far out. So a search uses promises to decide what to
 * replay first, and never to rule anything out.
 */
#ifndef COMPILE_SEARCH_PROMISE_H
#define COMPILE_SEARCH_PROMISE_H

#include "compile/space/legality.h"

struct promise {
	double miss;  /* the worst ratio to a limit; 1 if it misses none */
	double score; /* on the search's target; higher is better */
};

/*
 * Estimates a candidate with that bill. Its role plan must come from a legality
 * whose prices member is true.
 */
struct promise promise_of(const struct goal *goal,
			  const struct role_plan *role_plan,
			  const struct candidate *candidate,
			  struct fleet_bill bill);

/* Returns below 0 if a is the more promising, above 0 if b is, or else 0. */
int promise_compare(struct promise a, struct promise b);

#endif
