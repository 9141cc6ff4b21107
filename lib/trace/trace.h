/* aisim-trace: descriptions of traffic in, runs of requests out. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "io/output.h"
#include "record/stream.h"
#include "trace/trace_options.h"

/* Writes each spec, then the requests of its traffic. Other records pass on. */
bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error);

/*
 * Writes one run without a spec, of the traffic that options describe; or the
 * statistics of the trace that they import.
 */
bool trace_settings(const struct settings *settings, bool stats,
		    struct output *output, json_t *notes, struct error *error);

#endif
