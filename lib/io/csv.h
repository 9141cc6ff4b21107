/*
 * Rows under a header line. Commas, semicolons, tabs or bars separate the
 * cells, as the header shows. A row's cell may be quoted over line ends, but
 * then loses its blank lines.
 */
#ifndef IO_CSV_H
#define IO_CSV_H

#include "base/alloc.h"
#include "io/input.h"

struct csv_row {
	struct buffer text;
	VECTOR(const char *) cells; /* without the spaces round them */
};

struct csv {
	struct input *input; /* borrowed */
	char separator;
	struct csv_row header, row;
};

/* Reads the header. Release it even after a failure. Errors are not placed. */
bool csv_start(struct csv *csv, struct input *input, struct error *error);

/* For a reader that finds the header itself, and sets only the input first. */
void csv_set_header(struct csv *csv, struct line line);

void csv_release(struct csv *csv);

/* The index of a column, in any letter case, or -1. */
int csv_column(const struct csv *csv, const char *name);

/*
 * Passes over empty rows, and the header if it comes again. The others must be
 * as wide as the header.
 */
enum read_result csv_next(struct csv *csv, struct error *error);

/* The last row's cell; "" for column -1. */
const char *csv_text(const struct csv *csv, int column);

/* A finite number. */
bool csv_number(const struct csv *csv, int column, double *number,
		struct error *error);

/* Appends a quoted cell that no spreadsheet takes for a formula. */
void csv_put_text(struct buffer *out, const char *text);

#endif
