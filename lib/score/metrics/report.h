/* A report line: one run's figures, their origin, and what to doubt. */
#ifndef SCORE_METRICS_REPORT_H
#define SCORE_METRICS_REPORT_H

#include "score/metrics/summary.h"

/*
 * The end is replay's, or NULL if it is cut short. Rank and label come later.
 */
json_t *report_new(const json_t *spec, struct summary *summary,
		   const json_t *end, struct error *error);

/* Refuses a stored report that cannot be ranked and shown. */
bool report_check(const json_t *report, struct error *error);

/* Whether any of its requests completed; and whether it also qualifies. */
bool report_completed(const json_t *report);
bool report_is_feasible(const json_t *report);

/* Whether a client measured it on a real server. */
bool report_is_measured(const json_t *report);

/* Its GPU time over its duration. NAN if either is not known. */
double report_paid_gpus(const json_t *report);

/* The share of its requests that met the SLA. NAN without one. */
double report_attainment(const json_t *report);

/* Appends its misses: "mean_tpot_ms is 15, and must be at most 10". */
void report_describe_misses(struct buffer *out, const json_t *report);

/* Takes out the warnings that start so. */
void report_drop_warnings(json_t *report, const char *start);

#endif
