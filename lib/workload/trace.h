/* aisim-trace: descriptions of traffic in, runs of requests out. */
#ifndef WORKLOAD_TRACE_H
#define WORKLOAD_TRACE_H

#include "base/cli.h"
#include "base/output.h"
#include "record/stream.h"

/* Writes each spec, then the requests of its traffic. Other records pass on. */
bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error);

/* The keys that trace_settings() treats specially; the others are traffic's
 * own. */
#define TRACE_KEY_IMPORT "traffic.source.paths"
#define TRACE_KEY_REQUESTS "traffic.stop.requests"
#define TRACE_KEY_IMAGE "traffic.source.images"
#define TRACE_KEY_COLUMNS "traffic.source.columns"
#define TRACE_KEY_WINDOW "traffic.source.window"
#define TRACE_KEY_SEED "traffic.source.seed"
#define TRACE_KEY_RATE "traffic.load.requests_per_second"
#define TRACE_KEY_CONCURRENCY "traffic.load.concurrency"

/* Writes one run without a spec, of the traffic that options describe; or the
 * statistics of the trace that they import. */
bool trace_settings(const struct settings *settings, bool stats,
		    struct output *output, json_t *notes, struct error *error);

#endif
