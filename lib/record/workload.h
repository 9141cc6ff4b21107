/* A workload line: it opens a run's requests, and says how they were made. */
#ifndef RECORD_WORKLOAD_H
#define RECORD_WORKLOAD_H

#include "record/traffic.h"

struct workload {
	int64_t concurrency;	 /* UNSET for no limit */
	struct traffic *traffic; /* may be NULL */
};

/* The traffic is the arena's. */
bool workload_read(const json_t *record, struct workload *workload,
		   struct arena *arena, struct error *error);
void workload_write(struct buffer *out, const struct workload *workload);

#endif
