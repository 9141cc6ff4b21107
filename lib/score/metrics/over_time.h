/*
 * This module writes a report's "over_time", from which a page draws the load,
 * the tail of the latencies and the replicas through a run, with its failures
 * marked. docs/reference/metrics.md describes its keys.
 */
#ifndef SCORE_METRICS_OVER_TIME_H
#define SCORE_METRICS_OVER_TIME_H

#include "score/metrics/summary.h"

/*
 * Sets "over_time" in a report that has its metrics, if the load or the fleet
 * changes in the run. It may lengthen the intervals of the summary's tails.
 */
void over_time_put(json_t *report, struct summary *summary,
		   const struct totals *totals);

#endif
