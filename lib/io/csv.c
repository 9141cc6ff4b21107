#include "io/csv.h"

#include <csv.h>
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

/* libcsv's parser, and the row into which its callbacks put the cells. */
struct splitter {
	struct csv_parser parser;
	struct csv_row *row;
	size_t cell_count;
	bool row_ended;
};

/* Drops the cells beyond the first that is past the limit. */
static void add_cell(void *cell, size_t length, void *context)
{
	struct splitter *splitter = context;
	const char *text = cell;

	if (splitter->cell_count > CELLS_MAX)
		return;
	splitter->cell_count++;
	while (length && text[length - 1] == ' ')
		length--;
	buffer_add(&splitter->row->text, text, length);
	buffer_add(&splitter->row->text, "", 1);
}

static void end_row(int terminator, void *context)
{
	struct splitter *splitter = context;

	(void)terminator;
	splitter->row_ended = true;
}

/* Only input.h decides where lines end, so a stray carriage return is text. */
static int is_line_feed(unsigned char character)
{
	return character == '\n';
}

static void splitter_start(struct splitter *splitter, struct csv_row *row,
			   char separator)
{
	*splitter = (struct splitter){ .row = row };
	row->text.length = 0;
	csv_init(&splitter->parser, CSV_STRICT);
	csv_set_delim(&splitter->parser, (unsigned char)separator);
	csv_set_term_func(&splitter->parser, is_line_feed);
}

/* Returns how many bytes libcsv took, which is all but for a stray quote. */
static size_t feed(struct splitter *splitter, const char *text, size_t length)
{
	struct csv_parser *parser = &splitter->parser;

	/* libcsv's own fixed step would be too slow for a long cell. */
	csv_set_blk_size(parser, csv_get_buffer_size(parser) + length + 1);

	size_t taken =
		csv_parse(parser, text, length, add_cell, end_row, splitter);

	if (csv_error(parser) == CSV_ENOMEM)
		alloc_checked(NULL);
	return taken;
}

/*
 * Adds one line to the row. Returns false if text follows a cell's closing
 * quote, where libcsv's lenient mode would silently swallow the next rows. A
 * quote inside an unquoted cell, as in 5" disk, is harmless and is let through.
 */
static bool splitter_add(struct splitter *splitter, struct line line)
{
	size_t at = feed(splitter, line.text, line.length);

	while (at < line.length && line.text[at] == '"') {
		csv_set_opts(&splitter->parser, 0);
		at += feed(splitter, line.text + at, 1);
		csv_set_opts(&splitter->parser, CSV_STRICT);
		at += feed(splitter, line.text + at, line.length - at);
	}
	return at == line.length;
}

/*
 * Leaves out the empty cells at the end of a row beyond the given width, unless
 * the row is past the limit on cells.
 */
static void trim_row(struct csv_row *row, size_t width)
{
	while (row->cells.count > width && row->cells.count <= CELLS_MAX &&
	       !*row->cells.items[row->cells.count - 1])
		row->cells.count--;
}

/* Frees the parser, lists the row's cells, and trims it to the width. */
static void splitter_finish(struct splitter *splitter, size_t width)
{
	struct csv_row *row = splitter->row;

	csv_fini(&splitter->parser, add_cell, NULL, splitter);
	csv_free(&splitter->parser);

	const char *cell = row->text.data;

	row->cells.count = 0;
	for (size_t i = 0; i < splitter->cell_count; i++) {
		VECTOR_PUSH(row->cells, cell);
		cell += strlen(cell) + 1;
	}
	trim_row(row, width);
}

/* The line may turn out to be a title or JSON, so bad quoting only ends it. */
static void split_header(struct csv *csv, struct line line, char separator)
{
	struct splitter splitter;

	splitter_start(&splitter, &csv->header, separator);
	splitter_add(&splitter, line);
	splitter_finish(&splitter, SIZE_MAX);
}

void csv_set_header(struct csv *csv, struct line line)
{
	size_t most_cells = 1;

	csv->separator = separators[0];
	for (const char *separator = separators; *separator; separator++) {
		if (!strchr(line.text, *separator))
			continue;
		split_header(csv, line, *separator);
		if (csv->header.cells.count > most_cells) {
			most_cells = csv->header.cells.count;
			csv->separator = *separator;
		}
	}
	split_header(csv, line, csv->separator);
}

bool csv_start(struct csv *csv, struct input *input, struct error *error)
{
	struct line line;
	enum read_result result = input_line(input, &line, error);

	*csv = (struct csv){ .input = input };
	if (result == READ_FAILED)
		return false;
	if (result == READ_END)
		return error_set(error, "the file is empty");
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

/* Blames the line on which the row starts, as its quote is the likely fault. */
static bool blame_quote(const struct csv *csv, size_t first_line,
			struct error *error)
{
	error_hint(error, "close it, and double any quote inside it");
	return error_at(error, input_name(csv->input), first_line);
}

/* Splits a row's first line, and reads more lines while a quote stays open. */
static bool split_row(struct csv *csv, struct splitter *splitter,
		      struct line line, struct error *error)
{
	size_t first_line = input_line_number(csv->input);
	size_t row_bytes = 0;

	for (;;) {
		if (strlen(line.text) != line.length) {
			error_set(error, "the row holds a NUL character");
			return error_hint(error,
					  "the file is damaged; copy it again");
		}
		if (!splitter_add(splitter, line)) {
			error_set(error, "a quote that opens in this row does "
					 "not close at the end of its cell");
			return blame_quote(csv, first_line, error);
		}
		feed(splitter, "\n", 1);
		if (splitter->row_ended)
			return true;
		row_bytes += line.length + 1;
		if (row_bytes > TEXT_MAX_MIB * MIB) {
			error_limit(error,
				    "a quote that opens in this row is not "
				    "closed within %d MiB",
				    TEXT_MAX_MIB);
			return blame_quote(csv, first_line, error);
		}

		enum read_result result = input_line(csv->input, &line, error);

		if (result == READ_FAILED)
			return false;
		if (result == READ_END) {
			error_set(error, "a quote that opens in this row is "
					 "never closed");
			return blame_quote(csv, first_line, error);
		}
	}
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

/*
 * Splits a line that has no quote, as libcsv would but several times as fast.
 * Returns false for any other line, and for one that may have too many cells.
 */
static bool split_plain_row(struct csv *csv, struct line line)
{
	struct csv_row *row = &csv->row;
	const char *at = line.text;
	const char *end = at + line.length;

	if (line.length >= CELLS_MAX || strcspn(at, "\"") != line.length)
		return false;
	row->text.length = 0;
	row->cells.count = 0;

	char *to = buffer_room(&row->text, line.length + 1);

	while (at <= end) {
		const char *stop =
			memchr(at, csv->separator, (size_t)(end - at));
		const char *next = (stop ? stop : end) + 1;

		for (stop = next - 1; stop > at && is_blank(stop[-1]);)
			stop--;
		while (at < stop && is_blank(*at))
			at++;
		VECTOR_PUSH(row->cells, to);
		memcpy(to, at, (size_t)(stop - at));
		to += stop - at;
		*to++ = '\0';
		at = next;
	}
	row->text.length = (size_t)(to - row->text.data);
	trim_row(row, csv->header.cells.count);
	return true;
}

static enum read_result read_row(struct csv *csv, struct error *error)
{
	struct splitter splitter;
	struct line line;
	enum read_result result = input_line(csv->input, &line, error);

	if (result != READ_OK)
		return result;
	if (split_plain_row(csv, line))
		return READ_OK;
	splitter_start(&splitter, &csv->row, csv->separator);

	bool ok = split_row(csv, &splitter, line, error);

	splitter_finish(&splitter, csv->header.cells.count);
	return ok ? READ_OK : READ_FAILED;
}

/* Files that were joined repeat the header, perhaps after a byte order mark. */
static bool is_empty_or_header(const struct csv *csv)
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
	while (result == READ_OK && is_empty_or_header(csv));
	if (result != READ_OK)
		return result;
	if (row->cells.count > CELLS_MAX || header->cells.count > CELLS_MAX) {
		error_limit(error, "over %d columns", CELLS_MAX);
		error_hint(error, "write one row on each line");
		return READ_FAILED;
	}
	/* Trailing tabs are trimmed, so unnamed columns are optional. */
	while (row->cells.count < header->cells.count &&
	       (csv->separator == '\t' ||
		!*header->cells.items[row->cells.count]))
		VECTOR_PUSH(row->cells, "");
	if (row->cells.count == header->cells.count)
		return READ_OK;
	error_set(error, "the row has %zu cells, and the header %zu",
		  row->cells.count, header->cells.count);
	if (row->cells.count < header->cells.count)
		error_hint(error, "complete the row, or remove it");
	else
		error_hint(error, "put a cell that holds a '%c' in quotes",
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
	if (*text && !*end && isfinite(*number))
		return true;
	return error_key(error, csv->header.cells.items[column],
			 "expected a number, got '%s'", text);
}

void csv_put_text(struct buffer *out, const char *text)
{
	buffer_puts(out, "\"");
	if (*text && strchr("=+-@\t\r", *text))
		buffer_puts(out, "'");
	for (; *text; text++) {
		if (*text == '"')
			buffer_puts(out, "\"");
		buffer_add(out, text, 1);
	}
	buffer_puts(out, "\"");
}
