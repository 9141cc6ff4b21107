/*
 * A score's input, read to its end. Runs of results and benchmarks' files
 * become reports, beside those that were there already.
 */
#ifndef SCORE_INPUTS_H
#define SCORE_INPUTS_H

#include "score/ranking/overrides.h"
#include "score/save.h"

struct score_inputs {
	json_t *reports;	 /* in the input's order, and not yet ranked */
	json_t *skipped;	 /* the searches' skipped lines */
	json_t *shards;		 /* as shards_add() keeps them */
	size_t runs;		 /* of the reports, those made from results */
	bool search_is_open;	 /* its last line never came */
	struct buffer passed_on; /* lines that a later merge should get */
};

struct score_input_options {
	const struct overrides *overrides;
	const struct settings *file_notes;
	bool allow_truncated;
	struct save *save; /* gets the first run's results; may be NULL */
};

/*
 * No paths means standard input. An input with neither a report nor a shard is
 * an error. Release the findings even after a failure.
 */
bool score_inputs_read(struct score_inputs *inputs,
		       const struct score_input_options *options,
		       const char *const *paths, size_t count,
		       struct error *error);
void score_inputs_release(struct score_inputs *inputs); /* accepts all zeros */

#endif
