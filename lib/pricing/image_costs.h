/*
 * This is a table of the CPU time that a request's images take in each stage of
 * a server's frontend, such as decoding and preprocessing. Its rows are
 * measurements for some numbers and sizes of images. Compile puts the table in
 * a spec, and replay and the estimate look up each request's times in it.
 */
#ifndef PRICING_IMAGE_COSTS_H
#define PRICING_IMAGE_COSTS_H

#include "settings/field.h"

/* How a table is to be used. */
enum image_pricing {
	/*
	 * Every request takes the stages' own fixed times. The rows only say
	 * which images those times were measured with.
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
 * Checks a struct image_costs that has been read: its rows must be in order,
 * and have the same number of stages. Otherwise sets the error and returns
 * false.
 */
bool image_costs_check(void *section, const json_t *given, struct error *error);

/*
 * Returns the time in the stage with this index for a request of count images,
 * each of this many pixels. It interpolates linearly between rows, first in
 * pixels and then in the count. Outside them, it scales the nearest row in
 * proportion.
 */
double image_costs_ms(const struct image_costs *costs, size_t stage,
		      int64_t count, int64_t pixels);

/*
 * Returns whether the measurements apply to such a request: a row matches it
 * exactly, or the table is interpolated and its sizes span this one. Replay
 * counts the other requests, so that the report can warn of them.
 */
bool image_costs_cover(const struct image_costs *costs, int64_t count,
		       int64_t pixels);

#endif
