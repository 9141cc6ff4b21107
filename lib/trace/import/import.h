/* A recorded trace, held whole so that it can be checked and put in order. */
#ifndef TRACE_IMPORT_IMPORT_H
#define TRACE_IMPORT_IMPORT_H

#include "base/alloc.h"
#include "io/output.h"
#include "record/request.h"
#include "record/traffic.h"

struct import_row {
	/* arrival_ns is the row's own timestamp, on a later turn too. */
	struct request_record request;
	size_t line;
	size_t session_line; /* that of its session's first row */
	int64_t session_ns;  /* and that row's timestamp */
};

/* All zeros is empty, and ready to be read into. */
struct import {
	bool for_stats; /* so times and the sizes of images may be missing */

	VECTOR(struct import_row) rows;
	enum trace_format format;
	size_t dropped_rows;
	struct arena arena;
};

/*
 * Reads the trace that the traffic names. Sessions are brought together, and
 * under trace_timestamps put in order of time, from 0; ties keep the file's
 * order.
 */
bool import_read(struct import *import, const struct traffic *traffic,
		 json_t *notes, struct error *error);

/* The request lines alone. */
void import_write(const struct import *import, struct output *output);
void import_release(struct import *import);

#endif
