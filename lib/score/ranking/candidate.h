/*
 * This module answers what the report of a search's candidate says of its place
 * in that search. A search simulates many candidate deployments to find the
 * best, and a report is the JSON object with the configuration and metrics of
 * one run. A fleet (record/fleet.h) is a candidate apart from its settings.
 */
#ifndef SCORE_RANKING_CANDIDATE_H
#define SCORE_RANKING_CANDIDATE_H

#include "io/json.h"

/* Returns whether the run belongs to a search, be it a compared one. */
bool report_is_searched(const json_t *report);

/*
 * Returns whether the run is of a file in optimization.compare, such as today's
 * fleet. Such a run is always shown.
 */
bool report_is_compared(const json_t *report);

/* Returns whether the search itself proposed the run. */
bool report_is_proposed(const json_t *report);

/* Returns whether the run was found to hold at the slow end of its range. */
bool report_is_robust(const json_t *report);

/* Returns whether the run would qualify, but for constraints.survive. */
bool report_only_fails_scenario(const json_t *report);

/* Returns whether the run would be first, but for constraints.survive. */
bool report_is_unprotected(const json_t *report);

/*
 * Returns the robust report with the best score among ranked ones that qualify,
 * the first of equals, or NULL.
 */
json_t *reports_robust(const json_t *reports);

/*
 * Appends a text that two runs of searches share exactly if they are one fleet,
 * serve one model at one pixel budget, and have the same --label or none.
 */
void candidate_fleet_key(struct buffer *out, const json_t *report);

/* Returns whether searches proposed several fleets among these reports. */
bool candidates_differ_in_fleet(const json_t *reports);

/*
 * Appends the run's load in words, such as "64 clients" or "20 requests/s".
 * Appends nothing if the load has no amount, as when a capacity is sought.
 */
void candidate_describe_load(struct buffer *out, const json_t *report);

/*
 * If the search bills whole nodes, sets a new report's used_gpus, GPU hours and
 * costs to those of the nodes. Its total_gpus stay the GPUs that do the work. A
 * fleet that an autoscaler changed only gets a warning.
 */
void candidate_apply_bill(json_t *report);

#endif
