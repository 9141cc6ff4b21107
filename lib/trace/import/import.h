/*
 * An import is a recorded trace (a log of requests), read from a file of any
 * supported format into request records. It is held whole in memory, so that it
 * can be checked and put in order before the first request is used.
 * aisim-trace, predict() and aisim-compile's estimate all get recorded traffic
 * this way.
 */
#ifndef TRACE_IMPORT_IMPORT_H
#define TRACE_IMPORT_IMPORT_H

#include "base/alloc.h"
#include "record/request.h"
#include "record/traffic.h"

/*
 * One request of the trace. A session is a conversation, and its requests are
 * its turns. A row without a session id is a session of its own.
 */
struct import_row {
	/*
	 * While the trace is being read, arrival_ns is the row's own timestamp,
	 * on a later turn too. Once import_read() returns, the record is ready
	 * to replay: times count from 0, and a later turn has only a delay.
	 */
	struct request_record request;

	size_t line;	     /* where the row is in the file, from 1 */
	size_t session_line; /* the line of its session's first row */
	int64_t session_ns;  /* that first row's timestamp, or UNSET */
};

/* All zeros is an empty import, ready to be read into. */
struct import {
	/*
	 * Set this before import_read() if the trace will only be summarised,
	 * and not replayed. Rows may then lack times and image sizes.
	 */
	bool for_stats;

	VECTOR(struct import_row) rows;
	enum trace_format format; /* as given, or as told from the content */
	size_t dropped_rows;	  /* unusable, or outside the time window */
	struct arena arena;	  /* holds what the requests point to */
};

/*
 * Reads the trace that the traffic names, which must have at least one request.
 * The turns of each session are brought together. Unless traffic->load.type is
 * LOAD_CONCURRENCY, sessions are sorted by time, moved to start at 0 and sped
 * up by traffic->load.speedup; ties keep the file's order.
 *
 * Remarks for the user are added once each to notes, a JSON array of strings
 * that may be NULL. An error in the trace has its file and line.
 */
bool import_read(struct import *import, const struct traffic *traffic,
		 json_t *notes, struct error *error);

/* Frees an import's memory. Call it after a failed import_read() too. */
void import_release(struct import *import);

#endif
