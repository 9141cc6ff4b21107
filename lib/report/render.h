/* An answer in each format but JSON. Users' text stays text in all of them. */
#ifndef REPORT_RENDER_H
#define REPORT_RENDER_H

#include "report/answer.h"

void render_terminal(struct buffer *out, const struct answer *answer);
void render_csv(struct buffer *out, const struct answer *answer);
void render_markdown(struct buffer *out, const struct answer *answer);
bool render_html(struct buffer *out, const struct answer *answer,
		 struct error *error);

#endif
