/*
 * This module puts reports in order, best first, by a target such as throughput
 * for each GPU. A report qualifies if its run misses none of its limits, such
 * as a strict SLA. aisim-score ranks once it has read every run, and
 * docs/reference/ranking.md has the rules.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A search simulates many candidate deployments to
 * find the best. A goal is a run's target together with its limits. The
 * overrides are the --target and --sla options, which replace the runs' own.
 */
#ifndef SCORE_RANKING_RANKING_H
#define SCORE_RANKING_RANKING_H

#include "score/ranking/overrides.h"

/*
 * Sorts an array of reports: those that qualify, best first, then those that
 * miss a limit, smallest miss first, and then those that failed. Sets each
 * report's status, score, misses, rank and label. Marks the Pareto front, or
 * else the leaders whose scores are too close to call. Sets *target to the enum
 * target that it ranked by, or to UNSET if none was named.
 *
 * A search's candidates also get the name of their "fleet" (record/fleet.h).
 * The best of each fleet, each distinct point of the front, and each compared
 * run gets a "fleet_rank". Only distinct fleets are too close to call.
 *
 * derived (derived.h) has the runs under the scenarios that candidates must
 * survive. One that would be first but for those gets "best_without_survive".
 *
 * Fails if the reports' targets disagree, or if a report cannot be judged by
 * the goal and the SLA that apply to it.
 */
bool reports_rank(json_t *reports, const json_t *derived,
		  const struct overrides *overrides, int *target,
		  struct error *error);

/*
 * Adds a warning to the first of the ranked reports if one more worker would
 * take it over its search's GPU budget, so that a larger budget may do better.
 */
void reports_warn_of_budget(json_t *reports);

/*
 * Adds a warning to the first of the ranked reports that the search may be
 * incomplete. Call it if the last line of aisim-compile's search never came.
 */
void reports_warn_of_part(json_t *reports);

#endif
