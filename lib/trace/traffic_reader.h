/*
 * A traffic reader turns the traffic section of a configuration into requests,
 * whether they are synthetic or come from a recorded trace. aisim-trace writes
 * those requests as lines, and predict() replays them in memory.
 *
 * There are two steps, so that many runs can share one trace: load the trace
 * once with traffic_load_trace(), and then open a reader for each run. Readers
 * change nothing that they share, so each may be on a thread of its own.
 */
#ifndef TRACE_TRAFFIC_READER_H
#define TRACE_TRAFFIC_READER_H

#include "record/laps/laps.h"
#include "record/request_source.h"
#include "trace/import/traffic_trace.h"

/* One pass over a traffic's requests. Its members are private. */
struct traffic_reader {
	struct synthetic *generator; /* NULL for a recorded trace */
	const struct import *trace;
	size_t next_row;
	int64_t lap;
	struct lapper lapper;
};

/*
 * Returns a source of the traffic's requests, which is valid until the reader
 * is closed. The call initialises *reader. trace is what traffic_load_trace()
 * filled in. The traffic and the trace are borrowed, and the trace may be NULL
 * if the traffic is synthetic. The load must not be LOAD_KV_FRACTION, which
 * aisim-compile turns into a concurrency.
 */
struct request_source traffic_reader_open(struct traffic_reader *reader,
					  const struct traffic *traffic,
					  const struct import *trace);

/* Frees the reader's memory, whether or not all the requests were read. */
void traffic_reader_close(struct traffic_reader *reader);

#endif
