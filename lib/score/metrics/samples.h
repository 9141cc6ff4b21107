/* Distributions: their mean, spread and percentiles, in bounded memory. */
#ifndef SCORE_METRICS_SAMPLES_H
#define SCORE_METRICS_SAMPLES_H

#include "base/histogram.h"
#include "score/metrics/metric.h"

/* Percentiles are exact up to this many samples, and within 0.1% beyond. */
enum {
	SAMPLES_EXACT = 1 << 20
};

enum {
	PERCENTILES = 5 /* 50, 75, 90, 95 and 99 */
};

/* A percentile is the sample at percentile_index(). std divides by count. */
struct distribution {
	int64_t count;
	double mean, std, min, max;
	double percentiles[PERCENTILES];
};

/* All zeros is empty. */
struct samples {
	struct distribution so_far;
	double sum, squares; /* squares: of deviations from the mean */
	VECTOR(double) exact;
	struct histogram rough;
};

/* A sample is from 0 to TIME_MAX_MS. More may follow a description. */
void samples_add(struct samples *samples, double ms);
struct distribution samples_describe(struct samples *samples);
void samples_release(struct samples *samples);

/* The bins must rise. */
struct distribution bins_describe(const struct bins *bins);

/* Adds mean_NAME, min_NAME and so on; each is null without samples. */
void distribution_put(json_t *metrics, const char *name,
		      const struct distribution *distribution);

/*
 * Sets each of a family's statistics in an object of metrics. They are all null
 * if the distribution has no samples.
 */
void metric_put_family(json_t *metrics, enum metric_family family,
		       const struct distribution *distribution);

#endif
