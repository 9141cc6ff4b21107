#include "score/render/render.h"

const char *const format_names[] = { "table",	 "json", "csv",
				     "markdown", "html", NULL };

static void render_json(struct buffer *out, const struct answer *answer)
{
	for (size_t i = 0; i < json_array_size(answer->reports); i++)
		json_write_line(out, json_array_get(answer->reports, i));
}

bool render_answer(struct buffer *out, const struct answer *answer,
		   enum format format, struct error *error)
{
	switch (format) {
	case FORMAT_TABLE:
		render_terminal(out, answer);
		break;
	case FORMAT_JSON:
		render_json(out, answer);
		break;
	case FORMAT_CSV:
		render_csv(out, answer);
		break;
	case FORMAT_MARKDOWN:
		render_markdown(out, answer);
		break;
	case FORMAT_HTML:
		return render_html(out, answer, error);
	}
	return true;
}
