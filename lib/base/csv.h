/*
 * Rows under a header line. Commas, semicolons or tabs separate the cells, as
 * the header shows. A cell may be quoted, but not over a line end.
 */
#ifndef BASE_CSV_H
#define BASE_CSV_H

#include "base/alloc.h"
#include "base/input.h"

struct csv_row {
	struct buffer text;
	VECTOR(const char *) cells; /* without the spaces round them */
};

struct csv {
	struct input *input; /* borrowed */
	char separator;
	struct csv_row header, row;
};

/* Reads the header. Release the reader even after a failure. Errors are not
 * placed. */
bool csv_start(struct csv *csv, struct input *input, struct error *error);
void csv_release(struct csv *csv);

/* The index of a column, in any letter case, or -1. */
int csv_column(const struct csv *csv, const char *name);

/* Passes over rows whose cells are all empty. The others must be as wide as the
 * header. */
enum read_result csv_next(struct csv *csv, struct error *error);

/* The last row's cell; "" for column -1. */
const char *csv_text(const struct csv *csv, int column);

/* A finite number. */
bool csv_number(const struct csv *csv, int column, double *number,
		struct error *error);

/* Appends a quoted cell that no spreadsheet takes for a formula. */
void csv_put_text(struct buffer *out, const char *text);

#endif
