/*
 * A tally counts the candidates of a search that have no report in the list
 * that aisim-score shows, so that a page can still say how many there were. A
 * search simulates many candidate deployments to find the best, and a report is
 * the JSON object with the configuration and metrics of one run.
 */
#ifndef SCORE_RANKING_TALLY_H
#define SCORE_RANKING_TALLY_H

#include "io/json.h"

/* What aisim-compile did before it chose the candidates to write. */
struct effort {
	size_t replayed;  /* simulated in memory */
	size_t ruled_out; /* legal, but shown by others' results not to win */
	bool timed_out;	  /* optimizer.max_seconds cut the search short */
};

/* All zeros is an empty tally. */
struct tally {
	struct effort effort;
	/* Runs that were scored and then left out, by their "status". */
	size_t feasible, infeasible, failed;
};

/* Returns a count in a JSON object, or 0 if there is no valid one. */
size_t tally_count_at(const json_t *object, const char *key);

/*
 * Adds the "replayed", "ruled_out" and "timed_out" of an object, which may be
 * NULL: a search's closing shard line, or what effort_json() returned.
 */
void effort_add(struct effort *effort, const json_t *counts);

/* Returns a new object with the effort's members. */
json_t *effort_json(const struct effort *effort);

/* Counts one more run that has this status. */
void tally_add_run(struct tally *tally, const char *status);

/* Returns how many runs of this status were counted. */
size_t tally_runs(const struct tally *tally, const char *status);

#endif
