/*
 * This module tells how far one run's results can be trusted to hold in a
 * longer run: whether the deployment keeps up with its load, and how much of
 * its attainment and mean latencies is chance. docs/reference/steady.md gives
 * the rules and their error rates. The SLA is the set of latency bounds that a
 * request should meet, and attainment is the share of requests that meet them.
 *
 * The results are summed into a fixed number of slices of time, by when their
 * requests arrived, so memory is constant. A request's wait is its time to the
 * first token, plus any time that it then queues for a decode worker.
 */
#ifndef RECORD_STEADINESS_H
#define RECORD_STEADINESS_H

#include "record/evaluation.h"

/* What a slice sums. Those below BOUNDS are the latencies of an enum bound. */
enum slice_quantity {
	SLICE_MISSES =
		BOUNDS, /* 1 for a miss, and 0 for a request in the SLA */
	SLICE_WAIT,
	SLICE_GAPS, /* the gaps between a reply's tokens */
	SLICE_QUANTITIES
};

/* The sums over the requests that arrived in one slice of time. */
struct time_slice {
	double sum[SLICE_QUANTITIES], count[SLICE_QUANTITIES];
};

enum {
	TIME_SLICES = 256
};

/* The sums over a run. It starts as all zeros, and its members are private. */
struct steadiness {
	struct time_slice slices[TIME_SLICES];
	int width_log2; /* a slice is two to this power nanoseconds wide */
	int64_t count, first_arrival_ns, last_arrival_ns;

	/* Of requests that got a token: the last, and the last first turn. */
	int64_t last_served_ns, last_opening_ns;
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

	/* The rate that an open, generated load was drawn at; else 0. */
	double stated_rps;

	/*
	 * When the fleet last changed, or 0. Only the requests from then on
	 * tell of a longer run.
	 */
	int64_t phase_ns;

	/* An autoscaler still acts late in the run, so no level is expected. */
	bool keeps_scaling;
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

	/* The seconds that the wait gains in each second, if it grows. */
	double backlog_growth;

	/* The requests a second from the first arrival to the last. */
	double arrival_rps;

	/* The share by which chance sent less than stated_rps, or 0. */
	double shortfall;

	/* The share of requests that meet the SLA, and its range. */
	double attainment;
	struct interval attainment_range;

	/*
	 * The range of the mean of what each enum bound limits. Each range
	 * holds the run's own figure, and is NAN without samples.
	 */
	struct interval mean_ms[BOUNDS];
};

/*
 * Counts one result, given how it counts towards the SLA, and what
 * bounded_latencies() gave for it, or else NULL. Any order will do.
 */
void steadiness_add(struct steadiness *steadiness,
		    const struct result_record *result,
		    enum sla_outcome outcome, const double *latency_ms);

/* Returns the outlook from the results so far. */
struct outlook steadiness_outlook(const struct steadiness *steadiness,
				  struct arrivals arrivals);

#endif
