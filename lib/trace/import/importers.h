/* The steps of import_read(). */
#ifndef TRACE_IMPORT_IMPORTERS_H
#define TRACE_IMPORT_IMPORTERS_H

#include "trace/import/import.h"
#include "trace/import/trace_table.h"

/* Each appends a row for every request, and stops at a bad one. */
bool import_table(struct import *import, struct trace_table *table,
		  const struct source *source, json_t *notes,
		  struct error *error);
bool import_requests(struct import *import, struct input *input,
		     const struct source *source, json_t *notes,
		     struct error *error);

/* Keeps a copy of the request, as of the input's last line. */
void import_add(struct import *import, const struct request_record *request,
		const struct input *input);

/* Counts them, and says "dropped 2 rows" and why, unless there are none. */
void import_note_dropped(struct import *import, size_t rows, const char *why,
			 json_t *notes);

/*
 * These follow, in this order. Their errors have a line, if any, but no file.
 * The first sets each row's session_line and session_ns.
 */
void import_find_sessions(struct import *import);

/* A session stays or goes as a whole, and the warm-up stays. */
bool import_cut_window(struct import *import, const struct source *source,
		       json_t *notes, struct error *error);

/* Sorts and checks the rows, and gives them their ids and the load's times. */
bool import_arrange(struct import *import, const struct load *load,
		    json_t *notes, struct error *error);

#endif
