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

/* Inline, as a stretch of decode steps calls it for each step. */
static inline void histogram_add(struct histogram *histogram, int64_t ns,
				 int64_t count)
{
	uint64_t value = (uint64_t)ns;
	int top = 63 - __builtin_clzll(value | HISTOGRAM_BUCKETS);
	int shift = top - HISTOGRAM_BITS;
	int octave = shift + (value >= HISTOGRAM_BUCKETS);

	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(
			HISTOGRAM_BUCKETS, sizeof(struct histogram_bucket));

	struct histogram_bucket *bucket =
		&histogram->octaves[octave]
				   [(value >> shift) % HISTOGRAM_BUCKETS];

	bucket->count += (uint64_t)count;
	bucket->excess_ns +=
		(value - (value >> shift << shift)) * (uint64_t)count;
	histogram->min_ns =
		histogram->count ? min64(histogram->min_ns, ns) : ns;
	histogram->max_ns = max64(histogram->max_ns, ns);
	histogram->count += count;
}

/*
 * The buckets that hold anything, rising, each as the mean of its samples in
 * milliseconds. The caller frees the items.
 */
struct bins histogram_bins(const struct histogram *histogram);

void histogram_release(struct histogram *histogram);

#endif
