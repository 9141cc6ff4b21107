/*
 * Durations in buckets under 0.1% wide. It holds only integers, so the order
 * of additions cannot change it. All zeros is empty.
 */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include <stdint.h>

#include "base/alloc.h"
#include "base/number.h"

enum {
	HISTOGRAM_BITS = 10,
	HISTOGRAM_BUCKETS = 1 << HISTOGRAM_BITS, /* to an octave */
	HISTOGRAM_OCTAVES = 64 - HISTOGRAM_BITS,
};

struct histogram_bucket {
	uint64_t count;
	uint64_t excess_ns; /* summed over the samples, above the lower edge */
};

struct histogram {
	struct histogram_bucket *octaves[HISTOGRAM_OCTAVES];
	int64_t count, min_ns, max_ns;
};

/* A value that stands for count samples. */
struct bin {
	double value;
	int64_t count;
};

struct bins {
	struct bin *items;
	size_t count, capacity;
};

/* Adds count samples of a duration that is not negative. */
void histogram_add(struct histogram *histogram, int64_t ns, int64_t count);

/* Adds, count times, each gap between these times, which do not fall. */
void histogram_add_gaps(struct histogram *histogram, const int64_t *times_ns,
			size_t times, int64_t count);

/*
 * The buckets that hold anything, rising, each as the mean of its samples in
 * milliseconds. The caller frees the items.
 */
struct bins histogram_bins(const struct histogram *histogram);

/* Leaves it empty, and fit for use. */
void histogram_release(struct histogram *histogram);

#endif
