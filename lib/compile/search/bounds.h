/*
 * This module rules out fleets without replaying them. family.h defines a
 * fleet, its size, its family and a family's halves. The bar is the best found
 * so far. A fleet is ruled out by:
 *
 * - its price, where the target is the fewest GPUs or the lowest cost;
 * - a fleet of its family with at least as many workers of each role, since
 *   fewer workers serve no more requests, and serve them no sooner; or
 * - such a fleet of one of its halves, since no real partner does better than
 *   the ideal one that a half has.
 *
 * A fleet that misses for the loss of a node rules out only those that can lose
 * as large a share of their workers, as fewer workers may lie better on nodes.
 *
 * Replays are noisy, and not all of a fleet's knobs are tried. So each rule
 * leaves a margin, which is the wider the less that fleet has been tuned.
 */
#ifndef COMPILE_SEARCH_BOUNDS_H
#define COMPILE_SEARCH_BOUNDS_H

#include "compile/search/tuning.h"

/* Returns whether the family's fleet of this size might still beat the bar. */
bool bounds_allow(const struct bar *bar, const struct family *family,
		  const struct size *size);

/*
 * Returns whether a fleet of this size might beat the bar for all that its
 * price tells, were it cheaper by a margin such as 0.1.
 */
bool bounds_allow_price(const struct bar *bar, const struct size *size,
			double margin);

/*
 * Returns whether the fleet of this size is worth a replay, or more tuning,
 * going by its own price and trials alone.
 */
bool bounds_allow_alone(const struct bar *bar, const struct family *family,
			const struct size *size);

/*
 * Returns whether tuning a half at the size of one of the family's fleets could
 * rule that fleet out.
 */
bool bounds_need_half(const struct bar *bar, const struct family *half,
		      const struct size *size);

#endif
