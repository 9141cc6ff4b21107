/* The rows of a trace that is a table, and the format that they are in. */
#ifndef TRACE_IMPORT_TRACE_TABLE_H
#define TRACE_IMPORT_TRACE_TABLE_H

#include "trace/import/formats.h"

struct trace_table {
	enum trace_format format; /* never auto */
	bool is_json;
	struct named_row cells; /* the latest row; before that, the names */

	struct input *input;
	struct csv csv;
};

/*
 * Finds the header or the first row, under any title. If the format is aisim,
 * that line is left unread. Release the table even after a failure.
 */
bool trace_table_open(struct trace_table *table, struct input *input,
		      const struct source *source, json_t *notes,
		      struct error *error);
void trace_table_release(struct trace_table *table);

/* Errors are not placed. */
enum read_result trace_table_next(struct trace_table *table,
				  struct error *error);

/* The error for a field that none of the row's names fills. Returns false. */
bool trace_table_refuse_absence(const struct trace_table *table,
				const struct trace_columns *columns,
				enum trace_field field, struct error *error);

#endif
