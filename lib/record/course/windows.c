#include "record/course/windows.h"

#include <string.h>

enum {
	MOST_GRAINS = 1 << 18,
	COARSENING = 60, /* from seconds to minutes, and on to hours */
};

static const int64_t minute_ns = 60 * NS_PER_SECOND;
static const double usual_attainment = 0.99;

void window_merge(struct window *into, const struct window *from)
{
	into->arrived += from->arrived;
	into->pending += from->pending;
	into->missed += from->missed;
	into->failed += from->failed;
	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		into->sum_ms[bound] += from->sum_ms[bound];
		into->samples[bound] += from->samples[bound];
	}
}

static void coarsen(struct windows *windows)
{
	int64_t grain_ns = windows->grain_ns * COARSENING;
	size_t count = (size_t)divide_up(windows_end_ns(windows), grain_ns);

	for (size_t i = 0; i < count; i++) {
		int64_t from_ns = (int64_t)i * grain_ns;

		windows->grains.items[i] =
			windows_sum(windows, from_ns, from_ns + grain_ns);
	}
	windows->grains.count = count;
	windows->grain_ns = grain_ns;
}

/* Adds empty grains up to the one that holds a time beyond the last. */
static void extend(struct windows *windows, int64_t at_ns)
{
	if (!windows->grain_ns)
		windows->grain_ns = NS_PER_SECOND;
	while (at_ns / windows->grain_ns >= MOST_GRAINS)
		coarsen(windows);

	size_t count = (size_t)(at_ns / windows->grain_ns) + 1;

	VECTOR_RESERVE(windows->grains, count);
	memset(windows->grains.items + windows->grains.count, 0,
	       (count - windows->grains.count) * sizeof(struct window));
	windows->grains.count = count;
}

void windows_by_minute(struct windows *windows)
{
	windows->grain_ns = minute_ns;
}

void windows_add(struct windows *windows, const struct result_record *result,
		 enum sla_outcome outcome)
{
	int64_t at_ns = result->at.arrival_ns;

	if (at_ns == UNSET)
		return;
	if (at_ns >= windows_end_ns(windows))
		extend(windows, at_ns);

	struct window *grain =
		&windows->grains.items[at_ns / windows->grain_ns];

	grain->arrived++;
	if (outcome == SLA_MET)
		return;
	grain->pending += outcome == SLA_PENDING;
	grain->missed += outcome == SLA_MISSED;
	grain->failed += result->status == TERMINAL_FAILED;
}

void windows_add_latencies(struct windows *windows, int64_t arrival_ns,
			   const double latency_ms[static BOUNDS])
{
	struct window *grain =
		&windows->grains.items[arrival_ns / windows->grain_ns];

	for (enum bound bound = 0; bound < BOUNDS; bound++) {
		if (latency_ms[bound] < 0)
			continue;
		grain->sum_ms[bound] += latency_ms[bound];
		grain->samples[bound]++;
	}
}

void windows_release(struct windows *windows)
{
	free(windows->grains.items);
}

int64_t windows_end_ns(const struct windows *windows)
{
	return (int64_t)windows->grains.count * windows->grain_ns;
}

/* Returns how many grains start before a time. */
static int64_t grains_before(const struct windows *windows, int64_t at_ns)
{
	if (at_ns >= windows_end_ns(windows))
		return (int64_t)windows->grains.count;
	return divide_up(at_ns, windows->grain_ns);
}

struct window windows_sum(const struct windows *windows, int64_t from_ns,
			  int64_t to_ns)
{
	struct window sum = { 0 };
	int64_t end = grains_before(windows, to_ns);

	for (int64_t i = grains_before(windows, from_ns); i < end; i++)
		window_merge(&sum, &windows->grains.items[i]);
	return sum;
}

double window_attainment(const struct window *window)
{
	int64_t judged = window->arrived - window->pending;

	return judged ? (double)(judged - window->missed) / (double)judged
		      : NAN;
}

bool window_is_outside(const struct window *window, const struct sla *sla)
{
	double attainment =
		sla->attainment == UNSET ? usual_attainment : sla->attainment;
	double allowed =
		(1 - attainment) * (double)(window->arrived - window->pending);

	/* The small addition keeps a minute that is exactly at the limit. */
	return (double)(window->missed - 1) > allowed + 1e-6;
}

static bool minute_is_outside(const struct windows *windows,
			      const struct sla *sla, int64_t from_ns,
			      int64_t width_ns)
{
	struct window minute =
		windows_sum(windows, from_ns, from_ns + width_ns);

	return window_is_outside(&minute, sla);
}

bool windows_next_outside(const struct windows *windows, const struct sla *sla,
			  int64_t from_ns, struct time_span *outside)
{
	int64_t width_ns = max64(minute_ns, windows->grain_ns);
	int64_t at_ns = from_ns - from_ns % width_ns;

	while (!minute_is_outside(windows, sla, at_ns, width_ns)) {
		at_ns += width_ns;
		if (at_ns >= windows_end_ns(windows))
			return false;
	}
	outside->from_ns = at_ns;
	while (minute_is_outside(windows, sla, at_ns, width_ns))
		at_ns += width_ns;
	outside->to_ns = at_ns;
	return true;
}

int64_t windows_minutes_outside(const struct windows *windows,
				const struct sla *sla)
{
	struct time_span outside = { 0 };
	int64_t minutes = 0;

	while (windows_next_outside(windows, sla, outside.to_ns, &outside))
		minutes += (outside.to_ns - outside.from_ns) / minute_ns;
	return minutes;
}

int64_t windows_last_miss_ns(const struct windows *windows,
			     struct time_span stretch)
{
	int64_t first = grains_before(windows, stretch.from_ns);

	for (int64_t i = grains_before(windows, stretch.to_ns); i > first; i--)
		if (windows->grains.items[i - 1].missed)
			return i * windows->grain_ns;
	return stretch.from_ns;
}
