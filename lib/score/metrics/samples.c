#include "score/metrics/samples.h"

#include "base/hash.h"

static const int64_t percents[PERCENTILES] = { 50, 75, 90, 95, 99 };

/* Moves the exact samples into the histogram, which takes all later ones. */
static void spill(struct samples *samples)
{
	for (size_t i = 0; i < samples->exact.count; i++)
		histogram_add(&samples->rough,
			      ns_from_ms(samples->exact.items[i]), 1);
	free(samples->exact.items);
	memset(&samples->exact, 0, sizeof(samples->exact));
}

void samples_add(struct samples *samples, double ms)
{
	struct distribution *so_far = &samples->so_far;
	double before = ms - so_far->mean;

	if (!so_far->count || ms < so_far->min)
		so_far->min = ms;
	if (ms > so_far->max)
		so_far->max = ms;
	/* Welford's update, which loses nothing when the spread is small. */
	so_far->count++;
	so_far->mean += before / (double)so_far->count;
	samples->squares += before * (ms - so_far->mean);
	samples->sum += ms;
	if (samples->exact.count == SAMPLES_EXACT)
		spill(samples);
	if (samples->rough.count)
		histogram_add(&samples->rough, ns_from_ms(ms), 1);
	else
		VECTOR_PUSH(samples->exact, ms);
}

/*
 * Moves the values below the bound to the front, and returns their number. It
 * swaps every value, as a branch on each would be a coin toss.
 */
static size_t partition(double *values, size_t count, double bound)
{
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		double value = values[i];

		values[i] = values[below];
		values[below] = value;
		below += value < bound;
	}
	return below;
}

/*
 * Moves to values[index] the value that would be there if the values were
 * sorted, with none greater before it and none less after. This is quickselect.
 */
static void select_index(double *values, size_t count, size_t index)
{
	while (count > 1) {
		double pivot = values[hash_mix(count) % count];
		size_t below = partition(values, count, pivot);

		if (index < below) {
			count = below;
			continue;
		}
		/* The pivot is the least value, so set its equals aside. */
		if (!below)
			below = partition(values, count,
					  nextafter(pivot, INFINITY));
		if (index < below)
			return;
		values += below;
		count -= below;
		index -= below;
	}
}

static void find_percentiles(struct distribution *distribution,
			     const struct bins *bins)
{
	int64_t seen = 0;
	size_t which = 0;

	for (size_t i = 0; i < bins->count; i++) {
		seen += bins->items[i].count;
		while (which < PERCENTILES &&
		       percentile_index(distribution->count, percents[which]) <
			       seen)
			distribution->percentiles[which++] =
				bins->items[i].value;
	}
}

struct distribution samples_describe(struct samples *samples)
{
	struct distribution distribution = samples->so_far;
	int64_t low = 0;

	if (!distribution.count)
		return distribution;
	/* Rounding in the sum must not put the mean outside the extremes. */
	distribution.mean = fmin(fmax(samples->sum / (double)distribution.count,
				      distribution.min),
				 distribution.max);
	distribution.std = sqrt(samples->squares / (double)distribution.count);
	if (samples->rough.count) {
		struct bins bins = histogram_bins(&samples->rough);

		find_percentiles(&distribution, &bins);
		free(bins.items);
		return distribution;
	}
	for (size_t which = 0; which < PERCENTILES; which++) {
		int64_t index =
			percentile_index(distribution.count, percents[which]);

		select_index(samples->exact.items + low,
			     (size_t)(distribution.count - low),
			     (size_t)(index - low));
		distribution.percentiles[which] = samples->exact.items[index];
		low = index;
	}
	return distribution;
}

void samples_release(struct samples *samples)
{
	free(samples->exact.items);
	histogram_release(&samples->rough);
}

struct distribution bins_describe(const struct bins *bins)
{
	struct distribution distribution = { 0 };
	double sum = 0;
	double squares = 0;

	if (!bins->count)
		return distribution;
	for (size_t i = 0; i < bins->count; i++) {
		distribution.count += bins->items[i].count;
		sum += bins->items[i].value * (double)bins->items[i].count;
	}
	distribution.mean = sum / (double)distribution.count;
	for (size_t i = 0; i < bins->count; i++) {
		double deviation = bins->items[i].value - distribution.mean;

		squares += deviation * deviation * (double)bins->items[i].count;
	}
	distribution.std = sqrt(squares / (double)distribution.count);
	distribution.min = bins->items[0].value;
	distribution.max = bins->items[bins->count - 1].value;
	find_percentiles(&distribution, bins);
	return distribution;
}

void metric_put_family(json_t *metrics, enum metric_family family,
		       const struct distribution *distribution)
{
	double values[METRIC_STATISTICS] = {
		[STATISTIC_MEAN] = distribution->mean,
		[STATISTIC_MIN] = distribution->min,
		[STATISTIC_MAX] = distribution->max,
		[STATISTIC_STD] = distribution->std,
	};

	memcpy(&values[STATISTIC_MEDIAN], distribution->percentiles,
	       sizeof(distribution->percentiles));
	for (enum metric_statistic i = 0; i < METRIC_STATISTICS; i++)
		metric_put(metrics, METRIC_OF(family, i),
			   distribution->count ? values[i] : NAN);
}
