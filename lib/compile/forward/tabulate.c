#include "compile/forward/tabulate.h"

#include "base/alloc.h"

/* Every place's sample, seen along one axis or the other. */
struct view {
	const struct sample *samples;
	struct places along;
	size_t stride;
	size_t across, across_stride;
	double tolerance;
};

static bool chord_fits(const struct view *view, size_t from, size_t to)
{
	const double *places = view->along.items;

	for (size_t line = 0; line < view->across; line++) {
		const struct sample *samples =
			view->samples + line * view->across_stride;
		double start = samples[from * view->stride].ms;
		double slope = (samples[to * view->stride].ms - start) /
			       (places[to] - places[from]);

		for (size_t i = from + 1; i < to; i++) {
			const struct sample *sample =
				&samples[i * view->stride];

			if (fabs(start + slope * (places[i] - places[from]) -
				 sample->ms) >
			    view->tolerance * sample->pass_ms)
				return false;
		}
	}
	return true;
}

/* Each piece is as long as it can be. Returns how many places are kept. */
static size_t choose_knots(const struct view *view, size_t *kept,
			   double **knots, struct arena *arena)
{
	size_t count = 1;

	kept[0] = 0;
	for (size_t to = 1; to < view->along.count; to++)
		if (to + 1 == view->along.count ||
		    !chord_fits(view, kept[count - 1], to + 1))
			kept[count++] = to;
	*knots = arena_alloc(arena, count * sizeof(**knots));
	for (size_t i = 0; i < count; i++)
		(*knots)[i] = view->along.items[kept[i]];
	return count;
}

struct surface tabulate(const struct priced *function, struct arena *arena)
{
	size_t height = function->x.count;
	size_t width = function->y.count ? function->y.count : 1;
	struct sample *samples = xcalloc(height * width, sizeof(*samples));
	size_t *rows = xcalloc(height + width, sizeof(*rows));
	size_t *columns = rows + height;
	struct surface surface = { 0 };

	for (size_t i = 0; i < height * width; i++)
		samples[i] = function->at(
			function->context, function->x.items[i / width],
			function->y.count ? function->y.items[i % width] : 0);
	surface.x.count =
		choose_knots(&(struct view){ samples, function->x, width, width,
					     1, function->tolerance },
			     rows, &surface.x.items, arena);
	if (function->y.count)
		surface.y.count = choose_knots(
			&(struct view){ samples, function->y, 1, height, width,
					function->tolerance },
			columns, &surface.y.items, arena);

	size_t kept = function->y.count ? surface.y.count : 1;
	/* No more digits than the tolerance can use, to keep specs short. */
	int digits = function->tolerance < 0.002 ? 6 : 4;

	surface.ms.count = surface.x.count * kept;
	surface.ms.items =
		arena_alloc(arena, surface.ms.count * sizeof(double));
	for (size_t i = 0; i < surface.ms.count; i++)
		surface.ms.items[i] = number_shortened(
			samples[rows[i / kept] * width + columns[i % kept]].ms,
			digits);
	free(rows);
	free(samples);
	return surface;
}
