/*
 * This module writes aisim-score's ranked reports (a struct answer) in the
 * format that --format names. It is the entry point of this folder, and the
 * last step of the pipeline. Text from users, such as a label, is escaped in
 * every format, so that it never becomes markup, a script or a spreadsheet
 * formula.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked. A page is the text and tables for people. The
 * listed reports are all of the answer's; see answer_of_choices().
 */
#ifndef SCORE_RENDER_RENDER_H
#define SCORE_RENDER_RENDER_H

#include "score/ranking/answer.h"

enum format {
	FORMAT_TABLE, /* for a terminal */
	FORMAT_JSON,  /* one report line for each run */
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_HTML
};

/* The values of --format, in the order of enum format, and then NULL. */
extern const char *const format_names[];

/*
 * Appends the answer in the given format. Only HTML can fail, and it then
 * appends nothing. The functions below write one format each.
 */
bool render_answer(struct buffer *out, const struct answer *answer,
		   enum format format, struct error *error);

/* Appends a short page of plain text and aligned tables. */
void render_terminal(struct buffer *out, const struct answer *answer);

/* Appends a header and a row of unrounded figures for each listed report. */
void render_csv(struct buffer *out, const struct answer *answer);

/* Appends the full page as Markdown. */
void render_markdown(struct buffer *out, const struct answer *answer);

/*
 * Appends the full page, with charts, as HTML that needs no other file. Fails,
 * and appends nothing, if a file of share/templates is missing or wrong.
 */
bool render_html(struct buffer *out, const struct answer *answer,
		 struct error *error);

#endif
