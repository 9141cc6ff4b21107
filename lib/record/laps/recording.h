/*
 * A recording sums up a list of requests, for playing them again in laps
 * (laps.h): how long a lap takes, and what the warm-up left in the caches.
 */
#ifndef RECORD_LAPS_RECORDING_H
#define RECORD_LAPS_RECORDING_H

#include "base/alloc.h"
#include "record/request.h"
#include "record/traffic.h"

/* A request with an arrival time, and the later turns that wait on it. */
struct turn_chain {
	int64_t requests;
	double seconds; /* a guess, from the first one's arrival to the last's
			 */
};

/* Start from all zeros, add each request in order, and then close it. */
struct recording {
	/*
	 * The time from the start of one lap to that of the next. It is 0 if
	 * there are too few different arrival times to have a rate, and the
	 * requests then cannot be repeated.
	 */
	int64_t period_ns;

	/* The end of that time, if any, in which only later turns come. */
	int64_t tail_ns;

	/* The other members are private. */
	int64_t requests;	   /* but for the warm-up */
	int64_t instants;	   /* how many different times there are */
	int64_t first_ns, last_ns; /* of those */
	VECTOR(struct turn_chain) chains; /* those with later turns */
	bool is_in_chain; /* the latest request is a later turn */
	int64_t latest_output_tokens;
	VECTOR(uint64_t) warm_ids; /* sorted, once it is closed */
};

void recording_add(struct recording *recording,
		   const struct request_record *request);

/*
 * Sets the period, so that laps keep up the load which the requests reach when
 * they are played once. traffic is where they came from, or NULL if unknown.
 */
void recording_close(struct recording *recording,
		     const struct traffic *traffic);

/*
 * Returns how many laps have at most so many requests in all, and fit on the
 * simulated clock. It is at least 1.
 */
int64_t recording_laps_within(const struct recording *recording,
			      int64_t requests);

/* Returns whether a warm-up request has this hash id, or an image with it. */
bool recording_warms(const struct recording *recording, uint64_t id);

/* Frees the recording's memory, but not the struct. */
void recording_release(struct recording *recording);

#endif
