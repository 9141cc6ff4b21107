/*
 * An import is a recorded trace (a log of requests), read from a file of any
 * supported format into request records. It is read to its end, so that it
 * can be checked and put in order before the first request is used. Only the
 * rows that the user's filters and window keep are held in memory.
 * aisim-trace, predict() and aisim-compile's estimate all get recorded traffic
 * this way.
 */
#ifndef TRACE_IMPORT_IMPORT_H
#define TRACE_IMPORT_IMPORT_H

#include "base/alloc.h"
#include "record/laps/recording.h"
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

	/*
	 * What the log measured, from the request's arrival to its first token
	 * and to its last. Each is UNSET if the row does not say.
	 */
	int64_t ttft_ns, e2e_latency_ns;

	size_t line;	     /* where the row is in the file, from 1 */
	size_t session_line; /* the line of its session's first row */

	/*
	 * The order in the file of this row and of that one. Lines cannot tell
	 * it, as one line of JSON may hold many rows.
	 */
	uint32_t place, session_place;

	int64_t session_ns; /* the first row's timestamp, or UNSET */
};

/* A model that the log names, and how many of the import's rows are for it. */
struct import_model {
	const char *name; /* valid UTF-8, in the import's arena */
	size_t requests;
};

/* All zeros is an empty import, ready to be read into. */
struct import {
	/*
	 * Set this before import_read() if the trace will only be summarised,
	 * and not replayed. Rows may then lack times and image sizes.
	 */
	bool for_stats;

	/*
	 * Set this before import_read() if the rows will be used once, in
	 * order, under a timed load. The rows of a large log may then be only
	 * its first batch, and import_next_batch() gives the others.
	 */
	bool takes_batches;

	VECTOR(struct import_row) rows;
	enum trace_format format; /* as given, or as told from the content */
	size_t dropped_rows;	  /* for any reason, the two below included */

	/*
	 * Of the rows that source.where and the time window select, these were
	 * dropped because the request failed, or has no token counts.
	 */
	size_t failed_rows, uncounted_rows;

	/* The most requested comes first. Empty if the log names no model. */
	VECTOR(struct import_model) models;

	/*
	 * Where source.window or source.peak starts, after the log's first
	 * request and before any speed-up. It is 0 without either.
	 */
	int64_t window_start_ns;
	bool is_cut; /* the rows outside that window have been dropped */

	/* The log's dates tell only the minute in which its requests came. */
	bool lacks_seconds;

	/* They tell only the second; see import_spread_seconds(). */
	bool in_whole_seconds;

	/*
	 * How many more times the rows are played after the first, and what
	 * those laps go by (record/laps/laps.h). Only traffic_load_trace() sets
	 * them.
	 */
	int64_t repeats;
	struct recording recording;

	/* The remarks that bear on a prediction, for its report. */
	VECTOR(const char *) warnings;

	/* These are private, and carry on from one batch to the next. */
	struct log *rest; /* NULL unless the rows come in batches */
	size_t earlier_rows;
	int64_t origin_ns;

	struct arena arena; /* holds what the other members point to */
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

/*
 * Replaces the rows with the next batch of the same traffic, or with none if
 * there is no more.
 */
bool import_next_batch(struct import *import, const struct traffic *traffic,
		       struct error *error);

/* Frees an import's memory. Call it after a failed import_read() too. */
void import_release(struct import *import);

#endif
