/* From a spec's residuals to the ranges around a run's figures. */
#ifndef SCORE_METRICS_RANGES_H
#define SCORE_METRICS_RANGES_H

#include "record/error_ranges.h"
#include "score/metrics/summary.h"

/*
 * Adds `ranges` and `margin` to a report that has its metrics, if any of the
 * residuals are for such a run.
 */
void report_put_ranges(json_t *report, const struct error_ranges *ranges,
		       const struct summary *summary,
		       const struct totals *totals);

#endif
