/*
 * This module reads a table that has a header line, one row at a time: traces,
 * kernel timings and lists of calibration runs. It also quotes cells for CSV
 * output.
 *
 * The separator is whichever of comma, semicolon, tab and bar splits the header
 * into the most cells. libcsv splits the rows that have quotes. A quoted cell
 * may span lines, but loses its blank lines.
 *
 * Callers add the file and line to an error with input_locate(), which leaves
 * alone the errors that have them already.
 */
#ifndef IO_CSV_H
#define IO_CSV_H

#include "base/alloc.h"
#include "io/input.h"

struct csv_row {
	/* The cells without their quotes, each followed by a NUL. */
	struct buffer text;

	/*
	 * Where each cell starts in the text member. Spaces round a cell are
	 * dropped.
	 */
	VECTOR(const char *) cells;
};

/*
 * A reader of one table. The row member holds the row that csv_next() last
 * read, and the next call overwrites it.
 */
struct csv {
	struct input *input; /* borrowed */
	char separator;
	struct csv_row header, row;
};

/*
 * Initialises the reader, and takes the input's next line as the header. Fails
 * if there is no line. Call csv_release() even after a failure.
 */
bool csv_start(struct csv *csv, struct input *input, struct error *error);

/*
 * Takes a line as the header, and chooses the separator from it. This replaces
 * csv_start() for a caller that looks for the header below a title: that caller
 * first zeroes the reader and sets csv->input, and may then try one line after
 * another.
 */
void csv_set_header(struct csv *csv, struct line line);

/* Frees the reader's memory. The input stays open. */
void csv_release(struct csv *csv);

/* Returns the index of the column with this name in any letter case, or -1. */
int csv_column(const struct csv *csv, const char *name);

/*
 * Reads the next row into csv->row, which then has as many cells as the header.
 * It skips empty rows and repeats of the header. It fails on a row of another
 * width, and on bad quoting.
 */
enum read_result csv_next(struct csv *csv, struct error *error);

/* Returns a cell of the current row, or "" for column -1. */
const char *csv_text(const struct csv *csv, int column);

/*
 * Reads a cell of the current row as a finite number, or fails with the
 * column's name as the error's key. The column must exist.
 */
bool csv_number(const struct csv *csv, int column, double *number,
		struct error *error);

/*
 * Appends text as a quoted cell. If a spreadsheet would take the text for a
 * formula, an apostrophe goes before it.
 */
void csv_put_text(struct buffer *out, const char *text);

#endif
