#include "base/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/invariant.h"

enum {
	COLUMNS_MAX = 32,
	CELL_MAX = 4096,
	GAP = 2
};

void table_cell(struct table *table, const char *format, ...)
{
	char text[CELL_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ')
			*c = ' ';
	VECTOR_PUSH(table->cells, arena_string(&table->arena, text));
}

struct grouped number_grouped(double value, int places)
{
	struct grouped grouped = { 0 };
	char plain[32];
	char *to = grouped.text;

	if (!(fabs(value) < 1e18)) {
		snprintf(grouped.text, sizeof(grouped.text), "%.3g", value);
		return grouped;
	}
	snprintf(plain, sizeof(plain), "%.*f", places, value);

	size_t whole = strcspn(plain, ".");

	for (size_t i = 0; plain[i]; i++) {
		if (i > (value < 0) && i < whole && (whole - i) % 3 == 0)
			*to++ = ',';
		*to++ = plain[i];
	}
	return grouped;
}

void table_number(struct table *table, double value, int places)
{
	table_cell(table, "%s", number_grouped(value, places).text);
}

void table_end_row(struct table *table)
{
	VECTOR_PUSH(table->cells, NULL);
}

void table_row(struct table *table, const char *cells)
{
	for (;; cells++) {
		size_t length = strcspn(cells, "|");

		table_cell(table, "%.*s", (int)length, cells);
		cells += length;
		if (!*cells)
			break;
	}
	table_end_row(table);
}

/* Characters, not bytes: UTF-8 continuation bytes take no room. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += ((unsigned char)*text & 0xc0) != 0x80;
	return width;
}

static void end_line(struct buffer *out)
{
	while (out->length && out->data[out->length - 1] == ' ')
		out->length--;
	buffer_puts(out, "\n");
}

void table_finish(struct table *table, struct buffer *out, const char *indent)
{
	int widths[COLUMNS_MAX] = { 0 };
	size_t column = 0;

	for (size_t i = 0; i < table->cells.count; i++) {
		const char *cell = table->cells.items[i];

		INVARIANT(column < COLUMNS_MAX);
		if (cell && width_of(cell) > widths[column])
			widths[column] = width_of(cell);
		column = cell ? column + 1 : 0;
	}
	for (size_t i = 0; i < table->cells.count; i++) {
		const char *cell = table->cells.items[i];

		if (!cell) {
			end_line(out);
			column = 0;
			continue;
		}

		int padding = widths[column] - width_of(cell);
		bool left = (table->left | 1) >> column & 1;

		buffer_printf(out, "%s%*s%s%*s", column ? "" : indent,
			      left ? 0 : padding, "", cell,
			      GAP + (left ? padding : 0), "");
		column++;
	}
	free(table->cells.items);
	arena_release(&table->arena);
	*table = (struct table){ 0 };
}
