/*
 * This module says in a few words why a run is not the first of its ranking,
 * for the tables of aisim-score. A report is the JSON object with the
 * configuration and metrics of one run, and a target is what it is ranked by.
 */
#ifndef SCORE_DECISION_WHY_H
#define SCORE_DECISION_WHY_H

#include "io/json.h"

/*
 * Appends the limits that a ranked report misses, as in "TTFT 620 ms, limit
 * 500". If it misses none, appends how it falls behind the first report, as in
 * "costs 17% more". Appends nothing for a first that qualifies, for a point of
 * the Pareto front, or if the score is not known. target is an enum target.
 */
void why_it_lost(struct buffer *out, const json_t *report, const json_t *first,
		 int target);

/*
 * Appends the most telling of a list of a report's misses, or one for each
 * scenario that the report does not survive.
 */
void why_it_misses(struct buffer *out, const json_t *misses,
		   const json_t *report);

#endif
