/*
 * A row of a table as named texts, whether it came as CSV or as a JSON line.
 * Numbers stay as they were written, so none is rounded.
 */
#ifndef IO_NAMED_ROW_H
#define IO_NAMED_ROW_H

#include "base/arena.h"
#include "io/csv.h"

struct named_cell {
	const char *name;
	const char *text; /* NULL where the row has no value */
	bool is_json;	  /* a number, list or word of JSON's, not a string */
};

/* All zeros is empty. Each call below replaces the last row. */
struct named_row {
	VECTOR(struct named_cell) row;
	struct arena arena;
};

/* Members of inner objects have dotted names. Errors are not placed. */
bool named_row_from_json(struct named_row *cells, struct line line,
			 struct error *error);

/* The cells point into the reader, at its header and at this row of it. */
void named_row_from_csv(struct named_row *cells, const struct csv *csv,
			const struct csv_row *row);

void named_row_release(struct named_row *cells);

/* Whether names differ only in letter case, spaces, hyphens and underscores. */
bool names_alike(const char *a, const char *b);

/* Whether the row has a name like this one, with a value or not. */
bool named_row_has(const struct named_row *cells, const char *name);

#endif
