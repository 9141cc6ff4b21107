/*
 * This module tells the reader of a page how much of a search it covers: how
 * many candidate deployments were tried, and which of them the table lists. An
 * answer is the ranked list of reports that one aisim-score command has read.
 * Each sentence that is appended ends with a space.
 */
#ifndef SCORE_RENDER_COVERAGE_H
#define SCORE_RENDER_COVERAGE_H

#include "score/ranking/answer.h"

/*
 * Appends how many candidates were replayed, ruled out and skipped, whether
 * whole nodes are billed, and whether time ran out. Appends nothing if the
 * answer is not that of a search.
 */
void coverage_of_search(struct buffer *out, const struct answer *answer);

/* Appends what a table of the listed reports leaves out, if anything. */
void coverage_of_rows(struct buffer *out, const struct answer *answer,
		      const json_t *listed);

#endif
