/*
 * This module watches a run's results for the one that makes it a lost cause:
 * whatever follows, too few requests will meet the SLA, or a mean latency will
 * be above its bound. Such a run need not be finished.
 *
 * On an open generated load a narrow miss could be chance, which a longer run
 * would undo. There a run is lost only when it is sure to miss by far.
 */
#ifndef PREDICT_LOST_CAUSE_H
#define PREDICT_LOST_CAUSE_H

#include "predict/predict.h"
#include "score/ranking/limits.h"

struct lost_cause {
	enum cause cause; /* CAUSE_NONE until the run is lost */

	/* The rest is private. */
	const struct sla *sla;
	double least_share, misses_allowed, sum_allowed_ms[BOUNDS];
	struct misses misses;
	double results, sum_ms[BOUNDS];
};

/* Returns a watch on one run. It borrows the standard's SLA. */
struct lost_cause lost_cause_new(const struct prediction *prediction,
				 const struct standard *standard);

/* Counts one result, and sets the cause if that loses the run. */
void lost_cause_add(struct lost_cause *watch,
		    const struct result_record *result);

/* Returns the worst ratio to a limit of the results so far, at least 1. */
double lost_cause_miss(const struct lost_cause *watch);

#endif
