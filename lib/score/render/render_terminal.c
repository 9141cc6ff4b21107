#include "score/render/render.h"

#include "io/text_table.h"
#include "score/render/page.h"
#include "score/render/rows.h"
#include "score/render/sheet.h"

enum {
	PAGE_WIDTH = 79,
	NAME_WIDTH = 13
};

/* Wraps under the start of the text, at spaces and control characters. */
static void put_wrapped(struct buffer *out, const char *lead, int width,
			const char *text)
{
	size_t start = out->length;

	buffer_printf(out, "%-*s", width, lead);

	size_t indent = out->length - start;
	size_t column = indent;

	while (*text) {
		size_t length = 0;

		while ((unsigned char)text[length] > ' ')
			length++;
		if (column > indent && column + 1 + length > PAGE_WIDTH) {
			buffer_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		}
		buffer_printf(out, "%s%.*s", column ? " " : "", (int)length,
			      text);
		column += (column > 0) + length;
		text += length + (text[length] != '\0');
	}
	buffer_puts(out, "\n");
}

static void put_facts(struct buffer *out, const json_t *facts,
		      const char *indent)
{
	for (size_t i = 0; i < json_array_size(facts); i++) {
		const json_t *fact = json_array_get(facts, i);

		buffer_puts(out, indent);
		put_wrapped(out, json_string_value(json_array_get(fact, 0)),
			    NAME_WIDTH - (int)strlen(indent),
			    json_string_value(json_array_get(fact, 1)));
	}
}

/* A band's title stands over all of its columns. */
static void add_heads(struct text_table *table, const json_t *columns)
{
	const char *band = "";
	bool banded = false;

	for (size_t i = 0; i < json_array_size(columns); i++) {
		table->left |= (unsigned)json_is_true(json_at(
				       json_array_get(columns, i), "left"))
			       << i;
		banded |= json_at(json_array_get(columns, i), "band") != NULL;
	}
	for (size_t i = 0; banded && i < json_array_size(columns); i++) {
		const char *own =
			json_text_at(json_array_get(columns, i), "band");

		if (i && strcmp(own, band) == 0)
			text_table_span(table);
		else
			text_table_cell(table, "%s", own);
		band = own;
	}
	if (banded)
		text_table_end_row(table);
	for (size_t i = 0; i < json_array_size(columns); i++)
		text_table_cell(
			table, "%s",
			json_text_at(json_array_get(columns, i), "title"));
	text_table_end_row(table);
}

/* A line under a row, if a cell has this key. The title goes under its name. */
static void add_aside(struct text_table *table, const json_t *cells,
		      const char *key, const char *title)
{
	bool wanted = false;

	for (size_t i = 0; i < json_array_size(cells); i++)
		wanted |= json_at(json_array_get(cells, i), key) != NULL;
	if (!wanted)
		return;
	for (size_t i = 0; i < json_array_size(cells); i++) {
		if (title && table->left >> i & 1) {
			text_table_cell(table, "%s%s", i ? "  " : "    ",
					title);
			title = NULL;
		} else {
			text_table_cell(
				table, "%s",
				json_text_at(json_array_get(cells, i), key));
		}
	}
	text_table_end_row(table);
}

/* A line of ranges under each run would bury a ranking. */
static void put_sheet(struct buffer *out, const json_t *sheet, bool of_runs)
{
	const json_t *rows = json_at(sheet, "rows");
	const char *group = "";
	struct text_table table = { 0 };

	add_heads(&table, json_at(sheet, "columns"));
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const json_t *cells = json_at(row, "cells");

		if (strcmp(group, json_text_at(row, "group")) != 0) {
			group = json_text_at(row, "group");
			text_table_cell(&table, "%s", group);
			text_table_end_row(&table);
		}
		for (size_t j = 0; j < json_array_size(cells); j++)
			text_table_cell(
				&table, "%s%s",
				!j && (table.left & 1 || *group) ? "  " : "",
				json_text_at(json_array_get(cells, j), "text"));
		text_table_end_row(&table);
		add_aside(&table, cells, "versus", "against the baseline");
		if (!of_runs || *group)
			add_aside(&table, cells, "range", RANGE_TITLE);
	}
	text_table_finish(&table, out, "");
}

static void put_block(struct buffer *out, const json_t *block)
{
	const json_t *body = json_at(block, "body");

	if (json_is_string(body))
		put_wrapped(out, "", 0, json_string_value(body));
	else if (json_is_object(body))
		put_sheet(out, body, block_is(block, "runs"));
	else if (block_is(block, "warnings"))
		for (size_t i = 0; i < json_array_size(body); i++)
			put_wrapped(out, "warning:", 0,
				    json_string_value(json_array_get(body, i)));
	else
		put_facts(out, body, block_is(block, "roles") ? "  " : "");
}

void render_terminal(struct buffer *out, const struct answer *answer)
{
	json_t *rows = rows_of_reports(answer->reports, answer_shown(answer));
	json_t *page = page_brief(answer, rows);

	for (size_t i = 0; i < json_array_size(page); i++) {
		const json_t *block = json_array_get(page, i);

		buffer_add(out, "\n",
			   i && !block_is(block, "roles") &&
				   !block_is(block, "origin"));
		put_block(out, block);
	}
	json_decref(page);
	json_decref(rows);
}
