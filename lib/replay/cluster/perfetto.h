/*
 * Trace Event JSON, which Perfetto draws: processes with tracks of slices, and
 * counters. Events are written as they come, in any order of time. Names are
 * written as they are, so they must need no escapes.
 */
#ifndef REPLAY_CLUSTER_PERFETTO_H
#define REPLAY_CLUSTER_PERFETTO_H

#include <stdint.h>

#include "io/output.h"

struct perfetto {
	struct output *output; /* borrowed */
	int64_t ids;	       /* of processes and threads, so far */
	bool has_events;
};

/*
 * Slices that may overlap. Those of one thread may not, so a track grows a
 * thread for each that runs at once: the fewest, if they come by their ends.
 */
struct perfetto_track {
	int64_t process;
	char name[48];
	VECTOR(struct lane) lanes;
};

/* A list of these ends with one that has no name. */
struct perfetto_counter {
	const char *name;
	int64_t value;
};

void perfetto_begin(struct perfetto *tracks, struct output *output);
void perfetto_end(struct perfetto *tracks);

/* Both give it a name. A track is not shown until it has a slice. */
int64_t perfetto_add_process(struct perfetto *tracks, const char *format, ...)
	ERROR_FORMAT(2);
struct perfetto_track perfetto_track_new(int64_t process, const char *format,
					 ...) ERROR_FORMAT(2);
void perfetto_track_release(struct perfetto_track *track);

void perfetto_slice(struct perfetto *tracks, struct perfetto_track *track,
		    const char *name, int64_t start_ns, int64_t end_ns,
		    const struct perfetto_counter *figures);

/* The counter has the track's name and process, and a series per figure. */
void perfetto_count(struct perfetto *tracks, const struct perfetto_track *track,
		    int64_t at_ns, const struct perfetto_counter *figures);

#endif
