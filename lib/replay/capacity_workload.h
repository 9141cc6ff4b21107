/*
 * A capacity workload holds the requests of a capacity search (capacity.h), so
 * that they can be replayed many times.
 *
 * Requests that are just what the synthetic generator makes of their traffic
 * are not stored. They are made again for each replay, in any number, so the
 * workload can grow. All others, such as a trace, or generated requests that a
 * filter has changed, are kept in memory, and can only be played again, in
 * laps (record/laps/laps.h).
 */
#ifndef REPLAY_CAPACITY_WORKLOAD_H
#define REPLAY_CAPACITY_WORKLOAD_H

#include "record/laps/laps.h"
#include "record/request_source.h"
#include "record/traffic.h"

struct capacity_workload {
	bool can_grow;
	struct recording recording; /* of the requests, if they are kept */

	/* The other members are private. */
	const struct traffic *traffic;
	VECTOR(struct request_record) kept;
	struct arena arena; /* what the kept requests point to */
};

/* One pass over a workload's requests. Its members are private. */
struct workload_pass {
	const struct capacity_workload *workload;
	size_t next_kept;
	int64_t lap, laps;
	struct lapper lapper;
	struct traffic traffic;
	struct synthetic *generator; /* NULL if the requests are kept */
};

/*
 * Reads all the source's requests. traffic is what they are said to come from,
 * and is borrowed. It must be synthetic unless they are `recorded`, when it may
 * be NULL too. This fails if the source does, if an arrival time is missing or
 * out of order, or if a request is in a play. Release the workload even after a
 * failure.
 */
bool capacity_workload_read(struct capacity_workload *workload,
			    const struct traffic *traffic, bool recorded,
			    struct request_source source, struct error *error);

/*
 * Returns the most laps of kept requests, at least 1, that come to no more than
 * this many requests.
 */
int64_t capacity_workload_laps(const struct capacity_workload *workload,
			       int64_t requests);

/* Frees the workload's memory, but not the struct. */
void capacity_workload_release(struct capacity_workload *workload);

/*
 * Starts a pass, which must not move, and returns the source of its requests. A
 * workload that can grow gives its warm-up and then count requests, or count
 * sessions if it has sessions. Any other gives count laps.
 */
struct request_source
workload_pass_open(struct workload_pass *pass,
		   const struct capacity_workload *workload, int64_t count);

/* Ends a pass, whether or not all its requests were read. */
void workload_pass_close(struct workload_pass *pass);

/* Returns a copy of synthetic traffic that stops after count, as above. */
struct traffic traffic_of_length(const struct traffic *traffic, int64_t count);

#endif
