/* A recorded trace, held whole so that it can be checked and put in order. */
#ifndef WORKLOAD_IMPORT_H
#define WORKLOAD_IMPORT_H

#include "base/alloc.h"
#include "base/output.h"
#include "record/request.h"
#include "record/traffic.h"

struct import_row {
	/* arrival_ns is the row's own timestamp, on a later turn too. */
	struct request_record request;
	size_t line;
	size_t session_line; /* that of its session's first row */
	int64_t session_ns;  /* and that row's timestamp */
};

/* All zeros is empty. */
struct import {
	VECTOR(struct import_row) rows;
	struct arena arena;
};

/*
 * Reads the trace that the traffic names. Sessions are brought together, and
 * under trace_timestamps put in order of time, from 0; ties keep the file's
 * order.
 */
bool import_read(struct import *import, const struct traffic *traffic,
		 json_t *notes, struct error *error);

void import_write(const struct import *import, struct output *output);
void import_release(struct import *import);

/* A format. Its reader appends a row for each request, and stops at a bad one.
 */
struct importer {
	bool (*recognises)(const json_t *first_line);
	bool (*read)(struct import *import, struct input *input,
		     const struct source *source, json_t *notes,
		     struct error *error);
};

extern const struct importer mooncake_importer, request_importer;

/* For readers: keeps a copy of the request, as of the input's last line. */
void import_add(struct import *import, const struct request_record *request,
		const struct input *input);

#endif
