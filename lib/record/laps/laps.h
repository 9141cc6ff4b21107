/*
 * This module plays recorded requests several times, end to end, so that a run
 * lasts long enough for a backlog to show. Each time is a lap. The first lap is
 * the recording itself. A later one has the same sizes, gaps and request ids,
 * but its text, images, sessions and plays are new, so it finds nothing of an
 * earlier lap in a cache.
 */
#ifndef RECORD_LAPS_LAPS_H
#define RECORD_LAPS_LAPS_H

#include "base/buffer.h"
#include "record/request.h"

/* The arrival times of a recording. All zeros has none. */
struct lap_times {
	int64_t instants; /* how many different times there are */
	int64_t first_ns, last_ns;
};

/* Counts the recording's next request, if that has an arrival time. */
void lap_times_add(struct lap_times *times,
		   const struct request_record *request);

/*
 * Returns the time from the start of one lap to that of the next, which leaves
 * the recording's mean gap between them. Returns 0 if it has too few different
 * times to have a rate, and so cannot be repeated.
 */
int64_t lap_period_ns(const struct lap_times *times);

/*
 * Returns how many laps have at most so many requests in all, and fit on the
 * simulated clock. It is at least 1. A lap has lap_requests, above 0.
 */
int64_t laps_within(const struct lap_times *times, int64_t lap_requests,
		    int64_t requests);

/* Set period_ns, and zero the other members, which are private. */
struct lapper {
	int64_t period_ns;

	/* The latest result, and the memory that it points to. */
	struct request_record request;
	VECTOR(uint64_t) hash_ids;
	VECTOR(struct image_record) images;
	struct buffer session_id, play_id;
};

/*
 * Returns the request with this index in the recording, as it is in a lap,
 * which counts from 0. The result points into the lapper and into the request,
 * and is valid until the next call. Returns NULL for a warm-up request after
 * the first lap, as it is not sent again.
 */
const struct request_record *lapper_apply(struct lapper *lapper,
					  const struct request_record *request,
					  size_t index, int64_t lap);

/* Frees the lapper's memory, but not the struct. */
void lapper_release(struct lapper *lapper);

#endif
