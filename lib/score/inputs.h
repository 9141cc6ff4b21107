/*
 * This module reads all of aisim-score's input into a list of reports, one for
 * each run. It sums up a simulated run from its spec, result and end lines,
 * converts a benchmark client's file, and checks and keeps a stored report.
 * score.c then ranks the list.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A spec is the JSON line in which aisim-compile
 * describes a run for aisim-replay to simulate. A result line follows for each
 * request, and an end line closes the run. A search simulates many candidate
 * deployments to find the best. A shard is the part of a search that one
 * "aisim-compile --shard" lists.
 */
#ifndef SCORE_INPUTS_H
#define SCORE_INPUTS_H

#include "score/ranking/prune.h"
#include "score/save.h"

/* What the input held. The JSON values but derived are arrays. */
struct score_inputs {
	json_t *reports; /* in the input's order, and not yet ranked */
	json_t *derived; /* the runs under scenarios; see ranking/derived.h */
	/* The "skipped" lines, which count candidates that a search dropped. */
	json_t *skipped;
	json_t *shards;	   /* the "shard" lines, as shards_add() keeps them */
	json_t *outranked; /* counts the reports that were pruned; see prune.h
			    */
	struct effort effort;  /* of the searches that were not split */
	size_t simulated_runs; /* of reports, those made here from results */
	/* A search's runs came, but not the shard line that ends a search. */
	bool search_is_unfinished;
	/*
	 * The text of the skipped lines and of records of unknown type. JSON
	 * output repeats it, so that a later merge gets those lines too.
	 */
	struct buffer other_lines;
};

struct score_input_options {
	const struct overrides *overrides; /* --target and --sla */
	/* Each --label, --gpus and --quality; see file_options.h. */
	const struct settings *file_options;
	/* How to drop outranked candidates while reading; NULL keeps all. */
	const struct pruning *pruning;
	bool allow_truncated; /* accept a run whose end line is missing */
	/* Receives the result lines of the first run as it is; may be NULL. */
	struct save *save;
};

/*
 * Reads the files to their end, or standard input if count is 0. An input with
 * neither a run nor a shard line is an error. Errors in a file name that file.
 * The caller must release *inputs even after a failure.
 */
bool score_inputs_read(struct score_inputs *inputs,
		       const struct score_input_options *options,
		       const char *const *paths, size_t count,
		       struct error *error);

void score_inputs_release(struct score_inputs *inputs); /* accepts all zeros */

#endif
