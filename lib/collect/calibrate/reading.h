/*
 * A reading is the handful of numbers that calibration takes from one run. A
 * real benchmark gives one and so does its replay (the simulation of it), and
 * calibration looks for the constants (corrections to predicted timings) under
 * which the two agree.
 */
#ifndef COLLECT_CALIBRATE_READING_H
#define COLLECT_CALIBRATE_READING_H

#include "score/metrics/metric.h"

/*
 * How far the logarithm of one deployment's mean TPOT strays from a good fit.
 */
#define RUN_SCATTER 0.05

/* The figures are the metrics that the constants are fitted to. */
enum figure {
	FIGURE_TTFT,	   /* the mean time to first token, in ms */
	FIGURE_TPOT,	   /* the mean time per output token, in ms */
	FIGURE_THROUGHPUT, /* completed requests a second */
	FIGURE_MEDIAN_TTFT,
	FIGURE_P99_TTFT,
	FIGURE_MEDIAN_TPOT,
	FIGURE_P99_TPOT,
	FIGURE_LATENCY, /* the mean time to the last token, in ms */
	FIGURE_MEDIAN_LATENCY,
	FIGURE_P99_LATENCY,
	FIGURES
};

/* The names of each figure, indexed by enum figure. */
extern const struct figure_name {
	const char *title;  /* in messages and printed tables */
	const char *column; /* in the CSV of --runs and of --slopes */
	enum metric metric; /* in a report */
} figure_names[FIGURES];

/* A number that is not known is NAN. A known figure is above 0. */
struct reading {
	double figures[FIGURES];

	/* These serve only to check that a benchmark matches its prediction. */
	double requests;		    /* that completed */
	double input_tokens, output_tokens; /* the means of those requests */
	double gpus;

	double capacity_rps; /* only of a replay under a capacity load */
};

/* Takes a reading from a report's metrics. NULL gives one that is all NAN. */
struct reading reading_of(const json_t *metrics);

/* Forgets the end-to-end latencies if TTFT and TPOT, their parts, are known. */
void reading_drop_implied(struct reading *reading);

/*
 * Sets how much each figure of a measured reading counts in a fit: the variance
 * of a mean TPOT's logarithm, over that of this figure's. A percentile counts
 * for less in a run of few requests, or of widely spread ones. A figure that is
 * not known gets 0. requests is the run's number of them, and must be above 0.
 */
void reading_weigh(const struct reading *reading, double requests,
		   double weights[FIGURES]);

/*
 * Returns ln(a / b), with the same bits on every machine. Returns NAN if either
 * number is 0 or NAN.
 */
double log_ratio(double a, double b);

#endif
