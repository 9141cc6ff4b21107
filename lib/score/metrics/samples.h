/*
 * This module gathers samples, such as the latencies of a run's requests, and
 * gives their mean, spread and percentiles. Its memory is bounded however many
 * samples come. Both simulated and measured runs use it.
 *
 * A family is one quantity, such as TTFT, with a metric for each statistic: its
 * mean, its p99 and so on.
 */
#ifndef SCORE_METRICS_SAMPLES_H
#define SCORE_METRICS_SAMPLES_H

#include "base/histogram.h"
#include "score/metrics/metric.h"

/* Percentiles are exact up to this many samples, and within 0.1% beyond. */
enum {
	SAMPLES_EXACT = 1 << 20
};

enum {
	PERCENTILES = STATISTIC_P99 - STATISTIC_MEDIAN + 1
};

/* A distribution holds the statistics of some samples. Zeros mean none. */
struct distribution {
	int64_t count;
	double mean, min, max;
	double std; /* the standard deviation, which divides by count */

	/*
	 * The 50th, 75th, 90th, 95th and 99th. Each is the sample at
	 * percentile_index(), without interpolation.
	 */
	double percentiles[PERCENTILES];
};

/* A collection of samples. It starts as all zeros; its members are private. */
struct samples {
	struct distribution so_far; /* the running count, mean, min and max */
	double sum;
	double squares;	      /* the sum of squared deviations from the mean */
	VECTOR(double) exact; /* all of them, up to SAMPLES_EXACT */
	struct histogram rough; /* all of them, once there are more */
};

/* Adds one sample, which must be from 0 to TIME_MAX_MS. */
void samples_add(struct samples *samples, double ms);

/*
 * Returns the statistics of the samples so far. It reorders the stored samples,
 * and more may be added afterwards.
 */
struct distribution samples_describe(struct samples *samples);

/* Frees the collection's memory, but not the struct itself. */
void samples_release(struct samples *samples);

/* Returns the statistics of a histogram's bins, whose values must rise. */
struct distribution bins_describe(const struct bins *bins);

/*
 * Sets each of a family's statistics in an object of metrics. They are all null
 * if the distribution has no samples.
 */
void metric_put_family(json_t *metrics, enum metric_family family,
		       const struct distribution *distribution);

#endif
