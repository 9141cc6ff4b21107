/*
 * This module does the work of aisim-trace, the second command of the pipeline:
 * it turns a description of traffic into request lines for aisim-replay.
 *
 * It writes runs. A run is a workload line that describes the traffic, a line
 * for each request, and an end line. The description comes from a spec, which
 * is aisim-compile's line for one deployment, or from the command's options.
 *
 * The functions add remarks for the user to the notes, a JSON array, and leave
 * it to the caller to commit or discard the output.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "io/output.h"
#include "record/stream.h"
#include "trace/trace_options.h"

/* What is written of a source of traffic. */
enum trace_product {
	PRODUCT_REQUESTS,
	PRODUCT_STATS,	    /* of a recorded trace; see stats.h */
	PRODUCT_MEASUREMENT /* the latencies in a log; see measured.h */
};

/*
 * Copies each spec of the stream to the output, followed by a run of its
 * traffic. Records that are no part of a run, such as reports, pass through.
 * Fails if the stream is empty or already has requests or results.
 */
bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error);

/*
 * Writes the latencies of the log that the stream's first spec has as its
 * traffic, and nothing else. Fails if there is no spec, or it has no log.
 */
bool trace_measure_spec(struct stream *stream, struct output *output,
			json_t *notes, struct error *error);

/*
 * Writes a product of the traffic that the command-line options in settings
 * describe. Requests are one run, with no spec. For any other product, the
 * options must name a recorded trace with --import.
 */
bool trace_settings(const struct settings *settings, enum trace_product product,
		    struct output *output, json_t *notes, struct error *error);

#endif
