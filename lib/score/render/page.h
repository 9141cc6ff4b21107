/*
 * This module decides what aisim-score says about its ranked reports, and in
 * what order, apart from any format. The terminal, Markdown and HTML renderers
 * only lay out the result, which is a list of blocks (blocks.h).
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. An answer is the ranked list of reports that one
 * aisim-score command has read. A row is a report flattened for tables.
 */
#ifndef SCORE_RENDER_PAGE_H
#define SCORE_RENDER_PAGE_H

#include "score/ranking/answer.h"
#include "score/render/blocks.h"

/*
 * Returns a new, short page for a terminal. It has no headings. listed holds
 * the answer's reports that are to be listed, and rows their rows_of_reports().
 */
json_t *page_brief(const struct answer *answer, const json_t *listed,
		   const json_t *rows);

/*
 * Returns a new, full page for a design review, with headings, assumptions and
 * a command to rerun the simulation. If there is something to decide, it opens
 * with the decision. It takes what page_brief() does.
 */
json_t *page_full(const struct answer *answer, const json_t *listed,
		  const json_t *rows);

#endif
