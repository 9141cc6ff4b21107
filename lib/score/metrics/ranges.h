/*
 * This module puts error ranges around a simulated run's throughputs, its
 * power, and the mean, median and p99 of TTFT and TPOT. A spec carries
 * residuals: the low and high ratios of measured to predicted figures, over
 * real benchmarks. Each end of a range is the prediction times one of those
 * ratios. docs/reference/metrics.md has the rules; report_new() is the caller.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A spec is the JSON line in which aisim-compile
 * describes a run for aisim-replay to simulate. The totals are the run-wide
 * figures that the simulator gives at the end, and the summary is the sums over
 * the run's requests.
 */
#ifndef SCORE_METRICS_RANGES_H
#define SCORE_METRICS_RANGES_H

#include "record/error_ranges.h"
#include "score/metrics/summary.h"

/* Returns the kind of run that has these metrics, and such a client. */
enum range_class range_class_of(const json_t *metrics,
				const struct client_counts *client);

/*
 * Adds "ranges", "range_basis" and "margin" to a report that already has its
 * metrics. The basis says which residuals were used, and the margin is the
 * relative gap below which two runs are too close to call. ranges holds the
 * spec's residuals for images, for bursts and for other text, which also stand
 * in for the first two. Adds nothing if there are none for this run.
 */
void report_put_ranges(json_t *report, const struct error_ranges *ranges,
		       const struct summary *summary,
		       const struct totals *totals);

#endif
