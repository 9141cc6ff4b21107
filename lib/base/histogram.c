#include "base/histogram.h"

/* Octave 0 holds the values below HISTOGRAM_BUCKETS, one to a bucket. */
static uint64_t lower_edge_ns(int octave, uint64_t index)
{
	return octave ? (HISTOGRAM_BUCKETS + index) << (octave - 1) : index;
}

/* Returns how many low bits differ among the values in this one's bucket. */
static int bucket_shift(int64_t ns)
{
	return 63 - __builtin_clzll((uint64_t)ns | HISTOGRAM_BUCKETS) -
	       HISTOGRAM_BITS;
}

/* A summary of some samples that all fall in one bucket. */
struct batch {
	int64_t count, sum_ns, min_ns, max_ns;
};

static inline void add_batch(struct histogram *histogram, struct batch batch,
			     int64_t copies)
{
	int shift = bucket_shift(batch.min_ns);
	int octave = batch.min_ns < HISTOGRAM_BUCKETS ? 0 : shift + 1;
	int64_t place = batch.min_ns >> shift;

	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(
			HISTOGRAM_BUCKETS, sizeof(struct histogram_bucket));

	struct histogram_bucket *bucket =
		&histogram
			 ->octaves[octave][(uint64_t)place % HISTOGRAM_BUCKETS];

	bucket->count += (uint64_t)(batch.count * copies);
	bucket->excess_ns +=
		(uint64_t)(batch.sum_ns - batch.count * (place << shift)) *
		(uint64_t)copies;
	if (!histogram->count || batch.min_ns < histogram->min_ns)
		histogram->min_ns = batch.min_ns;
	histogram->max_ns = max64(histogram->max_ns, batch.max_ns);
	histogram->count += batch.count * copies;
}

void histogram_add(struct histogram *histogram, int64_t ns, int64_t count)
{
	struct batch one = {
		.count = 1, .sum_ns = ns, .min_ns = ns, .max_ns = ns
	};

	add_batch(histogram, one, count);
}

/* One decode step is much like the next, so a bucket takes many in a row. */
int64_t histogram_add_gaps(struct histogram *histogram, const int64_t *times_ns,
			   size_t times, int64_t count)
{
	int64_t longest_ns = 0;

	for (size_t from = 0, to; from + 1 < times; from = to) {
		int64_t first_ns = times_ns[from + 1] - times_ns[from];
		int shift = bucket_shift(first_ns);
		struct batch batch = { .min_ns = first_ns, .max_ns = first_ns };

		for (to = from + 1; to + 1 < times; to++) {
			int64_t gap_ns = times_ns[to + 1] - times_ns[to];

			if ((gap_ns ^ first_ns) >> shift)
				break;
			batch.min_ns = min64(batch.min_ns, gap_ns);
			batch.max_ns = max64(batch.max_ns, gap_ns);
		}
		batch.count = (int64_t)(to - from);
		batch.sum_ns = times_ns[to] - times_ns[from];
		add_batch(histogram, batch, count);
		longest_ns = max64(longest_ns, batch.max_ns);
	}
	return longest_ns;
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
			struct bin bin = { .value = mean_ns / 1e6,
					   .count = (int64_t)buckets[i].count };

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
