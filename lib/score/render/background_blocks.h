/*
 * This module words the sections of a page (page_draft.h) that stand behind its
 * figures: what limits a run, what to beware of, what was assumed, and how to
 * simulate it again. Each function appends blocks to the page.
 */
#ifndef SCORE_RENDER_BACKGROUND_BLOCKS_H
#define SCORE_RENDER_BACKGROUND_BLOCKS_H

#include "score/render/page_draft.h"

/* Explains the bottleneck of the best run, or of each run of a comparison. */
void page_add_bottlenecks(struct page *page);

/*
 * Gives each warning once, after the ranks of the runs that it concerns. One
 * that concerns all of them needs no ranks.
 */
void page_add_warnings(struct page *page);

/*
 * Adds the sections that every full page has. It leaves the warnings to a page
 * that decides, which has them above what is folded.
 */
void page_add_background(struct page *page);

#endif
