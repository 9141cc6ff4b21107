#include "score/render/sparklines.h"

#include <math.h>

#include "record/engine_spec.h"
#include "score/decision/figures.h"

enum {
	NAME_WIDTH = 14,
	CELLS_MAX = 48, /* with a name and a scale, a line fits a terminal */
};

/* The run's time, cut into one cell for each character of a line. */
struct axis {
	size_t cells;
	double seconds;
};

/* The highest value in each cell; NAN where it has none. */
struct line {
	double peaks[CELLS_MAX];
};

static struct line empty_line(void)
{
	struct line line;

	for (size_t i = 0; i < CELLS_MAX; i++)
		line.peaks[i] = NAN;
	return line;
}

/* Raises the cells that a span of time touches, or the one of an instant. */
static void raise_cells(struct line *line, struct axis axis, double from_s,
			double to_s, double value)
{
	double cell_s = axis.seconds / (double)axis.cells;

	for (size_t i = 0; i < axis.cells; i++) {
		double start_s = (double)i * cell_s;

		if (from_s < start_s + cell_s &&
		    (to_s > start_s || from_s >= start_s))
			line->peaks[i] = fmax(line->peaks[i], value);
	}
}

static double number_in(const json_t *list, size_t index)
{
	const json_t *item = json_array_get(list, index);

	return json_is_number(item) ? json_number_value(item) : NAN;
}

static double highest(const struct line *line, struct axis axis)
{
	double most = NAN;

	for (size_t i = 0; i < axis.cells; i++)
		most = fmax(most, line->peaks[i]);
	return most;
}

/* Appends a line of bars from 0 to the highest, unless none is above 0. */
static void put_bars(struct buffer *out, const char *name,
		     const struct line *line, struct axis axis)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄",
					    "▅", "▆", "▇", "█" };
	size_t top = COUNT_OF(bars) - 1;
	double most = highest(line, axis);

	if (!(most > 0))
		return;
	buffer_printf(out, "%-*s", NAME_WIDTH, name);
	for (size_t i = 0; i < axis.cells; i++) {
		double share = line->peaks[i] / most;

		if (share >= 0)
			buffer_puts(out, bars[lround(share * (double)top)]);
		else
			buffer_puts(out, " ");
	}
	buffer_printf(out, " up to %s\n",
		      most == floor(most) ? figure_whole(most).text
					  : figure_rounded(most).text);
}

/* Appends a line with a mark in each cell that has a value, if any has. */
static void put_marks(struct buffer *out, const char *name,
		      const struct line *line, struct axis axis)
{
	if (isnan(highest(line, axis)))
		return;
	buffer_printf(out, "%-*s", NAME_WIDTH, name);
	for (size_t i = 0; i < axis.cells; i++)
		buffer_puts(out, isnan(line->peaks[i]) ? "·" : "x");
	buffer_puts(out, "\n");
}

static void put_series(struct buffer *out, const char *name,
		       const json_t *values, struct axis axis)
{
	struct line line = empty_line();
	size_t count = json_array_size(values);

	for (size_t i = 0; i < count; i++) {
		double middle_s =
			axis.seconds * ((double)i + 0.5) / (double)count;

		raise_cells(&line, axis, middle_s, middle_s,
			    number_in(values, i));
	}
	put_bars(out, name, &line, axis);
}

/* Each count of workers holds until the next. */
static void put_replicas(struct buffer *out, enum role_kind role,
			 const json_t *steps, struct axis axis)
{
	const json_t *times = json_at(steps, "at_seconds");
	struct line line = empty_line();

	for (size_t i = 0; i < json_array_size(times); i++)
		raise_cells(&line, axis, number_in(times, i),
			    fmin(axis.seconds, number_in(times, i + 1)),
			    number_in(json_at(steps, "serving"), i));
	put_bars(out, role == ROLE_AGGREGATED ? "replicas" : role_names[role],
		 &line, axis);
}

static void put_losses(struct buffer *out, const json_t *events,
		       struct axis axis)
{
	struct line line = empty_line();

	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		double at_s = json_number_at(event, "at_seconds");

		if (strcmp(json_text_at(event, "change"), "lost") == 0)
			raise_cells(&line, axis, at_s, at_s, 1);
	}
	put_marks(out, "worker lost", &line, axis);
}

static void put_misses(struct buffer *out, const json_t *spans,
		       struct axis axis)
{
	struct line line = empty_line();

	for (size_t i = 0; i < json_array_size(spans); i++)
		raise_cells(&line, axis, number_in(json_array_get(spans, i), 0),
			    number_in(json_array_get(spans, i), 1), 1);
	put_marks(out, "outside SLA", &line, axis);
}

static void put_scale(struct buffer *out, struct axis axis)
{
	buffer_printf(out, "%-*s0 to ", NAME_WIDTH, "time");
	if (axis.seconds >= 2 * 3600)
		buffer_printf(out, "%s h\n",
			      figure_rounded(axis.seconds / 3600).text);
	else
		buffer_printf(out, "%s s\n", figure_whole(axis.seconds).text);
}

void sparklines_write(struct buffer *out, const json_t *over_time)
{
	const json_t *rates = json_at(over_time, "offered_rps");
	size_t points = json_array_size(rates);
	struct axis axis = {
		.cells = points < CELLS_MAX ? points : CELLS_MAX,
		.seconds = (double)points *
			   json_number_at(over_time, "interval_seconds"),
	};

	put_series(out, "requests/s", rates, axis);
	for (enum role_kind role = 0; role < ROLES; role++)
		put_replicas(out, role,
			     json_at(json_at(over_time, "replicas"),
				     role_names[role]),
			     axis);
	put_series(out, "p99 TTFT, ms", json_at(over_time, "p99_ttft_ms"),
		   axis);
	put_series(out, "p99 TPOT, ms", json_at(over_time, "p99_tpot_ms"),
		   axis);
	put_losses(out, json_at(over_time, "events"), axis);
	put_misses(out, json_at(over_time, "outside_sla"), axis);
	put_scale(out, axis);
}
