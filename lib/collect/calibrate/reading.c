#include "collect/calibrate/reading.h"

#include <math.h>
#include <string.h>

#include "base/logarithm.h"

const struct figure_name figure_names[FIGURES] = {
	{ "TTFT", "ttft_ms", METRIC_MEAN_TTFT_MS },
	{ "TPOT", "tpot_ms", METRIC_MEAN_TPOT_MS },
	{ "throughput", "request_throughput", METRIC_REQUEST_THROUGHPUT_RPS },
	{ "median TTFT", "median_ttft_ms",
	  METRIC_OF(FAMILY_TTFT, STATISTIC_MEDIAN) },
	{ "p99 TTFT", "p99_ttft_ms", METRIC_OF(FAMILY_TTFT, STATISTIC_P99) },
	{ "median TPOT", "median_tpot_ms",
	  METRIC_OF(FAMILY_TPOT, STATISTIC_MEDIAN) },
	{ "p99 TPOT", "p99_tpot_ms", METRIC_OF(FAMILY_TPOT, STATISTIC_P99) },
	{ "latency", "e2e_latency_ms", METRIC_MEAN_E2E_LATENCY_MS },
	{ "median latency", "median_e2e_latency_ms",
	  METRIC_OF(FAMILY_E2E_LATENCY, STATISTIC_MEDIAN) },
	{ "p99 latency", "p99_e2e_latency_ms",
	  METRIC_OF(FAMILY_E2E_LATENCY, STATISTIC_P99) },
};

/*
 * The variance of each figure's logarithm in a long run, against that of a mean
 * TPOT. A tail depends on more that is not modelled than a middle does.
 */
static const double long_run_variances[FIGURES] = {
	[FIGURE_TTFT] = 2,	     [FIGURE_TPOT] = 1,
	[FIGURE_THROUGHPUT] = 2,     [FIGURE_MEDIAN_TTFT] = 2,
	[FIGURE_P99_TTFT] = 4,	     [FIGURE_MEDIAN_TPOT] = 1,
	[FIGURE_P99_TPOT] = 2,	     [FIGURE_LATENCY] = 1,
	[FIGURE_MEDIAN_LATENCY] = 1, [FIGURE_P99_LATENCY] = 2,
};

/* A normal distribution's p99 is this many deviations above its median. */
static const double p99_deviations = 2.326;

/*
 * Of n normal samples with a variance of 1, the quantile q has a variance of
 * q (1 - q) / density^2 / n. These are n times that.
 */
static const double median_variance = 1.571;
static const double p99_variance = 13.94;

/* The deviation of ln(latency) among requests, where a run does not show it. */
static const double usual_deviation = 0.5;

double log_ratio(double a, double b)
{
	return isnormal(a / b) ? LN_2 * portable_log2(a / b) : NAN;
}

struct reading reading_of(const json_t *metrics)
{
	double requests = metric_get(metrics, METRIC_COMPLETED_REQUESTS);
	struct reading reading = {
		.requests = requests,
		.capacity_rps = metric_get(metrics, METRIC_CAPACITY_RPS),
		.gpus = metric_get(metrics, METRIC_TOTAL_GPUS),
		.input_tokens = metric_get(metrics, METRIC_TOTAL_INPUT_TOKENS) /
				requests,
		.output_tokens =
			metric_get(metrics, METRIC_TOTAL_OUTPUT_TOKENS) /
			requests,
	};

	for (size_t i = 0; i < FIGURES; i++) {
		double value = metric_get(metrics, figure_names[i].metric);

		reading.figures[i] = isnormal(value) && value > 0 ? value : NAN;
	}
	return reading;
}

void reading_drop_implied(struct reading *reading)
{
	double *figures = reading->figures;

	if (isnan(figures[FIGURE_TTFT]) || isnan(figures[FIGURE_TPOT]))
		return;
	figures[FIGURE_LATENCY] = NAN;
	figures[FIGURE_MEDIAN_LATENCY] = NAN;
	figures[FIGURE_P99_LATENCY] = NAN;
}

/* Adds the noise of sampling, for latencies that are taken to be lognormal. */
static void add_sampling(const struct reading *reading, double requests,
			 enum figure median, enum figure p99,
			 double variances[FIGURES])
{
	double deviation =
		log_ratio(reading->figures[p99], reading->figures[median]) /
		p99_deviations;

	if (isnan(deviation))
		deviation = usual_deviation;

	double unit =
		deviation * deviation / (requests * RUN_SCATTER * RUN_SCATTER);

	variances[median] += median_variance * unit;
	variances[p99] += p99_variance * unit;
}

void reading_weigh(const struct reading *reading, double requests,
		   double weights[FIGURES])
{
	double variances[FIGURES];

	memcpy(variances, long_run_variances, sizeof(variances));
	/* Without a TPOT, only the throughput says how fast tokens come. */
	if (isnan(reading->figures[FIGURE_TPOT]))
		variances[FIGURE_THROUGHPUT] = variances[FIGURE_TPOT];
	add_sampling(reading, requests, FIGURE_MEDIAN_TTFT, FIGURE_P99_TTFT,
		     variances);
	add_sampling(reading, requests, FIGURE_MEDIAN_TPOT, FIGURE_P99_TPOT,
		     variances);
	add_sampling(reading, requests, FIGURE_MEDIAN_LATENCY,
		     FIGURE_P99_LATENCY, variances);
	for (size_t i = 0; i < FIGURES; i++)
		weights[i] = isnan(reading->figures[i]) ? 0 : 1 / variances[i];
}
