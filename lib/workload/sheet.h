/* The rows of a trace that is a table, and the format that they are in. */
#ifndef WORKLOAD_SHEET_H
#define WORKLOAD_SHEET_H

#include "workload/layout.h"

struct sheet {
	enum trace_format format; /* never auto */
	bool is_json;
	struct cells cells; /* the latest row; before that, the names */

	struct input *input;
	struct csv csv;
};

/*
 * Finds the header or the first row, under any title. If the format is aisim,
 * that line is left unread. Release the sheet even after a failure.
 */
bool sheet_open(struct sheet *sheet, struct input *input,
		const struct source *source, json_t *notes,
		struct error *error);
void sheet_release(struct sheet *sheet);

/* Errors are not placed. */
enum read_result sheet_next(struct sheet *sheet, struct error *error);

/* The error for a field that none of the row's names fills. Returns false. */
bool sheet_refuse_absence(const struct sheet *sheet,
			  const struct trace_columns *columns,
			  enum trace_field field, struct error *error);

#endif
