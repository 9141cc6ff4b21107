/*
 * This module follows a run over time. It counts the results by the second in
 * which their requests arrived, and so can say how any stretch of the run went.
 * The SLA is the set of latency bounds that a request should meet, and its
 * attainment is the share of requests that must meet them.
 *
 * The run's clock is cut into whole minutes from 0. A minute is "outside the
 * SLA" if more of the requests that arrived in it missed than the attainment
 * allows, even with one miss forgiven. An SLA without an attainment takes 0.99.
 *
 * Memory is bounded: past three days the counts are kept by the minute, and
 * past half a year by the hour, which then stands in for the minute. The ends
 * of a stretch are rounded up to that grain.
 */
#ifndef RECORD_COURSE_WINDOWS_H
#define RECORD_COURSE_WINDOWS_H

#include "base/alloc.h"
#include "record/evaluation.h"

/* The sums over the requests that arrived in one stretch of time. */
struct window {
	int64_t arrived;
	int64_t pending; /* cut off within the SLA, so counted neither way */
	int64_t missed;
	int64_t failed; /* those misses that were lost with a worker */

	/* The latency that each enum bound limits, and how many have one. */
	double sum_ms[BOUNDS];
	int64_t samples[BOUNDS];
};

/* The counts of a run. It starts as all zeros, and its members are private. */
struct windows {
	VECTOR(struct window) grains;
	int64_t grain_ns;
};

/*
 * Makes empty counts go by the minute from the start. That is cheaper, and is
 * enough for a run in which no worker is lost.
 */
void windows_by_minute(struct windows *windows);

/*
 * Counts one result, given what misses_add() returned for it. Any order will
 * do. A result without an arrival time is left out.
 */
void windows_add(struct windows *windows, const struct result_record *result,
		 enum sla_outcome outcome);

/*
 * Adds what bounded_latencies() gave for a result that windows_add() has
 * counted. A caller that needs no mean latencies may leave this out.
 */
void windows_add_latencies(struct windows *windows, int64_t arrival_ns,
			   const double latency_ms[static BOUNDS]);

/* Frees the counts' memory, but not the struct itself. */
void windows_release(struct windows *windows);

/* Returns the end of the second in which the last request arrived, or 0. */
int64_t windows_end_ns(const struct windows *windows);

/* Returns the sums over the arrivals from from_ns until before to_ns. */
struct window windows_sum(const struct windows *windows, int64_t from_ns,
			  int64_t to_ns);

/* Adds one window's sums to another's. */
void window_merge(struct window *into, const struct window *from);

/* Returns the share of a window's requests that met the SLA; NAN for none. */
double window_attainment(const struct window *window);

/* Returns whether a window is outside the SLA, by the rule for a minute. */
bool window_is_outside(const struct window *window, const struct sla *sla);

/* A stretch of the run's clock, from from_ns until before to_ns. */
struct time_span {
	int64_t from_ns, to_ns;
};

/*
 * Finds the next stretch of adjacent minutes outside the SLA. It starts no
 * earlier than the minute that holds from_ns. Returns false if there is none.
 */
bool windows_next_outside(const struct windows *windows, const struct sla *sla,
			  int64_t from_ns, struct time_span *outside);

/* Returns how many minutes of the run are outside the SLA. */
int64_t windows_minutes_outside(const struct windows *windows,
				const struct sla *sla);

/*
 * Returns the end of the last second of a stretch in which a request arrived
 * that missed the SLA, or the stretch's start if none did.
 */
int64_t windows_last_miss_ns(const struct windows *windows,
			     struct time_span stretch);

#endif
