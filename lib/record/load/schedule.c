#include "record/load/schedule.h"

const struct field schedule_point_field = {
	.type = FIELD_LIST,
	.min = 2,
	.max = 2,
	.item = &(const struct field){ .type = FIELD_REAL },
	.size = sizeof(double),
};

/* The part of a schedule that leads up to one point. */
struct ramp {
	double from_seconds, to_seconds;
	double from_rate, to_rate;
};

static double seconds_of(const struct schedule *schedule, size_t point)
{
	return schedule->items[point].items[0];
}

static double rate_of(const struct schedule *schedule, size_t point)
{
	return schedule->items[point].items[1];
}

static struct ramp ramp_to(const struct schedule *schedule, size_t point)
{
	return (struct ramp){
		.from_seconds = point ? seconds_of(schedule, point - 1) : 0,
		.to_seconds = seconds_of(schedule, point),
		.from_rate = rate_of(schedule, point ? point - 1 : 0),
		.to_rate = rate_of(schedule, point),
	};
}

static double ramp_arrivals(struct ramp ramp)
{
	return (ramp.to_seconds - ramp.from_seconds) *
	       (ramp.from_rate + ramp.to_rate) / 2;
}

/* The ramp must take some time. */
static double ramp_slope(struct ramp ramp)
{
	return (ramp.to_rate - ramp.from_rate) /
	       (ramp.to_seconds - ramp.from_seconds);
}

bool schedule_check(const struct schedule *schedule, struct error *error)
{
	for (size_t i = 1; i < schedule->count; i++) {
		if (seconds_of(schedule, i) >= seconds_of(schedule, i - 1))
			continue;
		error_set(error, "its time, %g s, is before the point above it",
			  seconds_of(schedule, i));
		error_hint(error, "each point is [seconds from the start, "
				  "requests a second], in order of time");
		return error_under_index(error, i);
	}
	return true;
}

double schedule_end_seconds(const struct schedule *schedule)
{
	return seconds_of(schedule, schedule->count - 1);
}

double schedule_peak_rate(const struct schedule *schedule)
{
	double peak = 0;

	for (size_t i = 0; i < schedule->count; i++)
		peak = fmax(peak, rate_of(schedule, i));
	return peak;
}

double schedule_arrivals(const struct schedule *schedule, double seconds)
{
	double arrivals = 0;

	for (size_t i = 0; i < schedule->count; i++) {
		struct ramp ramp = ramp_to(schedule, i);
		double into = seconds - ramp.from_seconds;

		if (seconds < ramp.to_seconds)
			return arrivals + into * (ramp.from_rate +
						  ramp_slope(ramp) * into / 2);
		arrivals += ramp_arrivals(ramp);
	}
	return arrivals + (seconds - schedule_end_seconds(schedule)) *
				  rate_of(schedule, schedule->count - 1);
}

/* Returns when a ramp has had this many arrivals, which are less than all. */
static double ramp_seconds(struct ramp ramp, double arrivals)
{
	if (arrivals <= 0)
		return ramp.from_seconds;

	/* The square of the rate grows in proportion to the arrivals. */
	double rate = sqrt(fmax(0, ramp.from_rate * ramp.from_rate +
					   2 * ramp_slope(ramp) * arrivals));

	return fmin(ramp.to_seconds,
		    ramp.from_seconds + 2 * arrivals / (ramp.from_rate + rate));
}

double schedule_seconds(const struct schedule *schedule, double arrivals,
			struct schedule_cursor *cursor)
{
	double last_rate = rate_of(schedule, schedule->count - 1);

	for (; cursor->point < schedule->count; cursor->point++) {
		struct ramp ramp = ramp_to(schedule, cursor->point);

		if (arrivals < cursor->arrivals + ramp_arrivals(ramp))
			return ramp_seconds(ramp, arrivals - cursor->arrivals);
		cursor->arrivals += ramp_arrivals(ramp);
	}
	if (last_rate == 0)
		return schedule_end_seconds(schedule);
	return schedule_end_seconds(schedule) +
	       (arrivals - cursor->arrivals) / last_rate;
}
