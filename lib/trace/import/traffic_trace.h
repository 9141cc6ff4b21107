/*
 * This module loads the recorded trace (a log of requests) of a configuration's
 * traffic section as it is to be replayed, which is with the factors of
 * traffic.scale applied. Replay and the estimate thus see the same requests.
 * Under source.repeat it also decides how often a short trace is played.
 */
#ifndef TRACE_IMPORT_TRAFFIC_TRACE_H
#define TRACE_IMPORT_TRAFFIC_TRACE_H

#include "trace/import/import.h"

/*
 * Reads the recorded trace that the traffic names into an empty import, which
 * stays empty if the traffic is synthetic. Call import_release() on it, even
 * after a failure. Remarks for the user are appended to notes, a JSON array of
 * strings that may be NULL.
 */
bool traffic_load_trace(struct import *trace, const struct traffic *traffic,
			json_t *notes, struct error *error);

/*
 * Appends a text to key that is the same for two traffics only if they can
 * share one loaded trace. Their concurrency may still differ.
 */
void traffic_trace_key(struct buffer *key, const struct traffic *traffic);

#endif
