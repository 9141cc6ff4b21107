#include "base/csv.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Unquotes the cell at *cursor in place, and moves the cursor past it, or to
 * NULL. */
static const char *take_cell(char **cursor, char separator)
{
	char *from = *cursor + strspn(*cursor, " ");
	char *cell = from;
	char *to = from;

	for (bool quoted = false; *from && (quoted || *from != separator);
	     from++) {
		if (*from != '"')
			*to++ = *from;
		else if (quoted && from[1] == '"')
			*to++ = *from++;
		else
			quoted = !quoted;
	}
	*cursor = *from ? from + 1 : NULL;
	while (to > cell && to[-1] == ' ')
		to--;
	*to = '\0';
	return cell;
}

/* Returns whether any cell holds something. */
static bool split(struct csv_row *row, struct line line, char separator)
{
	bool filled = false;

	row->text.length = row->cells.count = 0;
	buffer_add(&row->text, line.text, line.length + 1);
	for (char *cursor = row->text.data; cursor;) {
		const char *cell = take_cell(&cursor, separator);

		filled |= *cell != '\0';
		VECTOR_PUSH(row->cells, cell);
	}
	return filled;
}

bool csv_start(struct csv *csv, struct input *input, struct error *error)
{
	struct line line;
	enum read_result result = input_line(input, &line, error);

	*csv = (struct csv){ input, ',' };
	if (result != READ_OK)
		return result == READ_END &&
		       error_set(error, "the file is empty");
	if (strncmp(line.text, "PAR1", 4) == 0) {
		error_set(error, "this is Parquet, not CSV");
		return error_hint(error, "pipe it in: duckdb -csv -c \"FROM "
					 "'FILE.parquet'\" | ...");
	}
	if (strpbrk(line.text, ",;\t"))
		csv->separator = *strpbrk(line.text, ",;\t");
	split(&csv->header, line, csv->separator);
	return true;
}

static void release_row(struct csv_row *row)
{
	buffer_release(&row->text);
	free(row->cells.items);
}

void csv_release(struct csv *csv)
{
	release_row(&csv->header);
	release_row(&csv->row);
}

int csv_column(const struct csv *csv, const char *name)
{
	for (size_t i = 0; i < csv->header.cells.count; i++)
		if (strcasecmp(csv->header.cells.items[i], name) == 0)
			return (int)i;
	return -1;
}

enum read_result csv_next(struct csv *csv, struct error *error)
{
	struct line line;
	enum read_result result;

	do
		result = input_line(csv->input, &line, error);
	while (result == READ_OK && !split(&csv->row, line, csv->separator));
	if (result != READ_OK ||
	    csv->row.cells.count == csv->header.cells.count)
		return result;
	error_set(error, "the row has %zu cells, and the header %zu",
		  csv->row.cells.count, csv->header.cells.count);
	return READ_FAILED;
}

const char *csv_text(const struct csv *csv, int column)
{
	return column < 0 ? "" : csv->row.cells.items[column];
}

bool csv_number(const struct csv *csv, int column, double *number,
		struct error *error)
{
	const char *text = csv_text(csv, column);
	char *end;

	*number = strtod(text, &end);
	return (*text && !*end && isfinite(*number)) ||
	       error_key(error, csv->header.cells.items[column],
			 "expected a number, got '%s'", text);
}

void csv_put_text(struct buffer *out, const char *text)
{
	buffer_puts(out, *text && strchr("=+-@\t\r", *text) ? "\"'" : "\"");
	for (; *text; text++)
		buffer_add(out, *text == '"' ? "\"\"" : text,
			   *text == '"' ? 2 : 1);
	buffer_puts(out, "\"");
}
