/*
 * A score's input, read to its end. Runs of results and benchmarks' files
 * become reports, beside those that were there already.
 */
#ifndef SCORE_INPUTS_H
#define SCORE_INPUTS_H

#include "score/ranking/overrides.h"
#include "score/save.h"

struct findings {
	json_t *reports;	 /* in the input's order, and not yet ranked */
	json_t *skipped;	 /* the searches' skipped lines */
	json_t *shards;		 /* as shards_add() keeps them */
	size_t runs;		 /* of the reports, those made from results */
	bool search_is_open;	 /* its last line never came */
	struct buffer passed_on; /* lines that a later merge should get */
};

struct findings_options {
	const struct wishes *wishes;
	const struct settings *file_notes;
	bool allow_truncated;
	struct save *save; /* gets the first run's results; may be NULL */
};

/*
 * No paths means standard input. An input with neither a report nor a shard is
 * an error. Release the findings even after a failure.
 */
bool findings_read(struct findings *findings,
		   const struct findings_options *options,
		   const char *const *paths, size_t count, struct error *error);
void findings_release(struct findings *findings); /* accepts all zeros */

#endif
