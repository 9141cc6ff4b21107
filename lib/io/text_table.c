#include "io/text_table.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "base/invariant.h"

enum {
	COLUMNS_MAX = 32,
	GAP = 2
};

/* A placeholder, known by its address, in each further column of a span. */
static const char spanned[] = "spanned";

void text_table_cell(struct text_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = arena_vprintf(&table->arena, format, arguments);
	va_end(arguments);

	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ')
			*c = ' ';
	VECTOR_PUSH(table->cells, text);
}

void text_table_number(struct text_table *table, double value, int places)
{
	text_table_cell(table, "%s", number_grouped(value, places).text);
}

void text_table_span(struct text_table *table)
{
	VECTOR_PUSH(table->cells, spanned);
}

void text_table_end_row(struct text_table *table)
{
	VECTOR_PUSH(table->cells, NULL);
}

void text_table_row(struct text_table *table, const char *cells)
{
	for (;; cells++) {
		size_t length = strcspn(cells, "|");

		text_table_cell(table, "%.*s", (int)length, cells);
		cells += length;
		if (!*cells)
			break;
	}
	text_table_end_row(table);
}

/* Characters, not bytes: UTF-8 continuation bytes take no room. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		if (((unsigned char)*text & 0xc0) != 0x80)
			width++;
	return width;
}

static void end_line(struct buffer *out)
{
	while (out->length && out->data[out->length - 1] == ' ')
		out->length--;
	buffer_puts(out, "\n");
}

/* How many columns the cell at this index covers. A heading covers none. */
static size_t span_at(const struct text_table *table, size_t index,
		      size_t column)
{
	size_t span = 1;

	if (!column && !table->cells.items[index + 1])
		return 0;
	while (table->cells.items[index + span] == spanned)
		span++;
	return span;
}

/* How much narrower a cell is than the columns that it covers. */
static int slack_of(const char *cell, const int *widths, size_t span)
{
	int room = -GAP;

	for (size_t i = 0; i < span; i++)
		room += widths[i] + GAP;
	return span ? room - width_of(cell) : 0;
}

/* Widens the columns to widen_columns either the cells that span, or the
 * others. */
static void widen_columns(const struct text_table *table, int *widths,
			  bool spanning)
{
	size_t column = 0;

	for (size_t i = 0; i < table->cells.count; i++) {
		const char *cell = table->cells.items[i];
		size_t span =
			cell && cell != spanned ? span_at(table, i, column) : 0;

		INVARIANT(column + span < COLUMNS_MAX);
		if (span && (span > 1) == spanning)
			widths[column] -= (int)min64(
				0, slack_of(cell, widths + column, span));
		column = cell ? column + 1 : 0;
	}
}

static void put_repeated(struct buffer *out, char character, int width)
{
	for (int i = 0; i < width; i++)
		buffer_add(out, &character, 1);
}

/* Centres the text, between dashes if there is room for them. */
static void put_spanning(struct buffer *out, const char *text, int slack)
{
	int before = slack / 2;
	int after = slack - before;

	if (*text && slack >= 4) {
		put_repeated(out, '-', before - 1);
		buffer_printf(out, " %s ", text);
		put_repeated(out, '-', after - 1);
	} else {
		buffer_printf(out, "%*s%s%*s", before, "", text, after, "");
	}
	put_repeated(out, ' ', GAP);
}

void text_table_finish(struct text_table *table, struct buffer *out,
		       const char *indent)
{
	int widths[COLUMNS_MAX] = { 0 };
	size_t column = 0;

	widen_columns(table, widths, false);
	widen_columns(table, widths, true);
	for (size_t i = 0; i < table->cells.count; i++) {
		const char *cell = table->cells.items[i];

		if (!cell) {
			end_line(out);
			column = 0;
			continue;
		}

		size_t span = span_at(table, i, column);
		int slack = slack_of(cell, widths + column, span);
		bool left = !column || table->left & (1u << column);

		if (!column)
			buffer_puts(out, indent);
		if (span > 1) {
			put_spanning(out, cell, slack);
			i += span - 1;
		} else if (left) {
			buffer_printf(out, "%s%*s", cell, slack + GAP, "");
		} else {
			buffer_printf(out, "%*s%s%*s", slack, "", cell, GAP,
				      "");
		}
		column += span;
	}
	free(table->cells.items);
	arena_release(&table->arena);
	*table = (struct text_table){ 0 };
}
