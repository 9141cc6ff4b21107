#include "io/csv.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

enum {
	CELLS_MAX = 100000 /* in a row */
};

static const char separators[] = ",;\t|";

/* A quote within a cell, as in 5" disk, opens nothing. */
struct quoting {
	char separator;
	enum {
		CELL_AHEAD,
		CELL_BARE,
		CELL_QUOTED,
		CELL_CLOSED
	} state;
};

enum character {
	CHARACTER_TEXT,
	CHARACTER_MARKUP,
	CHARACTER_SEPARATOR
};

static enum character classify(struct quoting *quoting, char character)
{
	bool quote = character == '"';

	if (quoting->state == CELL_QUOTED) {
		quoting->state = quote ? CELL_CLOSED : CELL_QUOTED;
		return quote ? CHARACTER_MARKUP : CHARACTER_TEXT;
	}
	if (character == quoting->separator) {
		quoting->state = CELL_AHEAD;
		return CHARACTER_SEPARATOR;
	}
	if (quoting->state == CELL_AHEAD && (quote || character == ' ')) {
		quoting->state = quote ? CELL_QUOTED : CELL_AHEAD;
		return CHARACTER_MARKUP;
	}
	quoting->state = quote && quoting->state == CELL_CLOSED ? CELL_QUOTED
								: CELL_BARE;
	return CHARACTER_TEXT;
}

static void end_cell(struct buffer *text)
{
	while (text->length && text->data[text->length - 1] == ' ')
		text->length--;
	buffer_add(text, "", 1);
}

/* Adds a line to a row's text: its cells unquoted, with a NUL after each. */
static void add_line(struct csv_row *row, struct quoting *quoting,
		     const char *line)
{
	for (size_t ended = 0; *line && ended < CELLS_MAX; line++) {
		enum character kind = classify(quoting, *line);

		if (kind == CHARACTER_TEXT)
			buffer_add(&row->text, line, 1);
		else if (kind == CHARACTER_SEPARATOR)
			end_cell(&row->text);
		ended += kind == CHARACTER_SEPARATOR;
	}
}

/*
 * Leaves out the empty cells at the end, beyond this many. A row that is past
 * the limit stays one cell over it.
 */
static void end_row(struct csv_row *row, size_t width)
{
	end_cell(&row->text);
	row->cells.count = 0;
	for (const char *cell = row->text.data;
	     cell < row->text.data + row->text.length &&
	     row->cells.count <= CELLS_MAX;
	     cell += strlen(cell) + 1)
		VECTOR_PUSH(row->cells, cell);
	while (row->cells.count > width && row->cells.count <= CELLS_MAX &&
	       !*row->cells.items[row->cells.count - 1])
		row->cells.count--;
}

static size_t count_cells(const char *line, char separator)
{
	struct quoting quoting = { separator };
	size_t cells = 1;

	if (!strchr(line, separator))
		return cells;
	for (; *line && cells <= CELLS_MAX; line++)
		cells += classify(&quoting, *line) == CHARACTER_SEPARATOR;
	return cells;
}

void csv_set_header(struct csv *csv, struct line line)
{
	size_t most = 0;

	for (const char *separator = separators; *separator; separator++) {
		size_t cells = count_cells(line.text, *separator);

		if (cells > most) {
			most = cells;
			csv->separator = *separator;
		}
	}
	csv->header.text.length = 0;
	add_line(&csv->header, &(struct quoting){ csv->separator }, line.text);
	end_row(&csv->header, SIZE_MAX);
}

bool csv_start(struct csv *csv, struct input *input, struct error *error)
{
	struct line line;
	enum read_result result = input_line(input, &line, error);

	*csv = (struct csv){ input };
	if (result != READ_OK)
		return result == READ_END &&
		       error_set(error, "the file is empty");
	csv_set_header(csv, line);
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

static enum read_result read_row(struct csv *csv, struct error *error)
{
	struct quoting quoting = { csv->separator };
	size_t first_line = 0;
	struct line line;
	enum read_result result;

	csv->row.text.length = 0;
	while ((result = input_line(csv->input, &line, error)) == READ_OK) {
		if (strlen(line.text) != line.length) {
			error_set(error, "the row holds a NUL character");
			error_hint(error, "the file is damaged; copy it again");
			return READ_FAILED;
		}
		add_line(&csv->row, &quoting, line.text);
		if (quoting.state != CELL_QUOTED) {
			end_row(&csv->row, csv->header.cells.count);
			return READ_OK;
		}
		if (!first_line)
			first_line = input_line_number(csv->input);
		if (csv->row.text.length > TEXT_MAX_MIB * MIB)
			break;
		buffer_add(&csv->row.text, "\n", 1);
	}
	if (result == READ_FAILED || !first_line)
		return result;
	if (result == READ_END)
		error_set(error,
			  "a quote that opens in this row is never closed");
	else
		error_set(error,
			  "a quote that opens in this row is not "
			  "closed within %d MiB",
			  TEXT_MAX_MIB);
	error_hint(error, "close it, and double any quote inside it");
	error_at(error, input_name(csv->input), first_line);
	return READ_FAILED;
}

/* Files that were joined repeat the header, perhaps after a byte order mark. */
static bool holds_nothing(const struct csv *csv)
{
	const struct buffer *row = &csv->row.text;
	const struct buffer *header = &csv->header.text;
	size_t mark = byte_order_mark_length(row->data);
	size_t empty = 0;

	while (empty < row->length && !row->data[empty])
		empty++;
	return empty == row->length ||
	       (row->length - mark == header->length &&
		memcmp(row->data + mark, header->data, header->length) == 0);
}

enum read_result csv_next(struct csv *csv, struct error *error)
{
	const struct csv_row *header = &csv->header;
	struct csv_row *row = &csv->row;
	enum read_result result;

	do
		result = read_row(csv, error);
	while (result == READ_OK && holds_nothing(csv));
	if (result != READ_OK)
		return result;
	if (row->cells.count > CELLS_MAX || header->cells.count > CELLS_MAX) {
		error_set(error, "over %d columns", CELLS_MAX);
		error_hint(error, "write one row on each line");
		return READ_FAILED;
	}
	/* Tabs at the end of a line are lost, and so may unnamed columns be. */
	while (row->cells.count < header->cells.count &&
	       (csv->separator == '\t' ||
		!*header->cells.items[row->cells.count]))
		VECTOR_PUSH(row->cells, "");
	if (row->cells.count == header->cells.count)
		return READ_OK;
	error_set(error, "the row has %zu cells, and the header %zu",
		  row->cells.count, header->cells.count);
	error_hint(error,
		   row->cells.count < header->cells.count
			   ? "complete the row, or remove it"
			   : "put a cell that holds a '%c' in quotes",
		   csv->separator);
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
