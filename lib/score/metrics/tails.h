/*
 * This module follows the tail of a run's latencies over time, for a chart. It
 * cuts the run into at most TAIL_POINTS intervals of one round length, and
 * keeps a coarse histogram of the requests that arrived in each. So its memory
 * is bounded, and its percentiles are within 2%.
 */
#ifndef SCORE_METRICS_TAILS_H
#define SCORE_METRICS_TAILS_H

#include "base/number.h"

enum {
	TAIL_POINTS = 240
};

enum tail_kind {
	TAIL_TTFT, /* the time to the first token */
	TAIL_TPOT, /* a request's mean time between tokens */
	TAIL_KINDS
};

/* It starts as all zeros. Only interval_ns is public, and is 0 while empty. */
struct tails {
	int64_t interval_ns;
	int64_t end_ns; /* of the last interval */
	struct tail_point *points[TAIL_POINTS];
};

/* Counts one request's latencies. tpot_ms may be UNSET. Any order will do. */
void tails_add(struct tails *tails, int64_t arrival_ns, double ttft_ms,
	       double tpot_ms);

/* Lengthens the intervals until this many of them reach end_ns. */
void tails_fit(struct tails *tails, int64_t end_ns, int64_t points);

/* Returns the 99th percentile in one interval, in ms, or NAN without samples.
 */
double tails_p99_ms(const struct tails *tails, size_t point,
		    enum tail_kind kind);

/* Frees the histograms, but not the struct itself. */
void tails_release(struct tails *tails);

#endif
