/*
 * This module judges the runs under scenarios, once their bases are ranked, and
 * finds the best fleet under each scenario. A scenario is a named change to a
 * run, such as a lost node, and a base is the run as it is. derived.h files
 * such runs. They take no place in the ranking of the bases.
 */
#ifndef SCORE_RANKING_SCENARIO_RANKING_H
#define SCORE_RANKING_SCENARIO_RANKING_H

#include "score/ranking/verdict.h"

/*
 * Returns a new array of the reports in criteria->derived, in the order of
 * derived_list(). Sets the status, score, misses and label of each, by the same
 * rules as for a base.
 *
 * Under each scenario, one run may get "best_under_scenario". It is the best of
 * the fleets that were sized anew, and of the first few of a search; or only of
 * the former, if they had to survive a scenario. Any other fleet that was sized
 * anew, as each shard of a search has one, is left out.
 *
 * Returns NULL with an error if a report cannot be judged by its goal and SLA.
 */
json_t *scenarios_rank(const json_t *ranked, const struct criteria *criteria,
		       struct error *error);

/* Returns whether scenarios_rank() found a run to be the best. */
bool report_is_best_under_scenario(const json_t *report);

/*
 * Returns whether a derived run answers the same question as a base: it is of
 * the same search, or else derives from that very prediction.
 */
bool scenario_run_concerns(const json_t *run, const json_t *base);

#endif
