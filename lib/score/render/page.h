/*
 * What is said about an answer, in order, before it has a format: a new array
 * of blocks. Each has a `kind`, and its content under `body`.
 *
 *   title, heading, text, code   a string
 *   facts                        [name, text] pairs
 *   roles, origin                facts and a text that go with the block above
 *   warnings                     strings
 *   table                        a sheet, about one run
 *   runs                         a sheet, with a row for each report
 */
#ifndef SCORE_RENDER_PAGE_H
#define SCORE_RENDER_PAGE_H

#include "score/ranking/answer.h"

/*
 * The rows are those of the reports to list. The first is for a terminal, and
 * the second for a design review.
 */
json_t *page_brief(const struct answer *answer, const json_t *rows);
json_t *page_full(const struct answer *answer, const json_t *rows);

bool block_is(const json_t *block, const char *kind);

#endif
