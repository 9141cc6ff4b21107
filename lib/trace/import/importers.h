/*
 * This header declares the steps of import_read(), which turns a recorded trace
 * into requests. It is private to this folder. One of the first two functions
 * reads the rows, and the last three then put them in order.
 *
 * Wherever there are notes, they are a JSON array to which a step appends what
 * the user should know.
 */
#ifndef TRACE_IMPORT_IMPORTERS_H
#define TRACE_IMPORT_IMPORTERS_H

#include "trace/import/import.h"
#include "trace/import/trace_table.h"

/*
 * Appends a row to the import for each request in an open table of CSV or JSON
 * lines. It fails at the first bad row.
 */
bool import_table(struct import *import, struct trace_table *table,
		  const struct source *source, json_t *notes,
		  struct error *error);

/*
 * Appends a row to the import for each of aisim's own request lines in the
 * input. It fails at the first bad line, or if the input holds a second run.
 */
bool import_requests(struct import *import, struct input *input,
		     const struct source *source, json_t *notes,
		     struct error *error);

/* Appends a copy of the request, marked with the input's present line. */
void import_add(struct import *import, const struct request_record *request,
		const struct input *input);

/*
 * Counts rows that were left out, and adds a note of "dropped N rows" and why.
 * With no rows it does nothing.
 */
void import_note_dropped(struct import *import, size_t rows, const char *why,
			 json_t *notes);

/*
 * The three steps below run in this order, once all rows are read. Their errors
 * may have a line, and the caller adds the file.
 */

/* Gives each row the line and the time of its session's first row. */
void import_find_sessions(struct import *import);

/*
 * Drops the rows outside the window of time that the source asks for. A session
 * stays or goes as a whole, and the rows of the warm-up stay.
 */
bool import_cut_window(struct import *import, const struct source *source,
		       json_t *notes, struct error *error);

/*
 * Sorts and checks the rows, and gives each its id and the arrival time that
 * the load calls for.
 */
bool import_arrange(struct import *import, const struct load *load,
		    json_t *notes, struct error *error);

#endif
