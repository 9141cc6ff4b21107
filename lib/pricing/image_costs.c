#include "pricing/image_costs.h"

static const struct field row_fields[] = {
	{ FIELD(INT, image_cost, count), .required = true, .min = 1 },
	{ FIELD(INT, image_cost, pixels), .required = true, .min = 1 },
	{ FIELD(LIST, image_cost, ms), .required = true, .min = 1,
	  .size = sizeof(double),
	  .item = &(const struct field){ .type = FIELD_REAL, .max = 1e9 } },
	{ .key = NULL },
};

const struct field image_costs_fields[] = {
	{ FIELD(CHOICE, image_costs, pricing), .required = true,
	  .choices = (const char *const[]){ "flat", "listed", "interpolated",
					    NULL } },
	{ FIELD(LIST, image_costs, rows), .required = true, .min = 1,
	  .size = sizeof(struct image_cost),
	  .item = &(const struct field){ .type = FIELD_SECTION,
					 .fields = row_fields } },
	{ .key = NULL },
};

bool image_costs_check(void *section, const json_t *given, struct error *error)
{
	const struct image_costs *costs = section;

	(void)given;
	for (size_t i = 1; i < costs->rows.count; i++) {
		const struct image_cost *row = &costs->rows.items[i];

		if (row->ms.count != row[-1].ms.count)
			return error_key(error, "rows",
					 "must all have the same stages");
		if (row->count < row[-1].count ||
		    (row->count == row[-1].count &&
		     row->pixels <= row[-1].pixels))
			return error_key(error, "rows",
					 "must rise by count, then by pixels");
	}
	return true;
}

/*
 * A linear interpolation that is fed its points by rising x. It starts as all
 * zeros, since no images cost nothing.
 */
struct walk {
	double x, ms; /* the last point before the place that is looked for */
};

/*
 * Feeds the walk a point. Once a point is at or past the place that is looked
 * for, returns true with the interpolated time in walk->ms.
 */
static bool walk_to(struct walk *walk, double place, double x, double ms)
{
	if (x >= place)
		ms = walk->ms +
		     (ms - walk->ms) * ((place - walk->x) / (x - walk->x));
	*walk = (struct walk){ .x = x, .ms = ms };
	return x >= place;
}

/*
 * Interpolates in pixels among the rows that have the same count as *row, and
 * moves *row past them.
 */
static double ms_at_count(const struct image_cost **row,
			  const struct image_cost *end, size_t stage,
			  double pixels)
{
	int64_t count = (*row)->count;
	struct walk walk = { 0 };
	bool found = false;

	for (; *row < end && (*row)->count == count; ++*row)
		if (!found)
			found = walk_to(&walk, pixels, (double)(*row)->pixels,
					(*row)->ms.items[stage]);
	return found ? walk.ms : walk.ms * pixels / walk.x;
}

double image_costs_ms(const struct image_costs *costs, size_t stage,
		      int64_t count, int64_t pixels)
{
	const struct image_cost *end = costs->rows.items + costs->rows.count;
	struct walk walk = { 0 };

	for (const struct image_cost *row = costs->rows.items; row < end;) {
		double measured = (double)row->count;

		if (walk_to(&walk, (double)count, measured,
			    ms_at_count(&row, end, stage, (double)pixels)))
			return walk.ms;
	}
	return walk.ms * (double)count / walk.x;
}

bool image_costs_cover(const struct image_costs *costs, int64_t count,
		       int64_t pixels)
{
	bool smaller = false;
	bool larger = false;

	for (size_t i = 0; i < costs->rows.count; i++) {
		const struct image_cost *row = &costs->rows.items[i];

		if (row->count == count && row->pixels == pixels)
			return true;
		if (row->pixels <= pixels)
			smaller = true;
		if (row->pixels >= pixels)
			larger = true;
	}
	return costs->pricing == PRICING_INTERPOLATED && smaller && larger;
}
