/*
 * A trial is one replay within a capacity search (capacity.h): the workload
 * runs at some speed, and either passes or fails. At speed 2, every arrival
 * time is halved.
 *
 * A trial passes if enough requests (99% unless the SLA says otherwise)
 * complete within the SLA, and no backlog grows. With faults, so must enough of
 * those in each outage (record/course/outages.h). Warm-up requests are served
 * first, and are not judged.
 */
#ifndef REPLAY_CAPACITY_TRIAL_H
#define REPLAY_CAPACITY_TRIAL_H

#include "replay/capacity.h"
#include "replay/capacity_workload.h"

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
 * An extent is a workload at one length: the requests that a trial replays.
 * Times are those at speed 1.
 */
struct extent {
	/* The caller sets these four. The pointers are borrowed. */
	const struct capacity_question *question;
	const struct capacity_workload *workload;
	bool recorded; /* the requests are a trace, or bare request lines */
	int64_t count; /* as for workload_pass_open() */

	int64_t requests; /* those that are not warm-up */
	int64_t timed;	  /* of those, the ones with an arrival time */
	double pauses_ns; /* between the turns of sessions, summed */
	int64_t fifths_ns[FIFTHS + 1]; /* the first arrival of each; the last */
};

/* What a trial showed. */
struct trial_outcome {
	/*
	 * LIMIT_NONE if it passed. Otherwise the enum capacity_limit that it
	 * failed on: for the SLA, the bound that most requests missed.
	 */
	int limit;

	/*
	 * The other members are set only if it passed. This one is the time for
	 * which requests arrived, over the mean time for which one was served,
	 * or for which a generated session lasted. A run of few lifetimes ends
	 * before the deployment has filled, so it may pass at any rate. A
	 * workload that can grow counts only the time after its last fault.
	 */
	double lifetimes;

	/* The attainment is met with two standard errors to spare. */
	bool beyond_noise;
};

/* Sets the extent's other members. It fails if requests cannot be made. */
bool extent_measure(struct extent *extent, struct error *error);

/* Returns the time from the extent's first arrival to its last. */
static inline int64_t extent_span_ns(const struct extent *extent)
{
	return extent->fifths_ns[FIFTHS] - extent->fifths_ns[FIRST_FIFTH];
}

/*
 * Returns the requests a second that the extent offers at this speed. For
 * generated requests that is the rate of their random process.
 */
double extent_rps(const struct extent *extent, double speed);

/*
 * Replays an extent at this speed, and sets *outcome. The replay stops as soon
 * as too many requests have missed the SLA. False does not mean that the trial
 * failed, but that simulate() did, or that the requests take no time at all.
 */
bool capacity_trial_judge(const struct extent *extent, double speed,
			  struct trial_outcome *outcome, struct error *error);

/*
 * Replays an extent at this speed, gives the results to the sink, and draws the
 * run on the question's timeline if it has one. It fails if simulate() does.
 */
bool capacity_trial_report(const struct extent *extent, double speed,
			   struct result_sink sink, struct error *error);

#endif
