/*
 * A histogram counts durations, such as the gaps between tokens, so that
 * percentiles can be found without keeping every sample. The width of a bucket
 * is under 0.1% of the durations in it. All sums are integers, so the order in
 * which samples are added cannot change the result.
 */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include <stdint.h>

#include "base/alloc.h"
#include "base/number.h"

/*
 * An octave is the range from one power of two to the next. Each is divided
 * into HISTOGRAM_BUCKETS equal buckets.
 */
enum {
	HISTOGRAM_BITS = 10,
	HISTOGRAM_BUCKETS = 1 << HISTOGRAM_BITS, /* to an octave */
	HISTOGRAM_OCTAVES = 64 - HISTOGRAM_BITS,
};

struct histogram_bucket {
	uint64_t count;

	/* How far the samples lie above the bucket's lower edge, summed. */
	uint64_t excess_ns;
};

/* All zeros is an empty histogram. */
struct histogram {
	/* Each octave's buckets, or NULL until it gets a sample. */
	struct histogram_bucket *octaves[HISTOGRAM_OCTAVES];

	/* The number of samples, and their exact extremes. */
	int64_t count, min_ns, max_ns;
};

/* A bin stands for count samples that all have this value. */
struct bin {
	double value;
	int64_t count;
};

/* A growable array of bins, for the VECTOR macros of alloc.h. */
struct bins {
	struct bin *items;
	size_t count, capacity;
};

/* Adds count samples of one duration, which must not be negative. */
void histogram_add(struct histogram *histogram, int64_t ns, int64_t count);

/*
 * Adds count samples of each gap between neighbours in times_ns. That array has
 * times entries, and none is less than the one before it. Returns the longest
 * gap, or 0 if there is none.
 */
int64_t histogram_add_gaps(struct histogram *histogram, const int64_t *times_ns,
			   size_t times, int64_t count);

/*
 * Returns a bin for each bucket that has samples, in rising order. A bin's
 * value is the mean of its samples in milliseconds. The caller frees the items.
 */
struct bins histogram_bins(const struct histogram *histogram);

/* Frees the buckets, and leaves the histogram empty and ready for use. */
void histogram_release(struct histogram *histogram);

#endif
