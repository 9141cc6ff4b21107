/* From what a client's file says of a run to a whole report. */
#ifndef SCORE_MEASURED_MEASUREMENT_H
#define SCORE_MEASURED_MEASUREMENT_H

#include "score/metrics/samples.h"

#define LOAD "traffic.load."
#define RATE LOAD "requests_per_second"
#define REQUESTS "traffic.stop.requests"

/* What is known so far of one measured run. The rest is left out. */
struct measurement {
	json_t *config, *metrics, *warnings;
	struct error *error;
};

enum {
	STATISTICS = 10
};

/* A name that clients use, and ours. */
extern const struct statistic {
	const char *name, *ours;
} statistics[STATISTICS];

struct measurement measurement_start(struct error *error);
void measurement_release(struct measurement *measurement);

/* Leaves out what is not finite. */
void measurement_put(struct measurement *measurement, const char *metric,
		     double value);
double measurement_get(const struct measurement *measurement,
		       const char *metric);

/* The same for a statistic, by a client's name for it, of a distribution. */
void measurement_put_statistic(struct measurement *measurement,
			       const struct statistic *statistic,
			       const char *name, double value);

/*
 * Adds what follows from the rest, and nulls for what does not. The run counts
 * from 1 in its file. Returns NULL if the figures contradict each other.
 */
json_t *measurement_report(struct measurement *measurement, const char *client,
			   const char *file, size_t run);

/* Of a finished report. NAN is unknown. */
void measurement_set_gpus(json_t *report, double gpus);

#endif
