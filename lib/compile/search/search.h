/*
 * This module runs a search, and chooses the candidates to write as specs. A
 * candidate is one concrete deployment with its load, and it is legal if it can
 * be deployed and is within the limits on GPUs. optimizer.algorithm decides
 * which legal ones are chosen: all of them (exhaustive), a random sample
 * (random), or the best, found by replaying in memory (screened).
 * docs/reference/domains.md describes each.
 */
#ifndef COMPILE_SEARCH_SEARCH_H
#define COMPILE_SEARCH_SEARCH_H

#include <stdio.h>

#include "compile/scenario/runs.h"
#include "compile/space/search_file.h"

/* One of `count` parts of a search. Each can run in a process of its own. */
struct shard {
	int64_t index, count;
};

/* A sink is where search_run() sends its candidates. */
struct search_sink {
	/*
	 * Is called with the configuration of each chosen candidate, in an
	 * order that the search file and the shard decide. findings holds what
	 * the candidate's spec adds to its "search" (slack.h), and runs are
	 * those of its scenarios (outcomes.h). To stop the search, it sets an
	 * error and returns false.
	 */
	bool (*take)(void *context, const json_t *config, const char *label,
		     json_t *findings, const struct scenario_runs *runs);

	/* Is told of a doubt that the reports of later candidates must show. */
	void (*warn)(void *context, const char *text);

	void *context; /* the first argument of both functions */
};

/* What to search, and how. The pointers are borrowed. */
struct search_job {
	const struct search_file *search;
	const struct scenarios *scenarios;
	struct compile_cache *cache;
	struct shard shard;
	size_t threads; /* at least 1 */
	struct search_sink sink;
	FILE *explain; /* gets a line for each skipped candidate; may be NULL */

	/* The sink's labels list a candidate's values, instead of being "". */
	bool labels;

	/* The candidates will be replayed, so each needs a steady length. */
	bool replays;
};

/* What became of the candidates. The caller sets skipped to an empty array. */
struct search_tally {
	int64_t legal; /* that were met, in all the shards */

	/*
	 * The shard's candidates that were replayed in memory, and its other
	 * legal ones, which after a time-out include those not reached. Both
	 * are UNSET unless the search was screened.
	 */
	int64_t replayed, ruled_out;
	bool timed_out; /* optimizer.max_seconds cut the search short */

	/*
	 * One "skipped" record for each reason that made candidates illegal,
	 * with their count and an example.
	 */
	json_t *skipped;
};

/*
 * Gives each chosen candidate of the shard to the sink, and fills in the tally.
 * Fails for a fault of the search file, or if the sink fails. It is no error if
 * no candidate is legal.
 */
bool search_run(const struct search_job *job, struct search_tally *tally,
		const struct field_context *context);

/* Fails for a fault that the first candidates of the search file show. */
bool search_preview(const struct search_job *job, struct error *error);

/*
 * Fills in the scenario runs of a deployment that is shown beside the
 * candidates, by the same rules as theirs. Fails for a mistake in a scenario.
 * The caller releases the runs, which begin empty, even then.
 */
bool search_compared_runs(const struct search_job *job, const json_t *config,
			  struct scenario_runs *runs, struct error *error);

#endif
