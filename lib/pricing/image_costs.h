/* What the frontend's stages take, by the size and number of the images. */
#ifndef PRICING_IMAGE_COSTS_H
#define PRICING_IMAGE_COSTS_H

#include "settings/field.h"

enum image_pricing {
	PRICING_FLAT,	/* the stages' own times, measured for these rows */
	PRICING_LISTED, /* by the rows, which should list every request */
	PRICING_INTERPOLATED,
};

struct image_cost {
	int64_t count, pixels; /* of each image */
	ARRAY(double) ms;      /* for each stage */
};

struct image_costs {
	int pricing;
	ARRAY(struct image_cost) rows; /* rising by count, then by pixels */
};

extern const struct field image_costs_fields[];
bool image_costs_check(void *section, const json_t *given, struct error *error);

/*
 * For a request of count images like this one. Linear between rows, first in
 * pixels and then in the count; in proportion to the nearest row beyond them.
 */
double image_costs_ms(const struct image_costs *costs, size_t stage,
		      int64_t count, int64_t pixels);

/* Whether that is what the rows are meant for. */
bool image_costs_cover(const struct image_costs *costs, int64_t count,
		       int64_t pixels);

#endif
