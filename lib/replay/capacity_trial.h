/*
 * A trial is one replay within a capacity search (capacity.c): the workload
 * runs at some speed, and either passes or fails. At speed 2, every arrival
 * time is halved. This module keeps the requests in a temporary file, the
 * spool, so that they can be replayed many times, and judges each trial.
 *
 * The search looks for the highest request rate that a deployment sustains. A
 * trial passes if enough requests (99% unless the SLA says otherwise) complete
 * within the SLA, and no backlog grows. Warm-up requests are served first, and
 * are not judged.
 */
#ifndef REPLAY_CAPACITY_TRIAL_H
#define REPLAY_CAPACITY_TRIAL_H

#include "io/output.h"
#include "replay/capacity.h"

/*
 * A trial splits its requests into fifths of equal count, in order of arrival.
 * A backlog shows as longer waits in the last fifth than in the middle one or,
 * for recorded requests, in the first. A wait is the TTFT of a recorded
 * request, and the whole latency of a generated one.
 */
enum {
	FIRST_FIFTH,
	MIDDLE_FIFTH = 2,
	LAST_FIFTH = 4,
	FIFTHS
};

/*
 * The requests that a trial replays: the spool's first lines. Times are those
 * at speed 1.
 */
struct extent {
	int64_t lines;
	int64_t requests; /* the lines that are not warm-up */
	int64_t timed;	  /* of those, the ones with an arrival time */
	int64_t first_arrival_ns, last_arrival_ns;
	int64_t fifths_ns[FIFTHS]; /* when each fifth begins to arrive */
};

struct spool {
	const struct capacity_question *question;
	struct output *file;
	struct extent whole;

	/*
	 * The first 2,000 or so requests, with which to find the rough answer
	 * cheaply. It is all zeros if the workload is no longer than that.
	 */
	struct extent preview;

	/*
	 * The requests are a trace or bare request lines, not generated ones.
	 */
	bool recorded;
};

/*
 * Copies all the source's requests into a new spool, which borrows the
 * question. It fails if an arrival time is missing or out of order, or if
 * reading or writing fails. Call spool_release() even after a failure.
 */
bool spool_fill(struct spool *spool, const struct capacity_question *question,
		struct request_source source, struct error *error);

/* Discards the temporary file. The struct itself belongs to the caller. */
void spool_release(struct spool *spool);

/*
 * Sets fifths_ns in one of the spool's extents. Call it before judging a trial
 * of that extent. It fails only if the spool cannot be read.
 */
bool spool_find_fifths(const struct spool *spool, struct extent *extent,
		       struct error *error);

/*
 * Replays an extent at this speed. Sets *limit to LIMIT_NONE if it passes, and
 * otherwise to the reason: the enum bound of the SLA that most requests missed,
 * LIMIT_FAILURES or LIMIT_BACKLOG (see enum capacity_limit). The replay stops
 * as soon as too many requests have missed the SLA. False means an error, not a
 * failed trial.
 */
bool capacity_trial_judge(const struct spool *spool,
			  const struct extent *extent, double speed, int *limit,
			  struct error *error);

/*
 * Replays the whole spool at this speed, gives the results to the sink, and
 * draws the run on the question's timeline if it has one. It fails if the spool
 * cannot be read, or if simulate() fails.
 */
bool capacity_trial_report(const struct spool *spool, double speed,
			   struct result_sink sink, struct error *error);

#endif
