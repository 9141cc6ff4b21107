/*
 * This module does the work of aisim-trace, the second command of the pipeline:
 * it turns a description of traffic into request lines for aisim-replay.
 *
 * It writes runs. A run is a workload line that describes the traffic, a line
 * for each request, and an end line. The description comes from a spec, which
 * is aisim-compile's line for one deployment, or from the command's options.
 *
 * Both functions add remarks for the user to the notes, a JSON array, and leave
 * it to the caller to commit or discard the output.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "io/output.h"
#include "record/stream.h"
#include "trace/trace_options.h"

/*
 * Copies each spec of the stream to the output, followed by a run of its
 * traffic. Records that are no part of a run, such as reports, pass through.
 * Fails if the stream is empty or already has requests or results.
 */
bool trace_specs(struct stream *stream, struct output *output, json_t *notes,
		 struct error *error);

/*
 * Writes one run, with no spec, of the traffic that the command-line options in
 * settings describe. If stats is true, the options must name a recorded trace
 * with --import, and it writes the statistics of that trace instead.
 */
bool trace_settings(const struct settings *settings, bool stats,
		    struct output *output, json_t *notes, struct error *error);

#endif
