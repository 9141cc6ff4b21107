/*
 * This module says what a finished calibration leaves uncertain: which
 * constants its runs could not tell apart, how far the capacity could be off as
 * a result, and which benchmark would settle the most. A calibration can match
 * every run and still blame the wrong constant, which shows only under another
 * load.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. A run is a real benchmark. To fit constants is
 * to tune them until simulations of the runs match the measurements. The study
 * (study.h) holds the runs and the constants.
 *
 * The capacity is the most requests a second that the busiest run's deployment
 * can serve within its latency limits (its SLA). Where it has no such figure,
 * its throughput under 64 clients a worker stands in.
 */
#ifndef COLLECT_CALIBRATE_DOUBTS_H
#define COLLECT_CALIBRATE_DOUBTS_H

#include "collect/calibrate/study.h"

/* What some runs leave uncertain. Arrays are indexed by enum constant_name. */
struct open_points {
	/*
	 * confused[a][b] is true if constant a was fitted, but a change of b
	 * could explain the measurements in its place.
	 */
	bool confused[CONSTANTS][CONSTANTS];

	/*
	 * True for a constant whose uncertainty the runs would not even halve,
	 * if it were tuned together with the fitted constants.
	 */
	bool loose[CONSTANTS];

	/*
	 * How far the capacity may be off, as two standard deviations of its
	 * natural logarithm: 0.1 is about 10%. NAN if it cannot be simulated.
	 */
	double capacity;
};

struct doubts {
	bool found;		/* false until doubts_find() has succeeded */
	bool fitted[CONSTANTS]; /* the constants that were tuned */
	struct open_points now; /* after the runs that were given */

	/* False if the throughput stands in for the capacity. */
	bool under_sla;

	/*
	 * The best benchmark to run next. path names the prediction file (the
	 * YAML) with its deployment, and is NULL if no benchmark would help.
	 */
	const char *path;
	int64_t clients;		     /* its concurrency */
	int64_t input_tokens, output_tokens; /* of each of its requests */
	bool has_images; /* it sends that file's requests, not those lengths */
	struct open_points after; /* as forecast with that benchmark added */
};

/*
 * Fills in the doubts. fit holds the values that were fitted to all the study's
 * runs, and the figures that simulating each run under those values gave.
 * doubts->path is borrowed from the runs. This makes more simulations, and
 * returns false, with the error set, only if one of them fails.
 */
bool doubts_find(struct doubts *doubts, struct study *study,
		 const struct fit_point *fit, struct error *error);

/* Appends the doubts as text for people, or nothing unless doubts->found. */
void doubts_write(const struct doubts *doubts, struct buffer *out);

#endif
