/*
 * This module keeps aisim-score's memory flat under --top. While the input is
 * still being read, it drops the candidates of a search that cannot be among
 * the first, whatever comes later. Ranking what is left gives the same leaders
 * as ranking everything.
 *
 * A report is the JSON object with the configuration and metrics of one run. A
 * fleet (record/fleet.h) is a candidate apart from its settings. A candidate's
 * whole share is that of its requests that it neither rejects nor shortens; it
 * must be near the highest of any candidate.
 *
 * What was dropped is counted in "outranked", a JSON array that a shard of a
 * search can hand on to the merge. Each of its objects has a "whole_share", and
 * how many were "feasible", "infeasible" and "failed" apart from that share.
 */
#ifndef SCORE_RANKING_PRUNE_H
#define SCORE_RANKING_PRUNE_H

#include "score/ranking/overrides.h"
#include "score/ranking/tally.h"

struct pruning {
	const struct overrides *overrides; /* --target and --sla */
	size_t top; /* how many rows must stay right; at least 1 */
	bool all;   /* a row is any candidate, not the best of a fleet */
};

/*
 * Removes from the array the reports that cannot matter, and counts them in
 * outranked. The others keep their order. Runs that no search proposed always
 * stay, as do those whose runs under scenarios have not all come. Such runs
 * leave derived (derived.h) with their base. Fails as reports_rank() does.
 */
bool reports_prune(json_t *reports, json_t *derived, json_t *outranked,
		   const struct pruning *pruning, struct error *error);

/*
 * Adds the outranked runs to a tally, each with the status that it would have
 * in a ranking with the reports. outranked may be NULL.
 */
void tally_add_outranked(struct tally *tally, const json_t *outranked,
			 const json_t *reports);

#endif
