/*
 * The bar is the best that a search has found so far, and so what any other
 * candidate must beat. For most targets it is one score. For a Pareto search it
 * is a front: the best score at each speed for one user. This module also puts
 * trials (candidates that were replayed) in the order of aisim-score's ranking.
 */
#ifndef COMPILE_SEARCH_BAR_H
#define COMPILE_SEARCH_BAR_H

#include "compile/lab/trial.h"
#include "compile/space/bill.h"

/* So many fleets that qualify at one price are a crowd. */
enum {
	BAR_CROWD = 8
};

/* Set goal, which is borrowed, and best_only. Leave the other members zero. */
struct bar {
	const struct goal *goal;
	bool best_only; /* no runner-up is wanted, so one fleet is a crowd */
	const struct trial *best; /* NULL while nothing qualifies */
	struct trials front;	  /* only for a Pareto search; in no order */

	/*
	 * The trial that served the most requests whole (neither rejected nor
	 * shortened), or NULL. To qualify, another must come within 1% of it.
	 */
	const struct trial *widest;

	/* The first fleets that qualified with the score of the best. */
	const struct fleet *tied[BAR_CROWD];
	size_t tied_count;
};

/*
 * Raises the bar to a finished trial that is better, which it then borrows.
 * Returns false if the trial serves so many more requests whole that earlier
 * ones may no longer qualify. Call bar_reset() then, and add them all again.
 */
bool bar_add(struct bar *bar, const struct trial *trial);

/* Forgets all trials but the widest. */
void bar_reset(struct bar *bar);
void bar_release(struct bar *bar);

/* Returns whether a trial that serves more requests whole could still come. */
bool bar_may_widen(const struct bar *bar);

/* Returns 0 if a trial qualifies, and otherwise how far off it is
 * (lab/trial.h). */
double bar_distance(const struct bar *bar, const struct trial *trial);

/*
 * Returns the score of some figures on the target; higher is better. A Pareto
 * search has two, and this is their product.
 */
double bar_merit(const struct bar *bar, const struct figures *figures);

/* Returns below 0 if trial a ranks before b, above 0 if after, or else 0. */
int bar_compare(const struct bar *bar, const struct trial *a,
		const struct trial *b);

/*
 * Does as bar_compare(), and breaks a tie as aisim-score will, for which it
 * compiles both trials in the lab.
 */
int bar_compare_exactly(const struct bar *bar, struct lab *lab,
			const struct trial *a, const struct trial *b);

/*
 * Returns whether a candidate with these figures would beat the bar, were they
 * better by a margin such as 0.05. Where the target is the fewest GPUs or the
 * lowest cost, a tie counts too, as other figures will break it.
 */
bool bar_is_cleared(const struct bar *bar, const struct figures *figures,
		    double margin);

/*
 * Returns whether the target is the fewest GPUs or the lowest cost, and enough
 * fleets tie with the best to give the user a choice at that price.
 */
bool bar_is_crowded(const struct bar *bar);

/*
 * Returns the best trial, as the one to beat, if the bar is crowded and a fleet
 * with this bill could only join the tie. Otherwise returns NULL.
 */
const struct trial *bar_rival(const struct bar *bar, struct fleet_bill bill);

/* Sorts trials by bar_compare(). Equal ones keep their order. */
void bar_sort(const struct bar *bar, struct trials *trials);

#endif
