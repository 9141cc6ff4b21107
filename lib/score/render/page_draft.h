/*
 * A draft is a page (page.h) while its blocks are being added. This header is
 * private to this folder: page.c orders the sections, and the *_blocks.c files
 * word them.
 *
 * A report is the JSON object with the configuration and metrics of one run. An
 * answer is the ranked list of reports, and a row is a report flattened for
 * tables. An index is a run's place among the listed reports, from 0.
 */
#ifndef SCORE_RENDER_PAGE_DRAFT_H
#define SCORE_RENDER_PAGE_DRAFT_H

#include "score/decision/decision.h"
#include "score/render/blocks.h"

/* It borrows the first three members, and owns the others. */
struct page {
	const struct answer *answer;
	const json_t *listed; /* the reports that the tables have */
	const json_t *rows;   /* one for each of those */
	struct decision decision;
	bool decides; /* false if there is nothing to decide, as in a sweep */
	struct blocks out;
};

/* Returns a listed report, borrowed, or NULL past the last. */
const json_t *page_report(const struct page *page, size_t index);

/* Returns whether the answer has only one run. */
bool page_is_single(const struct page *page);

/* Returns whether it sets several runs side by side, and ranks none first. */
bool page_is_comparison(const struct page *page);

/* A short text, in a struct so that it can be returned by value. */
struct run_name {
	char text[80];
};

/* Returns the words followed by a report's rank, as in "Those of #3". */
struct run_name page_name_of(const struct page *page, const char *words,
			     size_t index);

#endif
