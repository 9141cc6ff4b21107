#include "replay/rank/peak_gaps.h"

#include <string.h>

/* Returns how many peaks have this step or an earlier one. */
static size_t count_until(const struct peak_gaps *peaks, int64_t step)
{
	size_t low = 0;
	size_t high = peaks->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (peaks->items[middle].step <= step)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void peak_gaps_add(struct peak_gaps *peaks, struct peak_gap gap,
		   const int64_t *oldest_step)
{
	while (peaks->count && peaks->items[peaks->count - 1].ns <= gap.ns)
		peaks->count--;

	/* Waiting until half are stale spreads the cost of moving the rest. */
	size_t half = peaks->count / 2;

	if (half && peaks->count == peaks->capacity &&
	    peaks->items[half - 1].step <= *oldest_step) {
		peaks->count -= half;
		memmove(peaks->items, peaks->items + half,
			peaks->count * sizeof(*peaks->items));
	}
	VECTOR_PUSH(*peaks, gap);
}

int64_t peak_gaps_after(const struct peak_gaps *peaks, int64_t step)
{
	size_t first = count_until(peaks, step);

	return first < peaks->count ? peaks->items[first].ns : 0;
}
