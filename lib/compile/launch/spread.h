/* How each benchmark client names a range of lengths. */
#ifndef COMPILE_LAUNCH_SPREAD_H
#define COMPILE_LAUNCH_SPREAD_H

#include "record/engine_spec.h"

struct range {
	int64_t low, high;
};

struct spread {
	int64_t length;
	double ratio;
};

/* SGLang draws from below its length, and the others from around it. */
struct range spread_range(enum backend backend, struct spread spread);

/* Whether that is exactly this range. */
bool spread_draws(enum backend backend, struct spread spread,
		  struct range range);

/* With the ratio of the fewest digits that draws the range, if one does. */
struct spread spread_of(enum backend backend, struct range range);

/* The length that keeps a range's mean under another range's ratio. */
struct spread spread_at(enum backend backend, struct range range, double ratio);

#endif
