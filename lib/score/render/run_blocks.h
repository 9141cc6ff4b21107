/*
 * This module words the sections of a page (page_draft.h) that say what ran and
 * how it did. Each function appends blocks to the page, and nothing if it has
 * nothing to say. The first run is the best one, or the nearest miss.
 */
#ifndef SCORE_RENDER_RUN_BLOCKS_H
#define SCORE_RENDER_RUN_BLOCKS_H

#include "score/render/page_draft.h"
#include "score/render/sheet.h"

/* Says what was ranked, and by what, in a block of this kind. */
void page_add_title(struct page *page, const char *kind);

/* Names the deployment of a lone run as the title, with its roles and origin.
 */
void page_add_single(struct page *page);

/* Adds the first run's workers, and where its figures come from. */
void page_add_roles_and_origin(struct page *page);

/* Introduces the first run of several. */
void page_add_first(struct page *page);

/* Says if other runs are too close to the first to call. */
void page_add_tie(struct page *page);

/* Sets each run of optimization.compare beside the first. */
void page_add_compared(struct page *page);

/* Lists the limits that the first run misses. */
void page_add_misses(struct page *page);

/* Adds the first run's latencies, and says if no measured run backs their
 * ranges. */
void page_add_latencies(struct page *page);

/* Adds the first run's rates, and then its latencies. */
void page_add_results(struct page *page);

/* Adds a table with a row for each listed run. NULL ends the columns. */
void page_add_runs(struct page *page,
		   const struct sheet_column *const *columns);

/* Says what was left out of the tables, and what their marks mean. */
void page_add_notes(struct page *page);

/*
 * Adds the tables of runs that suit the answer, and their notes, under a
 * heading, which may be NULL.
 */
void page_add_listing(struct page *page, const char *heading);

#endif
