/*
 * The readers of traces. Each appends a row for every request, and stops at a
 * bad one.
 */
#ifndef WORKLOAD_IMPORTERS_H
#define WORKLOAD_IMPORTERS_H

#include "workload/import.h"
#include "workload/sheet.h"

bool import_sheet(struct import *import, struct sheet *sheet,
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

#endif
