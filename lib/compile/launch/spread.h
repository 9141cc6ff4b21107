/*
 * A benchmark client draws each length at random from a range, which its flags
 * give as a length and a --random-range-ratio. That pair is a spread. Each
 * client makes a range of it in its own way, and this module converts in both
 * directions. Lengths are in tokens.
 */
#ifndef COMPILE_LAUNCH_SPREAD_H
#define COMPILE_LAUNCH_SPREAD_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The range of lengths that a client draws from, given a length L and a
 * --random-range-ratio R. The low end is always rounded down.
 */
enum length_draw {
	DRAW_BELOW,	     /* from L * R to L */
	DRAW_AROUND,	     /* from L * (1 - R) to L * (1 + R), rounded down */
	DRAW_AROUND_OUTWARD, /* as DRAW_AROUND, with the top rounded up */
};

struct length_range {
	int64_t low, high; /* both are included */
};

struct spread {
	int64_t length;
	double ratio; /* from 0 to 1 */
};

/* Returns the range that a client draws from. Its low end is at least 1. */
struct length_range spread_range(enum length_draw draw, struct spread spread);

/* Returns whether a client with this spread draws exactly this range. */
bool spread_draws(enum length_draw draw, struct spread spread,
		  struct length_range range);

/*
 * Returns the spread for a range. Its ratio has the fewest digits that draw the
 * range exactly, or comes close if none does.
 */
struct spread spread_of(enum length_draw draw, struct length_range range);

/* Returns the spread that has a given ratio, and keeps a range's mean. */
struct spread spread_at(enum length_draw draw, struct length_range range,
			double ratio);

#endif
