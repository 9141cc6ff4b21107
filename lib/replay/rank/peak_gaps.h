/*
 * This module finds the longest gap between decode steps since any given step,
 * so that a request can learn its longest wait for a token as it leaves a
 * running set (running.h), and no step has to visit the batch.
 *
 * It keeps only the peaks: the gaps that are longer than every later one. The
 * longest gap since a step is then the first peak that follows it. Adding a gap
 * takes constant time on average, and a question takes a binary search.
 */
#ifndef REPLAY_RANK_PEAK_GAPS_H
#define REPLAY_RANK_PEAK_GAPS_H

#include <stdint.h>

#include "base/alloc.h"

struct peak_gap {
	int64_t step; /* the step that ended the gap */
	int64_t ns;
};

/*
 * The peaks, by rising step and so by falling length. All zeros is empty, and
 * the owner frees items.
 */
struct peak_gaps {
	struct peak_gap *items;
	size_t count, capacity;
};

/*
 * Adds a gap, whose step must be later than any before it. No later question
 * may ask about a step below *oldest_step, so that older peaks can be dropped.
 * That is read only when the list is full, as it is seldom in the CPU's cache.
 */
void peak_gaps_add(struct peak_gaps *peaks, struct peak_gap gap,
		   const int64_t *oldest_step);

/* Returns the longest gap that a step after this one ended, or 0 if none. */
int64_t peak_gaps_after(const struct peak_gaps *peaks, int64_t step);

#endif
