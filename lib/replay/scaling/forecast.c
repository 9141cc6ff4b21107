#include "replay/scaling/forecast.h"

#include <math.h>

enum {
	VALUES_BEFORE_TRUST = 5
};

/* All four are variances. */
static const double first_doubt = 1000;
static const double level_drift = 1, trend_drift = 0.1; /* in an interval */
static const double noise = 10;				/* of a value */

/* Carries the level along the trend for one interval. Both grow less sure. */
static void advance(struct forecast *forecast)
{
	forecast->level += forecast->trend;
	forecast->level_variance += 2 * forecast->covariance +
				    forecast->trend_variance + level_drift;
	forecast->covariance += forecast->trend_variance;
	forecast->trend_variance += trend_drift;
}

/* Moves both towards a value, the more the less sure they are. */
static void correct(struct forecast *forecast, double value)
{
	double surprise = value - forecast->level;
	double variance = forecast->level_variance + noise;
	double level_gain = forecast->level_variance / variance;
	double trend_gain = forecast->covariance / variance;

	forecast->level += level_gain * surprise;
	forecast->trend += trend_gain * surprise;
	forecast->trend_variance -= trend_gain * forecast->covariance;
	forecast->covariance *= 1 - level_gain;
	forecast->level_variance *= 1 - level_gain;
}

void forecast_add(struct forecast *forecast, double value)
{
	if (forecast->count) {
		advance(forecast);
		correct(forecast, value);
		forecast->last = value;
		forecast->count++;
	} else if (value > 0) {
		*forecast = (struct forecast){ .last = value,
					       .count = 1,
					       .level = value,
					       .level_variance = first_doubt,
					       .trend_variance = first_doubt };
	}
}

double forecast_next(const struct forecast *forecast)
{
	if (forecast->count < VALUES_BEFORE_TRUST)
		return forecast->last;
	return fmax(0, forecast->level + forecast->trend);
}
