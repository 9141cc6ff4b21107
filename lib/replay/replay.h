/*
 * This is the entry point of aisim-replay, the third command of the pipeline.
 * It reads a stream of runs, each a spec (the deployment) and its requests. It
 * simulates each run (simulation.h), and writes the spec, a result for each
 * request, and a line of totals, for aisim-score to read.
 *
 * A spec is the JSON description of a deployment that aisim-compile writes and
 * aisim-replay simulates. A line of totals holds the counters of a whole run,
 * and not of one request.
 */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "io/output.h"
#include "record/stream.h"

struct replay_options {
	/*
	 * A file of specs, or NULL. Every run is replayed on each of them, in
	 * place of the run's own spec.
	 */
	const char *spec_path;

	/* A file of specs for the runs that have none of their own, or NULL. */
	const char *fallback_spec_path;
	/*
	 * Simulate every decode step singly, use no routing index, and abort if
	 * an invariant is broken. It is slower, with the same results.
	 */
	bool check;
	bool allow_truncated; /* accept a run that lacks its end line */
	/* The label of a progress count of results, or NULL for none. */
	const char *progress_label;
	/* Gets a Perfetto trace of all the runs; may be NULL. */
	struct output *timeline;
};

/*
 * Replays every run in the stream, and copies records that belong to no run to
 * the output unchanged. It closes neither the stream nor the outputs.
 *
 * It stops at the first error, sets *error and returns false. An input without
 * any run is an error, unless it is a shard of a search (one process's share of
 * the candidate deployments), which may be empty.
 */
bool replay_stream(const struct replay_options *options, struct stream *stream,
		   struct output *output, struct error *error);

#endif
