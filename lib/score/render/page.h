/*
 * This module decides what aisim-score says about its ranked reports, and in
 * what order, apart from any format. The terminal, Markdown and HTML renderers
 * only lay out the result.
 *
 * A page is a JSON array of blocks. Each block is an object with a "kind" and a
 * "body":
 *
 *   kind                         body
 *   title, heading, text, code   a string
 *   origin                       a string that belongs to the block before it
 *   facts                        an array of [name, text] pairs (facts.h)
 *   roles                        such pairs, which belong to the block before
 *   warnings                     an array of strings
 *   table                        a sheet (sheet.h) about one run
 *   runs                         a sheet with a row for each listed report
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. An answer is the ranked list of reports that one
 * aisim-score command has read. A row is a report flattened for tables, and a
 * sheet is a table whose cells are already text.
 */
#ifndef SCORE_RENDER_PAGE_H
#define SCORE_RENDER_PAGE_H

#include "score/ranking/answer.h"

/*
 * Returns a new, short page for a terminal. It has no headings. listed holds
 * the answer's reports that are to be listed, and rows their rows_of_reports().
 */
json_t *page_brief(const struct answer *answer, const json_t *listed,
		   const json_t *rows);

/*
 * Returns a new, full page for a design review, with headings, assumptions and
 * a command to rerun the simulation. It takes what page_brief() does.
 */
json_t *page_full(const struct answer *answer, const json_t *listed,
		  const json_t *rows);

/* Returns whether a block of a page is of this kind. */
bool block_is(const json_t *block, const char *kind);

#endif
