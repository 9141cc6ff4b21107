/*
 * This module reads the recorded traces of agents in the formats that
 * AISimulate reads: dynamo, agentic_mooncake, weka and applied_compute_agentic.
 * A trace is a log of requests. In these, a request may wait for others, so
 * they are not tables of independent rows.
 *
 * A task is a group of requests that is replayed as a whole: a play (see
 * record/request.h), a session of turns, or a single request.
 */
#ifndef TRACE_AGENTS_AGENT_TRACE_H
#define TRACE_AGENTS_AGENT_TRACE_H

#include "base/alloc.h"
#include "record/request.h"
#include "record/traffic.h"

struct agent_request {
	struct request_record request; /* its times are on the trace's clock */
	const char *file;	       /* where it was read */
	size_t line;
	const char *model; /* as the trace names it, or NULL */

	/* What a trace of independent requests measured; each may be UNSET. */
	int64_t ttft_ns, e2e_latency_ns;

	int64_t task;	       /* equal for the requests of one task */
	int64_t task_start_ns; /* when the task's first request arrives, or 0 */

	/* The other members are private to this folder. */
	size_t position;	  /* among the requests as they were read */
	size_t agent;		  /* see timeline.h */
	int64_t start_ns, end_ns; /* when it ran in the recording */
};

/* Set the first three members, and zero the rest. */
struct agent_trace {
	const struct source *source; /* the user's settings; borrowed */
	enum trace_format format;
	struct arena *arena; /* receives all that the requests point to */

	VECTOR(struct agent_request) requests; /* the caller frees the items */
	size_t uncounted;  /* requests left out, as they have no token counts */
	size_t unselected; /* requests left out by source->where */
};

/* Returns whether this module reads the format. */
bool agent_format_is(enum trace_format format);

/*
 * Returns the format of this module whose trace starts with the JSON object in
 * this line, or TRACE_AUTO if there is none.
 */
enum trace_format agent_format_of(struct line line);

/*
 * Sets the error for a trace of this format that was saved as a JSON list, or
 * indented, and returns false. The caller adds the file and line.
 */
bool agent_refuse_document(enum trace_format format, struct error *error);

/*
 * Returns the format of this module that the input's first line shows, or
 * TRACE_AUTO if it shows none, and leaves that line to be read again. path is
 * what the input was opened from. Fails only if the line cannot be read.
 */
bool agent_format_detect(struct input *input, const char *path,
			 enum trace_format *format, struct error *error);

/*
 * Reads the open input, and then the files at the other paths, as one trace.
 * Afterwards each task's requests are adjacent, and tasks are in the order of
 * their start. An unknown or repeated id, or a cycle of waits, is an error.
 * Errors in the trace have their file and line.
 */
bool agent_trace_read(struct agent_trace *trace, struct input *input,
		      const char *const *other_paths, size_t other_count,
		      struct error *error);

/* Returns the index after the last request of the task that starts at first. */
size_t agent_trace_task_end(const struct agent_trace *trace, size_t first);

#endif
