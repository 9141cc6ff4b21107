/*
 * A window is the part of a recorded trace that the user keeps, by the times at
 * which requests arrive: source.window, and within that source.peak. This
 * module finds its bounds, for whoever holds the rows.
 */
#ifndef TRACE_IMPORT_WINDOW_H
#define TRACE_IMPORT_WINDOW_H

#include "record/traffic.h"
#include "trace/import/peak.h"

/* Its times are on the trace's own clock. */
struct window {
	int64_t first_ns; /* the trace's first arrival */
	int64_t from_ns;  /* included; may precede first_ns */
	int64_t until_ns; /* not included */
};

/* Returns whether the source asks for a window or a peak. */
bool window_is_asked(const struct source *source);

/* Returns source->window, or all time, for a trace that starts at first_ns. */
struct window window_of(const struct source *source, int64_t first_ns);

static inline bool window_holds(const struct window *window, int64_t ns)
{
	return ns >= window->from_ns && ns < window->until_ns;
}

/*
 * Narrows the window to its busiest source->peak seconds. The finder must have
 * been given the arrivals that the window holds. It fails as peak_find() does.
 */
bool window_narrow(struct window *window, const struct source *source,
		   struct peak_finder *finder, struct error *error);

/* Sets the error for an empty window of a trace that ends at last_ns. */
bool window_refuse_empty(const struct window *window, int64_t last_ns,
			 struct error *error);

#endif
