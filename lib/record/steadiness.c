#include "record/steadiness.h"

/*
 * One spell of congestion makes many requests in a row miss, so requests are
 * not independent samples. Long stretches of time nearly are. This is the
 * method of batch means: noise is measured by how the stretches differ.
 */
enum {
	BATCHES = 10,
	BATCHES_MIN = 5 /* with samples, for their spread to mean anything */
};

/* Half the width of a range, in standard errors. */
static const double range_errors = 2.5;

/*
 * An open load's congestion outlasts about this many requests' lives. Batches
 * that are not far longer resemble their neighbours, and understate the noise.
 */
static const double lives_remembered = 3;

/* A run shows a steady state only if it lasts this many requests' lives. */
static const double lives_min = 4;

/*
 * A trend counts if it is this many standard errors, and adds this share of the
 * swing that is allowed.
 */
static const double trend_errors = 3.5, trend_share = 0.4;

/*
 * A queue at its very limit wanders by about the square root of its arrivals.
 * One with room to spare stays within this share of that.
 */
static const double settled_swing = 0.4;

/* Batches that grow and shrink may move the latency by this share of itself. */
static const double batch_swing = 0.4;

/* A stretch of a run, cut into batches of equal time. */
struct window {
	struct time_slice batches[BATCHES];
	struct time_slice whole;
	double span_ms;
	double memory_ms; /* how long the load at one time affects the next */
};

/* A quantity's mean in each batch that has samples of it. */
struct batch_means {
	size_t count;
	double batch[BATCHES], mean[BATCHES];
};

static void add_slice(struct time_slice *to, const struct time_slice *from)
{
	for (size_t i = 0; i < SLICE_QUANTITIES; i++) {
		to->sum[i] += from->sum[i];
		to->count[i] += from->count[i];
	}
}

static void double_width(struct steadiness *steadiness)
{
	int64_t last = steadiness->last_arrival_ns >> steadiness->width_log2;

	for (int64_t i = 1; i <= last; i++) {
		add_slice(&steadiness->slices[i / 2], &steadiness->slices[i]);
		steadiness->slices[i] = (struct time_slice){ 0 };
	}
	steadiness->width_log2++;
}

static void add_sample(struct time_slice *slice, size_t quantity, double value)
{
	slice->sum[quantity] += value;
	slice->count[quantity]++;
}

static void add_wait(struct steadiness *steadiness, struct time_slice *slice,
		     const struct result_record *result)
{
	int64_t arrival_ns = result->at.arrival_ns;
	int64_t served_ns = max64(result->at.first_token_ns,
				  result->handoff.decode_admit_ns);

	add_sample(slice, SLICE_WAIT, ms_from_ns(served_ns - arrival_ns));
	steadiness->last_served_ns =
		max64(steadiness->last_served_ns, arrival_ns);
	if (result->turn_index <= 0)
		steadiness->last_opening_ns =
			max64(steadiness->last_opening_ns, arrival_ns);
}

void steadiness_add(struct steadiness *steadiness,
		    const struct result_record *result,
		    enum sla_outcome outcome, const double *latency_ms)
{
	int64_t arrival_ns = result->at.arrival_ns;

	if (arrival_ns == UNSET)
		return;
	while (arrival_ns >> steadiness->width_log2 >= TIME_SLICES)
		double_width(steadiness);
	if (!steadiness->count++ || arrival_ns < steadiness->first_arrival_ns)
		steadiness->first_arrival_ns = arrival_ns;
	steadiness->last_arrival_ns =
		max64(steadiness->last_arrival_ns, arrival_ns);

	struct time_slice *slice =
		&steadiness->slices[arrival_ns >> steadiness->width_log2];

	if (outcome != SLA_PENDING)
		add_sample(slice, SLICE_MISSES, outcome == SLA_MISSED);
	if (result->at.first_token_ns != UNSET)
		add_wait(steadiness, slice, result);
	if (!latency_ms)
		return;
	add_sample(slice, SLICE_GAPS, (double)(result->output_length - 1));
	for (size_t bound = 0; bound < BOUNDS; bound++)
		if (latency_ms[bound] != UNSET)
			add_sample(slice, bound, latency_ms[bound]);
}

static struct window window_of(const struct steadiness *steadiness,
			       int64_t from_ns, int64_t to_ns)
{
	int64_t first = from_ns >> steadiness->width_log2;
	int64_t count = (to_ns >> steadiness->width_log2) - first + 1;
	/* The window takes whole slices, as far as the arrivals reach. */
	int64_t start_ns = max64(first << steadiness->width_log2,
				 steadiness->first_arrival_ns);
	int64_t end_ns = min64((first + count) << steadiness->width_log2,
			       steadiness->last_arrival_ns);
	struct window window = { .span_ms = ms_from_ns(end_ns - start_ns) };

	for (int64_t i = 0; i < count; i++) {
		const struct time_slice *slice = &steadiness->slices[first + i];

		add_slice(&window.batches[i * BATCHES / count], slice);
		add_slice(&window.whole, slice);
	}
	return window;
}

/* Returns NAN without samples. */
static double mean_of(const struct time_slice *slice, size_t quantity)
{
	return slice->sum[quantity] / slice->count[quantity];
}

static struct batch_means batch_means_of(const struct window *window,
					 size_t quantity)
{
	struct batch_means means = { 0 };

	for (size_t i = 0; i < BATCHES; i++) {
		if (window->batches[i].count[quantity] == 0)
			continue;
		means.batch[means.count] = (double)i;
		means.mean[means.count++] =
			mean_of(&window->batches[i], quantity);
	}
	return means;
}

/* Returns the variance of the window's mean, or NAN with too few batches. */
static double variance_of_mean(const struct window *window, size_t quantity)
{
	double mean = mean_of(&window->whole, quantity);
	double used = 0, squares = 0;

	for (size_t i = 0; i < BATCHES; i++) {
		const struct time_slice *batch = &window->batches[i];
		double excess =
			(batch->sum[quantity] - mean * batch->count[quantity]) /
			window->whole.count[quantity];

		if (batch->count[quantity] > 0)
			used++;
		squares += excess * excess;
	}
	if (used < BATCHES_MIN)
		return NAN;
	return squares * used / (used - 1) *
	       (1 + window->memory_ms * BATCHES / window->span_ms);
}

/*
 * This is Wilson's interval, for as many independent requests as would give the
 * noise that the batches show. It stays wide when the misses are few.
 */
static struct interval attainment_range_of(const struct window *window)
{
	double variance = variance_of_mean(window, SLICE_MISSES);
	double met = 1 - mean_of(&window->whole, SLICE_MISSES);
	double samples = window->whole.count[SLICE_MISSES];

	if (isnan(variance))
		return (struct interval){ .low = 0, .high = 1 };
	if (variance > 0)
		samples = fmin(samples, met * (1 - met) / variance);

	double doubt = range_errors * range_errors / samples;
	double middle = (met + doubt / 2) / (1 + doubt);
	double reach =
		sqrt(doubt * (met * (1 - met) + doubt / 4)) / (1 + doubt);

	return (struct interval){ .low = fmax(0, middle - reach),
				  .high = fmin(1, middle + reach) };
}

/* Latencies are skewed upwards, so the range is even in ratio. */
static struct interval mean_range_of(const struct window *window, size_t bound)
{
	double variance = variance_of_mean(window, bound);
	double mean = mean_of(&window->whole, bound);

	if (isnan(variance))
		return (struct interval){ .low = 0, .high = TIME_MAX_MS };
	if (variance == 0)
		return (struct interval){ .low = mean, .high = mean };

	double reach = range_errors * sqrt(variance) / mean;
	double factor = 1 + reach + reach * reach / 2;

	return (struct interval){ .low = mean / factor, .high = mean * factor };
}

static struct interval holding(struct interval range, double figure)
{
	if (isnan(figure))
		return (struct interval){ .low = NAN, .high = NAN };
	return (struct interval){ .low = fmin(range.low, figure),
				  .high = fmax(range.high, figure) };
}

static double average(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

static struct interval extremes_of(const struct batch_means *means)
{
	struct interval extremes = { .low = INFINITY, .high = -INFINITY };

	for (size_t i = 0; i < means->count; i++)
		extremes = holding(extremes, means->mean[i]);
	return extremes;
}

/* Fits a line by least squares, and tests its slope. */
static bool is_rising(const struct batch_means *means, double least_rise)
{
	double middle = average(means->batch, means->count);
	double level = average(means->mean, means->count);
	double xx = 0, xy = 0, yy = 0;

	for (size_t i = 0; i < means->count; i++) {
		double x = means->batch[i] - middle, y = means->mean[i] - level;

		xx += x * x;
		xy += x * y;
		yy += y * y;
	}

	double slope = xy / xx;
	double scatter = fmax(0, yy - slope * xy) / (double)(means->count - 2);

	return slope * BATCHES > least_rise &&
	       slope > trend_errors * sqrt(scatter / xx);
}

static bool is_level(const struct batch_means *means, double swing_allowed)
{
	struct interval extremes = extremes_of(means);

	return extremes.high - extremes.low <= swing_allowed &&
	       !is_rising(means, trend_share * swing_allowed);
}

/*
 * Returns how much more the arrivals of a slice vary than Poisson's would, and
 * at least 1. Bursts make a healthy queue swing further.
 */
static double dispersion_of(const struct steadiness *steadiness)
{
	int64_t first = steadiness->first_arrival_ns >> steadiness->width_log2;
	int64_t last = steadiness->last_opening_ns >> steadiness->width_log2;
	double squares = 0, arrivals = 0;

	/* Differences between neighbours are blind to a slow change of rate. */
	for (int64_t i = first + 1; i < last; i++) {
		double count = steadiness->slices[i].count[SLICE_WAIT];
		double step =
			count - steadiness->slices[i - 1].count[SLICE_WAIT];

		squares += step * step / 2;
		arrivals += count;
	}
	return fmax(1, squares / arrivals);
}

/* Returns the time in which the square root of a window's requests arrive. */
static double chance_wait_ms(const struct window *window, double dispersion)
{
	return window->span_ms *
	       sqrt(dispersion / window->whole.count[SLICE_WAIT]);
}

/*
 * Returns the seconds that the wait gains in a second, or 0 unless the backlog
 * grows. It grows if the wait is beyond chance all through the second half of
 * the window, and no shorter at its end. So a burst, even at the end, is not
 * growth.
 */
static double growth_of(const struct window *window, double dispersion)
{
	struct batch_means waits = batch_means_of(window, SLICE_WAIT);
	double least_ms = extremes_of(&waits).low;
	double allowed_ms = least_ms + chance_wait_ms(window, dispersion);
	size_t half = 0;

	while (half < waits.count && 2 * waits.batch[half] < BATCHES)
		half++;
	if (waits.count < half + 2)
		return 0;
	for (size_t i = half; i < waits.count; i++)
		if (waits.mean[i] <= fmax(allowed_ms, 2 * least_ms))
			return 0;

	double last_ms = waits.mean[waits.count - 1];

	if (last_ms < waits.mean[half])
		return 0;
	return (last_ms - least_ms) / window->span_ms * BATCHES / (BATCHES - 1);
}

/* Returns the share of the stated load that did not come, or 0. */
static double shortfall_of(const struct window *window, double stated_rps)
{
	double expected = stated_rps * window->span_ms / 1000;

	return fmax(0, 1 - window->whole.count[SLICE_MISSES] / expected);
}

/*
 * An engine first absorbs too much load by running ever larger batches, which
 * slows its tokens while nothing queues. So this watches the latency of a reply
 * of the mean length, as well as the wait.
 */
static bool has_settled(const struct window *window, double dispersion,
			double shortfall)
{
	struct batch_means waits = batch_means_of(window, SLICE_WAIT);
	struct batch_means latencies = waits;

	if (waits.count < BATCHES_MIN)
		return false;
	for (size_t i = 0; i < waits.count; i++) {
		const struct time_slice *batch =
			&window->batches[(size_t)waits.batch[i]];

		if (batch->count[BOUND_ITL] == 0)
			batch = &window->whole;
		if (batch->count[BOUND_ITL] > 0)
			latencies.mean[i] +=
				mean_of(batch, BOUND_ITL) *
				mean_of(&window->whole, SLICE_GAPS);
	}

	double chance_ms = chance_wait_ms(window, dispersion);
	/* A seed that sends too few requests lends room that is not there. */
	double luck = shortfall * window->span_ms / chance_ms;
	double allowed_ms = settled_swing * chance_ms / (1 + luck);
	double level_ms = average(latencies.mean, latencies.count);

	return is_level(&waits, allowed_ms) &&
	       is_level(&latencies, fmax(allowed_ms, batch_swing * level_ms));
}

static int64_t phase_start_ns(const struct steadiness *steadiness,
			      struct arrivals arrivals)
{
	return max64(steadiness->first_arrival_ns,
		     min64(arrivals.phase_ns, steadiness->last_opening_ns));
}

/*
 * Adds the ranges of a generated run, and whether it has settled. They leave
 * out its start, when the deployment and its caches are still filling, and its
 * end, when no more requests come to compete.
 */
static void add_long_run(struct outlook *outlook,
			 const struct steadiness *steadiness,
			 const struct window *all, struct arrivals arrivals)
{
	int64_t from_ns = phase_start_ns(steadiness, arrivals);
	int64_t to_ns = max64(from_ns, steadiness->last_opening_ns);
	double span_ms = ms_from_ns(to_ns - from_ns);
	double latency_ms = fmax(0, mean_of(&all->whole, BOUND_E2E));
	/* A session lives on through its later turns. */
	double life_ms =
		latency_ms + ms_from_ns(steadiness->last_served_ns - to_ns);
	double filling_ms = fmin(fmax(2 * life_ms, span_ms / 10), span_ms / 3);
	double draining_ms = fmin(latency_ms, span_ms / 5);
	struct window middle =
		window_of(steadiness, from_ns + ns_from_ms(filling_ms),
			  to_ns - ns_from_ms(draining_ms));

	outlook->shortfall = shortfall_of(&middle, arrivals.stated_rps);
	if (arrivals.open)
		middle.memory_ms = lives_remembered * latency_ms;
	outlook->attainment_range =
		holding(attainment_range_of(&middle), outlook->attainment);
	for (size_t bound = 0; bound < BOUNDS; bound++)
		outlook->mean_ms[bound] = holding(mean_range_of(&middle, bound),
						  mean_of(&all->whole, bound));
	if (arrivals.open && !arrivals.keeps_scaling &&
	    outlook->backlog == BACKLOG_BOUNDED &&
	    (span_ms < lives_min * life_ms ||
	     !has_settled(&middle, dispersion_of(steadiness),
			  outlook->shortfall)))
		outlook->backlog = BACKLOG_UNKNOWN;
}

struct outlook steadiness_outlook(const struct steadiness *steadiness,
				  struct arrivals arrivals)
{
	int64_t from_ns = phase_start_ns(steadiness, arrivals);
	struct window all = window_of(steadiness, steadiness->first_arrival_ns,
				      steadiness->last_arrival_ns);
	struct window loaded =
		window_of(steadiness, from_ns,
			  max64(from_ns, steadiness->last_opening_ns));
	struct interval none = { .low = INFINITY, .high = -INFINITY };
	struct outlook outlook = {
		.arrival_rps = (double)steadiness->count / all.span_ms * 1000,
		.attainment = 1 - mean_of(&all.whole, SLICE_MISSES),
	};

	if (arrivals.open)
		outlook.backlog_growth = growth_of(
			&loaded,
			arrivals.generated ? dispersion_of(steadiness) : 1);
	if (outlook.backlog_growth > 0)
		outlook.backlog = BACKLOG_GROWS;
	if (arrivals.generated) {
		add_long_run(&outlook, steadiness, &all, arrivals);
		return outlook;
	}
	outlook.attainment_range = holding(none, outlook.attainment);
	for (size_t bound = 0; bound < BOUNDS; bound++)
		outlook.mean_ms[bound] =
			holding(none, mean_of(&all.whole, bound));
	return outlook;
}
