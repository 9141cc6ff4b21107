/*
 * This module writes Trace Event JSON, the format that the Perfetto viewer
 * draws. It knows nothing of serving; its caller decides what to draw.
 *
 * A trace has processes. A process has tracks of slices, which are named spans
 * of time, and counters, which are drawn as graphs. Events are written as they
 * come, in any order of time. Names are not escaped, so they must hold nothing
 * that JSON would need escaped. A failed write shows when the output is closed.
 */
#ifndef IO_PERFETTO_H
#define IO_PERFETTO_H

#include <stdint.h>

#include "io/output.h"

/* A trace that is being written. */
struct perfetto {
	struct output *output; /* borrowed */
	int64_t ids;	       /* given to processes and threads so far */
	bool has_events;
};

/*
 * A named row of slices, which may overlap. The format forbids overlap within
 * one thread, so a track adds a thread, called a lane, for each slice that runs
 * at once. It needs the fewest lanes if slices come in order of their ends.
 */
struct perfetto_track {
	int64_t process;
	char name[48];
	VECTOR(struct lane) lanes;
};

/* A named number. An array of these ends with one whose name is NULL. */
struct perfetto_counter {
	const char *name;
	int64_t value;
};

/* Writes the start of a trace to the output. */
void perfetto_begin(struct perfetto *perfetto, struct output *output);

/* Writes the end of the trace, and leaves the output open. */
void perfetto_end(struct perfetto *perfetto);

/* Adds a process, named as by printf(), and returns its id. */
int64_t perfetto_add_process(struct perfetto *perfetto, const char *format, ...)
	ERROR_FORMAT(2);

/*
 * Returns a track of a process, named as by printf(). Nothing is written until
 * the track gets a slice. Free it with perfetto_track_release().
 */
struct perfetto_track perfetto_track_new(int64_t process, const char *format,
					 ...) ERROR_FORMAT(2);

/* Frees the track's lanes, but not the struct. */
void perfetto_track_release(struct perfetto_track *track);

/*
 * Writes a slice on a track. counters is an array that ends with a NULL name,
 * whose values the viewer shows when the slice is selected.
 */
void perfetto_slice(struct perfetto *perfetto, struct perfetto_track *track,
		    const char *name, int64_t start_ns, int64_t end_ns,
		    const struct perfetto_counter *counters);

/*
 * Writes the values that some counters have from at_ns on. They are drawn in
 * the track's process, under the track's name.
 */
void perfetto_count(struct perfetto *perfetto,
		    const struct perfetto_track *track, int64_t at_ns,
		    const struct perfetto_counter *counters);

#endif
