#include "score/render/render.h"

#include "io/text_table.h"
#include "score/render/page.h"
#include "score/render/rows.h"
#include "score/render/sheet.h"
#include "score/render/sparklines.h"

enum {
	PAGE_WIDTH = 79,
	RANK_WIDTH = 2, /* of the numbers before captions */
	NAME_WIDTH = 13 /* of the column of facts' names */
};

/*
 * Appends the lead, padded to the width, and then the text. The text wraps at
 * spaces and control characters, and its later lines start under its first.
 */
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
		if (column > 0) {
			buffer_puts(out, " ");
			column++;
		}
		buffer_add(out, text, length);
		column += length;
		text += length;
		if (*text)
			text++;
	}
	buffer_puts(out, "\n");
}

static void put_facts(struct buffer *out, const json_t *facts,
		      const char *indent)
{
	for (size_t i = 0; i < json_array_size(facts); i++) {
		const json_t *fact = json_array_get(facts, i);
		struct buffer lead = { 0 };

		buffer_printf(&lead, "%s%s", indent,
			      json_string_value(json_array_get(fact, 0)));
		put_wrapped(out, buffer_string(&lead), NAME_WIDTH,
			    json_string_value(json_array_get(fact, 1)));
		buffer_release(&lead);
	}
}

/* Adds the row of column titles, under a row of bands if any column has one. */
static void add_heads(struct text_table *table, const json_t *columns)
{
	const char *band = "";
	bool banded = false;

	for (size_t i = 0; i < json_array_size(columns); i++) {
		const json_t *column = json_array_get(columns, i);

		if (json_is_true(json_at(column, "left")))
			table->left |= 1U << i;
		if (json_at(column, "band"))
			banded = true;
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

/*
 * Adds a line under a row with each cell's annotation at this key, if any cell
 * has one. The title goes in the first column that is aligned left.
 */
static void add_annotations(struct text_table *table, const json_t *cells,
			    const char *key, const char *title)
{
	bool wanted = false;

	for (size_t i = 0; i < json_array_size(cells); i++)
		if (json_at(json_array_get(cells, i), key))
			wanted = true;
	if (!wanted)
		return;
	for (size_t i = 0; i < json_array_size(cells); i++) {
		if (title && (table->left & (1U << i))) {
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

/* Appends a sheet as a table. of_runs says that each of its rows is a run. */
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

		bool indented = (table.left & 1) || *group;

		for (size_t j = 0; j < json_array_size(cells); j++)
			text_table_cell(
				&table, "%s%s", j == 0 && indented ? "  " : "",
				json_text_at(json_array_get(cells, j), "text"));
		text_table_end_row(&table);
		add_annotations(&table, cells, "versus",
				"against the baseline");
		/* A line of ranges under each run would bury a ranking. */
		if (!of_runs || *group)
			add_annotations(&table, cells, "range", RANGE_TITLE);
	}
	text_table_finish(&table, out, "");
}

static bool is_caption(const json_t *sheet, size_t column)
{
	return json_at(json_array_get(json_at(sheet, "columns"), column),
		       "caption");
}

/* Returns a new array of one item for each column that holds figures. */
static json_t *figures_among(const json_t *items, const json_t *sheet)
{
	json_t *figures = json_array();

	for (size_t i = 1; i < json_array_size(items); i++)
		if (!is_caption(sheet, i))
			json_array_append(figures, json_array_get(items, i));
	return figures;
}

/* Appends a table of the sheet without its first column and its captions. */
static void put_figures(struct buffer *out, const json_t *sheet)
{
	const json_t *rows = json_at(sheet, "rows");
	json_t *figures = json_pack(
		"{s:o, s:[]}", "columns",
		figures_among(json_at(sheet, "columns"), sheet), "rows");

	/* An empty first column lets the first figures align to the right. */
	json_array_insert_new(json_at(figures, "columns"), 0, json_object());
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *cells = figures_among(
			json_at(json_array_get(rows, i), "cells"), sheet);

		json_array_insert_new(cells, 0,
				      json_pack("{s:s}", "text", "  "));
		json_append_under(figures, "rows",
				  json_pack("{s:o}", "cells", cells));
	}
	put_sheet(out, figures, true);
	json_decref(figures);
}

/*
 * Appends a row's number and its captions, on one line if they fit, and else
 * each on its own.
 */
static void put_captions(struct buffer *out, const json_t *cells,
			 const json_t *sheet)
{
	const char *lead = json_text_at(json_array_get(cells, 0), "text");
	struct buffer line = { 0 };

	for (size_t i = 0; i < json_array_size(cells); i++) {
		const char *text =
			json_text_at(json_array_get(cells, i), "text");

		if (!is_caption(sheet, i) || !*text)
			continue;
		if (line.length &&
		    RANK_WIDTH + line.length + strlen(text) + 3 > PAGE_WIDTH) {
			buffer_puts(&line, ":");
			put_wrapped(out, lead, RANK_WIDTH,
				    buffer_string(&line));
			line.length = 0;
			lead = "";
		}
		buffer_printf(&line, "%s%s", line.length ? ": " : "", text);
	}
	put_wrapped(out, lead, RANK_WIDTH, buffer_string(&line));
	buffer_release(&line);
}

/*
 * Appends a sheet whose rows are too long for one line: each has its captions
 * first, and its figures below them.
 */
static void put_captioned_sheet(struct buffer *out, const json_t *sheet)
{
	const json_t *rows = json_at(sheet, "rows");
	struct buffer table = { 0 };
	size_t lines = 0;

	put_figures(&table, sheet);
	for (const char *at = buffer_string(&table); *at; at++)
		if (*at == '\n')
			lines++;
	/* The table ends with one line for each row. */
	for (const char *line = table.data; lines; lines--) {
		size_t length = strcspn(line, "\n") + 1;

		if (lines <= json_array_size(rows)) {
			const json_t *row = json_array_get(
				rows, json_array_size(rows) - lines);

			put_captions(out, json_at(row, "cells"), sheet);
		}
		buffer_add(out, line, length);
		line += length;
	}
	buffer_release(&table);
}

static void put_block(struct buffer *out, const json_t *block)
{
	const json_t *body = json_at(block, "body");

	if (json_is_string(body))
		put_wrapped(out, "", 0, json_string_value(body));
	else if (block_is(block, "course"))
		sparklines_write(out, json_at(body, "over_time"));
	else if (is_caption(body, 1))
		put_captioned_sheet(out, body);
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
	json_t *shown = answer_shown(answer);
	json_t *rows = rows_of_reports(shown, answer->target);
	json_t *page = page_brief(answer, shown, rows);

	for (size_t i = 0; i < json_array_size(page); i++) {
		const json_t *block = json_array_get(page, i);

		if (i > 0 && !block_is(block, "roles") &&
		    !block_is(block, "origin"))
			buffer_puts(out, "\n");
		put_block(out, block);
	}
	json_abandon(page);
	json_abandon(rows);
	json_decref(shown);
}
