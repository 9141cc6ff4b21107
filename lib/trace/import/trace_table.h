/*
 * This module opens a recorded trace (a log of requests) that is a table, in
 * CSV or JSON. It finds where the table starts and which format it has,
 * and then hands out its rows as named cells, in the same way for both kinds of
 * file.
 */
#ifndef TRACE_IMPORT_TRACE_TABLE_H
#define TRACE_IMPORT_TRACE_TABLE_H

#include "io/json_objects.h"
#include "trace/import/formats.h"
#include "trace/import/otlp.h"

struct trace_table {
	enum trace_format format; /* never TRACE_AUTO */
	const struct format_description *description;
	bool is_json;

	/* The latest row. Before the first, it has the names of the columns. */
	struct named_row cells;

	/* Rows in which the JSON of description->json_column is malformed. */
	size_t garbled_rows;

	struct input *input; /* borrowed */
	struct csv csv;
	struct json_objects objects;
	struct otlp_spans spans;
};

/*
 * Reads past any title to the CSV header or the first JSON line, and sets
 * table->format to source->format, or to the format that it detects if
 * source->format is TRACE_AUTO. If the result is TRACE_AISIM (aisim's own
 * request lines), the input is left at its first record, for import_requests().
 * If lines were passed over, a remark for the user is appended to notes, a JSON
 * array. Nothing else may read the input of a JSON document (json_objects.h)
 * from then on. Release the table even after a failure.
 */
bool trace_table_open(struct trace_table *table, struct input *input,
		      const struct source *source, json_t *notes,
		      struct error *error);

/* Frees what the table holds. The input stays open. */
void trace_table_release(struct trace_table *table);

/*
 * Reads the next row into table->cells, where it is valid until the next call.
 * The caller adds the file and the line to an error.
 */
enum read_result trace_table_next(struct trace_table *table,
				  struct error *error);

/*
 * Sets the error for a field (a property of a request, such as its prompt
 * length) that the present row lacks, and returns false. columns holds the
 * column names that the user gave, and may be NULL. If no column is for that
 * field, the hint lists the columns that there are.
 */
bool trace_table_refuse_absence(const struct trace_table *table,
				const struct trace_columns *columns,
				enum trace_field field, struct error *error);

#endif
