/*
 * This module finds, in each row of a recorded trace, the cell for each field
 * (a property of a request, such as its prompt length; see formats.h). It also
 * tells whether the row is one that the user's source.where keeps.
 */
#ifndef TRACE_IMPORT_COLUMNS_H
#define TRACE_IMPORT_COLUMNS_H

#include "base/hash.h"
#include "trace/import/trace_table.h"

/* Set the first two members, zero the rest, and call columns_start(). */
struct columns {
	const struct trace_table *table;
	const struct source *source;

	/* Of the present row. A cell is NULL if it is absent or empty. */
	const struct named_cell *cells[LOG_FIELDS];

	/* The unit of the latest cell of each field, as a time; may be NULL. */
	const char *units[LOG_FIELDS];

	bool seen[LOG_FIELDS]; /* some row has had a column for the field */

	/* The other members are private. */
	VECTOR(struct binding *) places; /* by the order of the last row */
	VECTOR(struct binding *) bindings;
	struct hash_table by_name;
	VECTOR(struct filter) filters;
	struct arena arena;
};

/* Prepares the filters. Release the columns afterwards. */
void columns_start(struct columns *columns);

/* Frees the memory of the columns, but not their table. */
void columns_release(struct columns *columns);

/*
 * Sets columns->cells from the table's present row, and *kept to whether
 * source.where keeps it. A row must match every column that source.where names,
 * with any one of the values given for that column. It fails if two columns for
 * one field disagree.
 */
bool columns_pick(struct columns *columns, bool *kept, struct error *error);

/*
 * Call this after the last row. It fails if source.where names a column that no
 * row has or a value that none matches, and lists those that there are.
 */
bool columns_check_filters(const struct columns *columns, struct error *error);

/* Appends to notes, a JSON array, a remark on columns that had no effect. */
void columns_note_unread(const struct columns *columns, json_t *notes);

#endif
