/*
 * These structs say how far measured runs fell from their predictions, with the
 * calibration that a spec uses. Compile writes them into the spec's "ranges",
 * and score turns them into the likely range around each predicted metric.
 */
#ifndef RECORD_ERROR_RANGES_H
#define RECORD_ERROR_RANGES_H

#include "settings/field.h"

/* The 10th and the 90th percentile of measured over predicted, in order. */
typedef ARRAY(double) ratio_pair;

/* The prediction errors of one class of runs, such as those with images. */
struct residuals {
	ratio_pair ttft, tpot, throughput;
	/*
	 * Deployments whose predicted scores were within this share of each
	 * other often came out in the other order when they were measured.
	 */
	double margin;
};

/*
 * The errors for text traffic and for traffic with images. A spec carries both,
 * as it may be replayed with any requests. Either is NULL if it is not known.
 */
struct error_ranges {
	struct residuals *text, *images;
};

/* The keys of a struct residuals; see settings/field.h. */
extern const struct field residual_fields[];

/* The field that reads and writes a whole struct error_ranges. */
extern const struct field ranges_field;

/*
 * Checks a struct residuals that has been read: each pair must have its lower
 * ratio first. Otherwise sets the error and returns false.
 */
bool residuals_check(void *section, const json_t *given, struct error *error);

/* Starts a field table's entry for a member that points to residuals. */
#define RESIDUALS_FIELD(owner, member)                                    \
	FIELD(OPTIONAL, owner, member), .fields = residual_fields,        \
					.size = sizeof(struct residuals), \
					.check = residuals_check

#endif
