/*
 * This module collects what a benchmark client's file says about one run, and
 * completes it into a report like that of a simulated run. A client's reader
 * (client.h) fills in the measurement. measurement_report() then derives the
 * figures that follow from the others, and restates the load in aisim's keys.
 *
 * A report is the JSON object with the configuration and metrics of one run,
 * simulated or benchmarked.
 */
#ifndef SCORE_MEASURED_MEASUREMENT_H
#define SCORE_MEASURED_MEASUREMENT_H

#include "score/metrics/samples.h"

/* Paths in a measurement's config. LOAD is a prefix, for a key to follow. */
#define LOAD "traffic.load."
#define RATE LOAD "requests_per_second"
#define REQUESTS "traffic.stop.requests"

/* What SGLang gives as the rate of a run that kept a trace's own times. */
#define TRACE_RATE "trace"

/* The type of load of a gateway's log, which needs no converting. */
#define LOGGED_LOAD "trace_timestamps"

/* What is known so far of one run. An unknown value is null or absent. */
struct measurement {
	json_t *config;	     /* settings, under the keys of aisim's YAML */
	json_t *metrics;     /* figures, under the keys of a report */
	json_t *warnings;    /* an array of sentences */
	struct error *error; /* borrowed; receives any failure */
};

enum {
	CLIENT_STATISTICS = 10
};

/* The names that clients give the statistics of a latency. */
extern const struct client_statistic {
	const char *name;
	enum metric_statistic ours;
} client_statistics[CLIENT_STATISTICS];

/* Returns a measurement with nothing known, for the caller to release. */
struct measurement measurement_start(struct error *error);
void measurement_release(struct measurement *measurement);

/* Sets a metric. A value that is not finite leaves the metric as it was. */
void measurement_put(struct measurement *measurement, enum metric metric,
		     double value);

/* Returns a metric, or NAN if it is not known. */
double measurement_get(const struct measurement *measurement,
		       enum metric metric);

/*
 * Completes the measurement and returns a new report, which shares its JSON
 * values. Figures that can be derived are added, and the other standard ones
 * are null. run is the run's place in its file, from 1. Returns NULL, with the
 * measurement's error set, if more requests completed than were sent.
 */
json_t *measurement_report(struct measurement *measurement, const char *client,
			   const char *file, size_t run);

/*
 * Sets the GPU count of a report that measurement_report() made, and the GPU
 * hours that follow from it. NAN means that the count is not known.
 */
void measurement_set_gpus(json_t *report, double gpus);

#endif
