#include "score/render/render.h"

#include <ctype.h>

#include "score/render/page.h"
#include "score/render/rows.h"
#include "score/render/sparklines.h"

/* Whether Markdown would take the character at this place for markup. */
static bool is_markup(const char *text, const char *at)
{
	bool in_word = at > text && isalnum((unsigned char)at[-1]);
	bool opens_line = at == text + strspn(text, "0123456789 ");
	bool before_space = (unsigned char)at[1] <= ' ';

	if (*at == '_')
		return !in_word || !isalnum((unsigned char)at[1]);
	if (*at == '#')
		return !isdigit((unsigned char)at[1]) && (at[1] || at > text);
	if (strchr("-+.)", *at))
		return opens_line && at[1] && (before_space || at[1] == '-');
	return strchr("\\`*[]|~$", *at);
}

/* Appends text, escaped and on one line, as a table's row has to be. */
static void put_text(struct buffer *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		if ((unsigned char)*at < ' ')
			buffer_puts(out, " ");
		else if (*at == '<')
			buffer_puts(out, "&lt;");
		else if (*at == '>')
			buffer_puts(out, "&gt;");
		else if (*at == '&')
			buffer_puts(out, "&amp;");
		else
			buffer_printf(out, "%s%c",
				      is_markup(text, at) ? "\\" : "", *at);
	}
}

/*
 * Appends escaped text between two pieces of markup, or nothing if it is not a
 * string.
 */
static void put_between(struct buffer *out, const char *before,
			const json_t *text, const char *after)
{
	if (!json_is_string(text))
		return;
	buffer_puts(out, before);
	put_text(out, json_string_value(text));
	buffer_puts(out, after);
}

static void put_heads(struct buffer *out, const json_t *columns, bool grouped)
{
	buffer_puts(out, grouped ? "| group |" : "|");
	for (size_t i = 0; i < json_array_size(columns); i++) {
		const json_t *column = json_array_get(columns, i);

		put_between(out, " ", json_at(column, "title"), "");
		put_between(out, " (", json_at(column, "band"), ")");
		buffer_puts(out, " |");
	}
	buffer_puts(out, grouped ? "\n|---|" : "\n|");
	for (size_t i = 0; i < json_array_size(columns); i++)
		buffer_puts(out, json_is_true(json_at(
					 json_array_get(columns, i), "left"))
					 ? "---|"
					 : "--:|");
	buffer_puts(out, "\n");
}

static void put_sheet(struct buffer *out, const json_t *sheet)
{
	const json_t *rows = json_at(sheet, "rows");

	put_heads(out, json_at(sheet, "columns"),
		  json_at(json_array_get(rows, 0), "group"));
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *cells = json_at(json_array_get(rows, i), "cells");

		put_between(out, "| ",
			    json_at(json_array_get(rows, i), "group"), " ");
		for (size_t j = 0; j < json_array_size(cells); j++) {
			const json_t *cell = json_array_get(cells, j);

			put_between(out, "| ", json_at(cell, "text"), " ");
			put_between(out, "(", json_at(cell, "versus"), ") ");
			put_between(out, "[", json_at(cell, "range"), "] ");
		}
		buffer_puts(out, "|\n");
	}
}

/* The fence is longer than any run of backticks in the code. */
static void put_fenced(struct buffer *out, const char *language,
		       const char *code)
{
	struct buffer fence = { 0 };

	buffer_puts(&fence, "```");
	while (strstr(code, buffer_string(&fence)))
		buffer_puts(&fence, "`");
	buffer_printf(out, "%s%s\n%s%s\n", fence.data, language, code,
		      fence.data);
	buffer_release(&fence);
}

static void put_code(struct buffer *out, const json_t *code)
{
	const json_t *summary = json_at(code, "summary");

	put_between(out, "<details><summary>", summary, "</summary>\n\n");
	put_fenced(out, "sh", json_text_at(code, "text"));
	if (summary)
		buffer_puts(out, "\n</details>\n");
}

static void put_course(struct buffer *out, const json_t *course)
{
	struct buffer lines = { 0 };

	sparklines_write(&lines, json_at(course, "over_time"));
	put_fenced(out, "text", buffer_string(&lines));
	buffer_release(&lines);
}

/* Appends bullets. An item is a string, or a fact's [name, text] pair. */
static void put_list(struct buffer *out, const json_t *items)
{
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);

		put_between(out, "- ", item, "\n");
		put_between(out, "- **", json_array_get(item, 0), ":** ");
		put_between(out, "", json_array_get(item, 1), "\n");
	}
}

static void put_block(struct buffer *out, const json_t *block)
{
	const json_t *body = json_at(block, "body");

	if (block_is(block, "code"))
		put_code(out, body);
	else if (block_is(block, "course"))
		put_course(out, body);
	else if (json_is_object(body))
		put_sheet(out, body);
	else if (json_is_array(body))
		put_list(out, body);
	else if (block_is(block, "title"))
		put_between(out, "# ", body, "\n");
	else if (block_is(block, "heading") || block_is(block, "appendix"))
		put_between(out, "## ", body, "\n");
	else if (block_is(block, "subheading"))
		put_between(out, "### ", body, "\n");
	else
		put_between(out, "", body, "\n");
}

void render_markdown(struct buffer *out, const struct answer *answer)
{
	json_t *shown = answer_shown(answer);
	json_t *rows = rows_of_reports(shown, answer->target);
	json_t *page = page_full(answer, shown, rows);

	for (size_t i = 0; i < json_array_size(page); i++) {
		const json_t *block = json_array_get(page, i);

		if (block_is(block, "chart"))
			continue;
		if (i > 0)
			buffer_puts(out, "\n");
		put_block(out, block);
	}
	json_abandon(page);
	json_abandon(rows);
	json_decref(shown);
}
