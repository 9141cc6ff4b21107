/* An answer in each format. Users' text stays text in all of them. */
#ifndef SCORE_RENDER_RENDER_H
#define SCORE_RENDER_RENDER_H

#include "score/ranking/answer.h"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_HTML
};

extern const char *const format_names[]; /* ends with NULL */

/*
 * JSON is the report lines alone. Only HTML can fail, for lack of its
 * templates, and then appends nothing.
 */
bool render_answer(struct buffer *out, const struct answer *answer,
		   enum format format, struct error *error);

/* What that chooses among. */
void render_terminal(struct buffer *out, const struct answer *answer);
void render_csv(struct buffer *out, const struct answer *answer);
void render_markdown(struct buffer *out, const struct answer *answer);
bool render_html(struct buffer *out, const struct answer *answer,
		 struct error *error);

#endif
