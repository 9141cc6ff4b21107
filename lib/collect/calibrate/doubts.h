/*
 * This module says what a finished fit leaves open: which constants its runs
 * could not tell apart, how far the capacity could be off as a result, and
 * which benchmark would settle the most. A fit can match every run and still
 * blame the wrong constant, which shows only under another load.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. A run is a real benchmark, and a probe
 * (probes.h) is one that could be run next. information.h has the arithmetic.
 */
#ifndef COLLECT_CALIBRATE_DOUBTS_H
#define COLLECT_CALIBRATE_DOUBTS_H

#include "collect/calibrate/study.h"

/* What one set of runs leaves open. Arrays are by enum constant_name. */
struct open_points {
	/* [a][b]: a is fitted, and the runs cannot tell it from b. */
	bool confused[CONSTANTS][CONSTANTS];

	/* The runs do not fix it, even with only the fitted ones also free. */
	bool loose[CONSTANTS];

	/* Two deviations of ln(capacity); NAN if unknown. */
	double capacity;
};

struct doubts {
	bool found; /* false until doubts_find() has succeeded */
	bool fitted[CONSTANTS];
	struct open_points now;

	/* If false, the throughput at full load stands for the capacity. */
	bool under_sla;

	/* The best run to add. path is its deployment's, or NULL for none. */
	const char *path;
	int64_t clients, input_tokens, output_tokens;
	bool has_images; /* it sends that file's requests, not those lengths */
	struct open_points after; /* what would be open with that run too */
};

/*
 * Fills in the doubts of a replayed fit to all the study's runs. They borrow
 * from those runs. Returns false, with the error set, only if a replay fails.
 */
bool doubts_find(struct doubts *doubts, struct study *study,
		 const struct fit_point *fit, struct error *error);

/* Appends the doubts as text for people; nothing if they were not found. */
void doubts_write(const struct doubts *doubts, struct buffer *out);

#endif
