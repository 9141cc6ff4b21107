/*
 * This module watches a replay's results, and measures how far the run is from
 * the SLA's attainment: the share of requests that must meet its bounds. That
 * share alone is a poor guide for a search, as it falls from all to none when a
 * latency that every request has crosses its bound. So the module also finds
 * the factor by which the bounds would have to be loosened.
 */
#ifndef COMPILE_LAB_TAIL_H
#define COMPILE_LAB_TAIL_H

#include "predict/judge.h"

/* Set sla and expected, and leave the other members zero. */
struct tail {
	const struct sla *sla;

	/*
	 * How many results the run will have, or 0 if that is not known. If it
	 * is, the observer stops a run that can only end far from attainment.
	 */
	int64_t expected;

	/* The remaining members cover only the last run that was observed. */
	uint64_t fingerprint; /* equal for runs with the same latencies */
	int64_t seen;	      /* results */
	bool reuses;	      /* some prompt was partly found in a cache */
	int64_t rejected, failed, late_first_tokens, far_misses;

	/* If an autoscaler acted, the mean workers of each role; else zeros. */
	double mean_workers[ROLES];

	/* For each miss, the worst ratio of a latency to its bound. */
	VECTOR(double) ratios;
	bool ended;
};

/* Returns an observer for a struct prediction. It may see several runs. */
struct result_sink tail_observer(struct tail *tail);

/*
 * Returns the square root of the misses over those allowed, which is above 1 if
 * the run lost its attainment. In that case it returns the factor by which the
 * bounds are too tight instead, if that is less. It returns 0 for an SLA
 * without an attainment.
 */
double tail_distance(struct tail *tail);

/* Returns the kind of bound that most of the misses were over. */
enum cause tail_cause(const struct tail *tail);

void tail_release(struct tail *tail);

#endif
