#include "compile/forward/tabulate.h"

#include "base/alloc.h"

/* The grid of samples, seen as lines that run along one of its axes. */
struct view {
	const struct sample *samples;
	struct places along;
	size_t stride;	      /* from one sample of a line to the next */
	size_t across;	      /* how many lines there are */
	size_t across_stride; /* from one line to the next */
	double tolerance;
};

/*
 * Returns whether, on every line, a straight piece between two places is close
 * enough to all the samples between them.
 */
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

/*
 * Chooses the knots of one axis, making each straight piece as long as it can
 * be. Sets their indexes in kept and their values in *knots, and returns their
 * number.
 */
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

struct surface tabulate(const struct sampled_function *function,
			struct arena *arena)
{
	size_t height = function->x.count;
	size_t width = function->y.count ? function->y.count : 1;
	struct sample *samples = xcalloc(height * width, sizeof(*samples));
	size_t *rows = xcalloc(height + width, sizeof(*rows));
	size_t *columns = rows + height;
	struct view along_x = {
		.samples = samples,
		.along = function->x,
		.stride = width,
		.across = width,
		.across_stride = 1,
		.tolerance = function->tolerance,
	};
	struct view along_y = {
		.samples = samples,
		.along = function->y,
		.stride = 1,
		.across = height,
		.across_stride = width,
		.tolerance = function->tolerance,
	};
	struct surface surface = { 0 };

	for (size_t i = 0; i < height * width; i++)
		samples[i] = function->at(
			function->context, function->x.items[i / width],
			function->y.count ? function->y.items[i % width] : 0);
	surface.x.count = choose_knots(&along_x, rows, &surface.x.items, arena);
	if (function->y.count)
		surface.y.count = choose_knots(&along_y, columns,
					       &surface.y.items, arena);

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
