/*
 * This is a table of the CPU time that a request's images take in each stage of
 * a server's frontend, such as decoding and preprocessing. Its rows are
 * measurements for some numbers and sizes of images. aisim-compile puts the
 * table in a spec. Replay and the estimate (which predicts performance by
 * formula, without simulating) look up each request's times in it.
 *
 * A spec is the JSON description of a deployment that aisim-compile writes and
 * aisim-replay simulates.
 */
#ifndef PRICING_IMAGE_COSTS_H
#define PRICING_IMAGE_COSTS_H

#include "settings/field.h"

/* How a table is to be used. */
enum image_pricing {
	/*
	 * Every request takes the fixed times that the spec gives each stage.
	 * The rows only say which images those times were measured with.
	 */
	PRICING_FLAT,
	/*
	 * Times come from the rows, and each request should match one exactly.
	 */
	PRICING_LISTED,
	/*
	 * Times come from the rows, which are also valid for sizes in between.
	 */
	PRICING_INTERPOLATED,
};

/* One row: the times for a request that has count images of one size. */
struct image_cost {
	int64_t count;
	int64_t pixels;	  /* width times height, of each image */
	ARRAY(double) ms; /* the whole request's time in each stage */
};

struct image_costs {
	int pricing;		       /* an enum image_pricing */
	ARRAY(struct image_cost) rows; /* rising by count, then by pixels */
};

/* The keys of a struct image_costs in a spec; see settings/field.h. */
extern const struct field image_costs_fields[];

/*
 * Checks the struct image_costs that section points to, once it has been read
 * from JSON: its rows must be in order, and have the same number of stages.
 * Otherwise sets the error and returns false. given, the JSON as it was
 * written, is unused; the check callback of struct field requires it.
 */
bool image_costs_check(void *section, const json_t *given, struct error *error);

/*
 * Returns the milliseconds in one stage, an index into image_cost.ms, for a
 * request of count images, each of this many pixels. It interpolates linearly
 * between rows, first in pixels and then in the count. Outside the measured
 * range, it scales the nearest row in proportion. It reads the rows whatever
 * costs->pricing says.
 */
double image_costs_ms(const struct image_costs *costs, size_t stage,
		      int64_t count, int64_t pixels);

/*
 * Returns whether the measurements apply to a request of count images, each of
 * this many pixels. They do if a row matches both numbers, or if the table is
 * PRICING_INTERPOLATED and pixels lies within the range of all its rows,
 * whatever their counts. Replay counts the other requests, so that the report
 * can warn of them.
 */
bool image_costs_cover(const struct image_costs *costs, int64_t count,
		       int64_t pixels);

#endif
