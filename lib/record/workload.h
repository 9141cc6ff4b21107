/*
 * This is the "workload" line among the JSON lines that aisim's commands pipe
 * to each other. aisim-trace writes it before a run's requests, to tell
 * aisim-replay how many clients send them, and to record for the report how
 * they were made.
 */
#ifndef RECORD_WORKLOAD_H
#define RECORD_WORKLOAD_H

#include "record/traffic.h"

struct workload {
	/* The most requests or sessions open at once; UNSET for no limit. */
	int64_t concurrency;
	/* The most plays (request.h) open at once; UNSET for no limit. */
	int64_t agentic_lanes;
	/*
	 * The settings that the requests came from; NULL if they are not known.
	 */
	struct traffic *traffic;
	/* What the report should say of the requests, such as rows left out. */
	ARRAY(const char *) warnings;
};

/*
 * Reads a parsed workload line into *workload, whose traffic is then in the
 * arena. On a bad value, sets the error and returns false.
 */
bool workload_read(const json_t *record, struct workload *workload,
		   struct arena *arena, struct error *error);

/* Appends the workload to out as a workload line. */
void workload_write(struct buffer *out, const struct workload *workload);

#endif
