/* How far measured runs fell from their predictions. */
#ifndef RECORD_ERROR_RANGES_H
#define RECORD_ERROR_RANGES_H

#include "settings/field.h"

/* Two values of measured over predicted: the 10th and the 90th percentile. */
typedef ARRAY(double) ratio_pair;

/* Of one class of runs. */
struct residuals {
	ratio_pair ttft, tpot, throughput;
	double margin; /* scores this close often came out in the other order */
};

/* A spec has both, as its requests may come later. Either may be NULL. */
struct error_ranges {
	struct residuals *text, *images;
};

extern const struct field residual_fields[], ranges_field;
bool residuals_check(void *section, const json_t *given, struct error *error);

/* The row for a member that points to residuals, in any table. */
#define RESIDUALS_FIELD(owner, member)                                    \
	FIELD(OPTIONAL, owner, member), .fields = residual_fields,        \
					.size = sizeof(struct residuals), \
					.check = residuals_check

#endif
