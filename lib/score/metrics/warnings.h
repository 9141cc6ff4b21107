/*
 * This module writes the warnings that a reader needs before trusting a
 * simulated run's metrics: that requests were rejected, for example, or that
 * the load saturated the system. docs/reference/metrics.md lists them all.
 *
 * A spec is the JSON line in which aisim-compile describes a run for
 * aisim-replay to simulate. The totals are the run-wide figures that the
 * simulator gives at the end, and the summary is the sums over the run's
 * requests.
 */
#ifndef SCORE_METRICS_WARNINGS_H
#define SCORE_METRICS_WARNINGS_H

#include "score/metrics/summary.h"

/* Ends a warning that a run is too short to be steady. */
#define LONGER_RUN_CURE "Make traffic.stop ten times as long"

/* Appends one sentence to the JSON array for each warning that applies. */
void warn_of_run(json_t *warnings, const json_t *spec, const json_t *metrics,
		 const struct summary *summary, const struct totals *totals);

#endif
