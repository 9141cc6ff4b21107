/*
 * A page is what aisim-score says to people, apart from any format, and this
 * module builds one. page.h decides its contents. The terminal, Markdown and
 * HTML renderers only lay it out.
 *
 * A page is a JSON array of blocks. Each is an object with a "kind" and a
 * "body":
 *
 *   kind                   body
 *   title, text            a string
 *   heading, subheading    a string; a heading starts a section
 *   appendix               a heading whose section HTML folds away
 *   origin                 a string that belongs to the block before it
 *   code                   {summary, text}: shell commands, folded if long
 *   facts                  an array of [name, text] pairs (facts.h)
 *   roles                  such pairs, which belong to the block before
 *   list, warnings         an array of strings
 *   table                  a sheet (sheet.h), which is a table of texts
 *   runs                   a sheet with a row for each listed report
 *   course                 one run over time (course_blocks.h)
 *   chart                  the name of something that only HTML draws
 */
#ifndef SCORE_RENDER_BLOCKS_H
#define SCORE_RENDER_BLOCKS_H

#include "score/render/sheet.h"

/* A page under construction. Start with a new, empty list. */
struct blocks {
	json_t *list;
	bool full_page;	    /* false for a terminal, which has no headings */
	struct buffer text; /* the block being written */

	/* The heading that waits for its first block; these are private. */
	const char *heading;
	const char *heading_kind;
};

/*
 * Starts a section. Its heading is added with its first block, so none stands
 * over an empty section. The words must last until then.
 */
void blocks_section(struct blocks *blocks, const char *heading);

/* Likewise starts a section that few readers need. */
void blocks_appendix(struct blocks *blocks, const char *heading);

/* Adds a block, and takes over the body. An empty or NULL body adds nothing. */
void blocks_add(struct blocks *blocks, const char *kind, json_t *body);

/* Adds blocks->text as a block, and empties it. */
void blocks_add_text(struct blocks *blocks, const char *kind);

/* Adds a copy of the words as a block, unless they are NULL. */
void blocks_say(struct blocks *blocks, const char *kind, const char *words);

/* Adds the rows as a table, unless there are none, and takes them over. */
void blocks_add_table(struct blocks *blocks, json_t *rows,
		      const struct sheet_column *const *columns);

/* Adds shell commands, unless they are NULL. summary stands in when folded. */
void blocks_add_code(struct blocks *blocks, const char *summary,
		     const char *commands);

/*
 * Marks the place of a chart in the section that has been started. A chart
 * alone does not bring its section's heading onto the page.
 */
void blocks_add_chart(struct blocks *blocks, const char *name);

/* Returns whether a block of a page is of this kind. */
bool block_is(const json_t *block, const char *kind);

#endif
