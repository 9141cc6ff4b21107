/*
 * A named row is one row of a recorded trace (a log of requests) as pairs of
 * name and text, whether it came as CSV or as a line of JSON. The trace
 * importer thus treats both alike. Numbers stay as they were written, because
 * jansson would round exact times and refuse 64-bit ids.
 */
#ifndef IO_NAMED_ROW_H
#define IO_NAMED_ROW_H

#include "base/arena.h"
#include "io/csv.h"

struct named_cell {
	const char *name;

	/* NULL where the row has no value, or a word for none such as "NaN". */
	const char *text;

	/*
	 * Whether the text is a JSON number, a list or a literal such as true,
	 * and not a string.
	 */
	bool is_json;
};

/* All zeros is an empty row. Filling it again invalidates its earlier cells. */
struct named_row {
	VECTOR(struct named_cell) row;
	struct arena arena;
};

/*
 * Fills *cells from a line that holds one JSON object. Members of inner objects
 * get dotted names, such as "usage.input". A list stays as its text. The caller
 * adds the file and line to an error.
 */
bool named_row_from_json(struct named_row *cells, struct line line,
			 struct error *error);

/*
 * Fills *cells from row, which must have as many cells as csv->header. The
 * header gives the names. The cells borrow their names and texts from the
 * reader.
 */
void named_row_from_csv(struct named_row *cells, const struct csv *csv,
			const struct csv_row *row);

/*
 * If the cell of this name holds a whole JSON object as text, as a database
 * exports one, appends its members as cells with dotted names. Returns false,
 * and appends none, if the text only starts as an object does.
 */
bool named_row_unfold(struct named_row *cells, const char *name);

/* Empties the row and its arena, for a caller that adds cells itself. */
void named_row_clear(struct named_row *cells);

/* Frees the row's memory. */
void named_row_release(struct named_row *cells);

/* Returns whether a text is empty, or a word for none such as "NaN". */
bool text_is_gap(const char *text);

/*
 * Returns whether two names are equal but for letter case, spaces, hyphens and
 * underscores.
 */
bool names_alike(const char *a, const char *b);

/*
 * Returns whether the row has a cell whose name matches by names_alike(), even
 * one without a value.
 */
bool named_row_has(const struct named_row *cells, const char *name);

#endif
