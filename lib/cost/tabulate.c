#include "cost/tabulate.h"

#include <stdio.h>

#include "base/alloc.h"

enum {
	PROBES = 15
};

static const double tolerance = 0.001;

struct knots {
	double *items;
	size_t count, capacity;
};

/* Knots are sought along one axis, at each of some places on the other. */
struct search {
	const struct priced *function;
	bool along_y;
	const double *across;
	size_t across_count;
	struct knots found;
};

static double value_at(const struct search *search, double along, double across)
{
	const struct priced *function = search->function;

	return search->along_y ? function->ms(function->context, across, along)
			       : function->ms(function->context, along, across);
}

/* Where the chord from low to high is furthest off; 0 if it is good enough. */
static double worst_point(const struct search *search, double low, double high)
{
	double worst = 0;
	double worst_miss = tolerance;
	/* Four square roots, unlike pow(), round alike in every C library. */
	double ratio = sqrt(sqrt(sqrt(sqrt(high / low))));

	for (size_t i = 0; i < search->across_count; i++) {
		double from = value_at(search, low, search->across[i]);
		double to = value_at(search, high, search->across[i]);
		double place = low;

		for (int probe = 0; probe < PROBES; probe++) {
			place *= ratio;

			double point = rint(place);
			double chord = from + (to - from) * (point - low) /
						      (high - low);
			double miss = fabs(chord / value_at(search, point,
							    search->across[i]) -
					   1);

			if (miss > worst_miss) {
				worst = point;
				worst_miss = miss;
			}
		}
	}
	return worst;
}

static void add_knots_after(struct search *search, double low, double high)
{
	double point = worst_point(search, low, high);

	if (point > low && point < high) {
		add_knots_after(search, low, point);
		add_knots_after(search, point, high);
	} else {
		VECTOR_PUSH(search->found, high);
	}
}

static double *find_knots(struct search search, double high, size_t *count,
			  struct arena *arena)
{
	VECTOR_PUSH(search.found, 1);
	add_knots_after(&search, 1, high);

	double *knots = arena_copy(arena, search.found.items,
				   search.found.count * sizeof(*knots));

	*count = search.found.count;
	free(search.found.items);
	return knots;
}

/* Seven digits keep a spec short, and far within the tolerance. */
static double shortened(double ms)
{
	char text[32];

	snprintf(text, sizeof(text), "%.7g", ms);
	return strtod(text, NULL);
}

struct surface tabulate(const struct priced *function, struct arena *arena)
{
	double some_y[] = { 1, sqrt(function->y_max), function->y_max };
	bool has_y = function->y_max > 0;
	struct search along_x = { function, false, some_y,
				  has_y ? COUNT_OF(some_y) : 1 };
	struct surface surface = { 0 };

	surface.x.items =
		find_knots(along_x, function->x_max, &surface.x.count, arena);
	if (has_y) {
		struct search along_y = { function, true, surface.x.items,
					  surface.x.count };

		surface.y.items = find_knots(along_y, function->y_max,
					     &surface.y.count, arena);
	}

	size_t width = has_y ? surface.y.count : 1;

	surface.ms.count = surface.x.count * width;
	surface.ms.items =
		arena_alloc(arena, surface.ms.count * sizeof(double));
	for (size_t i = 0; i < surface.ms.count; i++)
		surface.ms.items[i] = shortened(function->ms(
			function->context, surface.x.items[i / width],
			has_y ? surface.y.items[i % width] : 1));
	return surface;
}
