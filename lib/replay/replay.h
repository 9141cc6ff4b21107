/* aisim-replay: runs of requests in, runs of results out. */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "io/output.h"
#include "record/stream.h"

struct replay_options {
	const char *spec_path;		/* wins over the stream's own spec */
	const char *fallback_spec_path; /* for a run that has none */
	bool check;
	bool allow_truncated;
	const char *progress_label; /* NULL for none */
	struct output *timeline;    /* gets every run's; may be NULL */
};

/* Other records pass on. An input without a run is an error, unless a shard. */
bool replay_stream(const struct replay_options *options, struct stream *stream,
		   struct output *output, struct error *error);

#endif
