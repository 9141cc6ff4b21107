#include "pricing/surface.h"

static const struct field number = { .type = FIELD_REAL, .max = 1e18 };

const struct field surface_fields[] = {
	{ FIELD(LIST, surface, x), .min = 2, .item = &number,
	  .size = sizeof(double) },
	{ FIELD(LIST, surface, y), .min = 2, .item = &number,
	  .size = sizeof(double) },
	{ FIELD(LIST, surface, ms), .item = &number, .size = sizeof(double) },
	{ .key = NULL },
};

static bool check_rising(const double *knots, size_t count, const char *key,
			 struct error *error)
{
	for (size_t i = 1; i < count; i++)
		if (knots[i] <= knots[i - 1])
			return error_key(error, key, "the knots must rise");
	return true;
}

bool surface_check(void *section, const json_t *given, struct error *error)
{
	const struct surface *surface = section;
	size_t count =
		surface->x.count * (surface->y.count ? surface->y.count : 1);

	(void)given;
	if (surface->ms.count != count)
		return error_key(
			error, "ms",
			"expected %zu values, one for each knot, got %zu",
			count, surface->ms.count);
	return check_rising(surface->x.items, surface->x.count, "x", error) &&
	       check_rising(surface->y.items, surface->y.count, "y", error);
}

/* Returns the index of the knot that starts the piece which value falls in. */
static size_t find_piece(const double *knots, size_t count, double value)
{
	size_t low = 0;

	for (size_t span = count - 1; span > 1; span -= span / 2)
		if (knots[low + span / 2] <= value)
			low += span / 2;
	return low;
}

static double blend(double from, double to, double share)
{
	return from + (to - from) * share;
}

struct slope surface_slope(const struct surface *surface, double x, double y)
{
	const double *xs = surface->x.items;
	const double *ys = surface->y.items;
	size_t width = surface->y.count;
	struct slope slope = { .y_end = INFINITY };

	if (!surface->x.count)
		return slope;

	size_t i = find_piece(xs, surface->x.count, x);
	double share = (x - xs[i]) / (xs[i + 1] - xs[i]);

	if (!width) {
		slope.ms = blend(surface->ms.items[i], surface->ms.items[i + 1],
				 share);
		return slope;
	}

	size_t j = find_piece(ys, width, y);
	const double *corner = surface->ms.items + i * width + j;

	slope.y = ys[j];
	slope.ms = blend(corner[0], corner[width], share);
	slope.ms_per_y =
		(blend(corner[1], corner[width + 1], share) - slope.ms) /
		(ys[j + 1] - ys[j]);
	if (j + 2 < width)
		slope.y_end = ys[j + 1];
	return slope;
}
