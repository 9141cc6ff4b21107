/*
 * A forecast takes one value of a series in each interval, such as the number
 * of requests, and predicts the next. It follows a level and a trend with a
 * Kalman filter, tuned as that of Dynamo's planner is by default.
 */
#ifndef REPLAY_SCALING_FORECAST_H
#define REPLAY_SCALING_FORECAST_H

#include <stdint.h>

/* All zeros is a forecast that has seen nothing. */
struct forecast {
	double last; /* the latest value, or 0 */

	/* The other members are private. */
	int64_t count;
	double level, trend;
	double level_variance, trend_variance, covariance;
};

/* Takes the next value. Zeros before the first other value are ignored. */
void forecast_add(struct forecast *forecast, double value);

/*
 * Returns the value that is expected next, which is never negative. Until five
 * have been seen, it is the last one.
 */
double forecast_next(const struct forecast *forecast);

#endif
