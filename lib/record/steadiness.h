/*
 * This module tells how far one run's results can be trusted to hold in a
 * longer run: whether the deployment keeps up with its load, and how much of
 * its SLA attainment and mean latencies is chance. docs/steady.md gives the
 * rules and their error rates. The SLA is the set of latency bounds that a
 * request should meet, and attainment is the share of requests that meet them.
 *
 * Scoring and the search for a capacity both use it. It sums the results into a
 * fixed number of slices of time, so its memory is constant.
 */
#ifndef RECORD_STEADINESS_H
#define RECORD_STEADINESS_H

#include "record/evaluation.h"

/* The sums over the requests that arrived in one slice of time. Private. */
struct time_slice {
	double arrived, judged, missed;
	double ended; /* counts the requests that ended in it instead */
	double wait_ms;
	double latency_ms[BOUNDS], samples[BOUNDS];
};

enum {
	TIME_SLICES = 256
};

/* The sums over a run. It starts as all zeros, and its members are private. */
struct steadiness {
	struct time_slice slices[TIME_SLICES];
	int width_log2; /* a slice is two to this power nanoseconds wide */
	int64_t count, first_arrival_ns, last_arrival_ns;
};

/* Where a run's requests came from, which decides what can be asked of it. */
struct arrivals {
	/*
	 * They came at times of their own, and not from clients that wait for
	 * each reply. Only such a load can build a backlog.
	 */
	bool open;

	/*
	 * They are a sample that another seed or length would change. If not,
	 * they are a recorded trace, whose figures are exact.
	 */
	bool generated;
};

enum backlog {
	BACKLOG_BOUNDED,
	BACKLOG_UNKNOWN, /* the run is too short to tell */
	BACKLOG_GROWS,
};

/* The range in which a figure of a far longer run should lie. */
struct interval {
	double low, high;
};

/* What a run's results say of a far longer run. */
struct outlook {
	enum backlog backlog;

	/* The seconds that the wait for service gains in each second. */
	double backlog_growth;

	/* The share of requests that meet the SLA, and its range. */
	double attainment;
	struct interval attainment_range;

	/* The mean of what each enum bound limits, or NAN without samples. */
	struct interval mean_ms[BOUNDS];
};

/* Counts one result. Results may come in any order. */
void steadiness_add(struct steadiness *steadiness, const struct sla *sla,
		    const struct result_record *result);

/* Returns the outlook from the results so far. */
struct outlook steadiness_outlook(const struct steadiness *steadiness,
				  struct arrivals arrivals);

#endif
