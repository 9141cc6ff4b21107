#include "base/histogram.h"

/* Octave 0 holds the values below HISTOGRAM_BUCKETS, one to a bucket. */
static uint64_t lower_edge_ns(int octave, uint64_t index)
{
	return octave ? (HISTOGRAM_BUCKETS + index) << (octave - 1) : index;
}

struct bins histogram_bins(const struct histogram *histogram)
{
	struct bins bins = { 0 };

	for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		const struct histogram_bucket *buckets =
			histogram->octaves[octave];

		for (uint64_t i = 0; buckets && i < HISTOGRAM_BUCKETS; i++) {
			if (!buckets[i].count)
				continue;

			double mean_ns = (double)lower_edge_ns(octave, i) +
					 (double)buckets[i].excess_ns /
						 (double)buckets[i].count;
			struct bin bin = { mean_ns / 1e6,
					   (int64_t)buckets[i].count };

			VECTOR_PUSH(bins, bin);
		}
	}
	return bins;
}

void histogram_release(struct histogram *histogram)
{
	for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		free(histogram->octaves[octave]);
	*histogram = (struct histogram){ 0 };
}
