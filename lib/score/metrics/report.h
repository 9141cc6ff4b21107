/*
 * This module builds the report of one simulated run, and answers questions
 * about any report: simulated, measured or stored. A report is the JSON line
 * that aisim-score writes for a run. It holds the run's configuration, its
 * metrics (see metric.h), where they come from, and warnings about them.
 */
#ifndef SCORE_METRICS_REPORT_H
#define SCORE_METRICS_REPORT_H

#include "score/metrics/summary.h"

/*
 * Returns a new report from a run's spec (the line that aisim-compile wrote),
 * the summary of its results, and the end line that replay wrote after them.
 * end is NULL if the stream stopped before that line; the report then warns
 * that the run is cut short. Rank and label stay null until reports_rank().
 *
 * Returns NULL with an error if the end line or the spec's ranges are
 * malformed.
 */
json_t *report_new(const json_t *spec, struct summary *summary,
		   const json_t *end, struct error *error);

/*
 * Checks that a report read from a file has what ranking and rendering need.
 * Keys that this release does not know are no error.
 */
bool report_check(const json_t *report, struct error *error);

/* Returns whether any of the run's requests completed. */
bool report_completed(const json_t *report);

/*
 * Returns whether requests completed, and the run missed no limit when it was
 * last ranked.
 */
bool report_is_feasible(const json_t *report);

/* Returns whether a benchmark client measured the run on a real server. */
bool report_is_measured(const json_t *report);

/*
 * Returns the mean number of GPUs that the run paid for: its GPU time divided
 * by its duration. Returns NAN if either is not known.
 */
double metrics_paid_gpus(const json_t *metrics);

/* Returns metrics_paid_gpus() of a report's "metrics". */
double report_paid_gpus(const json_t *report);

/*
 * Returns the share of the requests that met the SLA, or NAN without an SLA.
 * Those that a time limit cut off while within the SLA count neither way.
 */
double metrics_attainment(const json_t *metrics);

/* Returns metrics_attainment() of a report's "metrics". */
double report_attainment(const json_t *report);

/*
 * Appends a phrase for each limit that ranking found the run to miss, with
 * semicolons between: "mean_tpot_ms is 15, and must be at most 10".
 */
void report_describe_misses(struct buffer *out, const json_t *report);

/* Removes each of the report's warnings whose text begins with start. */
void report_drop_warnings(json_t *report, const char *start);

#endif
