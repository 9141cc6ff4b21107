#include "trace/import/window.h"

#include "base/number.h"

/* Returns a time so many seconds on, or the end of time if that is nearer. */
static int64_t later_ns(int64_t ns, double seconds)
{
	if (seconds >= ms_from_ns(TIME_MAX_NS) / 1000)
		return INT64_MAX;
	return ns + ns_from_ms(1000 * seconds);
}

bool window_is_asked(const struct source *source)
{
	return source->window.count || source->peak > 0;
}

struct window window_of(const struct source *source, int64_t first_ns)
{
	const double *seconds = source->window.items;
	struct window window = { .first_ns = first_ns,
				 .from_ns = INT64_MIN,
				 .until_ns = INT64_MAX };

	if (source->window.count && seconds[0] > 0)
		window.from_ns = later_ns(first_ns, seconds[0]);
	if (source->window.count > 1)
		window.until_ns = later_ns(first_ns, seconds[1]);
	return window;
}

bool window_narrow(struct window *window, const struct source *source,
		   struct peak_finder *finder, struct error *error)
{
	int64_t length_ns = max64(1, later_ns(0, source->peak));
	struct peak peak;

	if (!peak_find(finder, length_ns, &peak, error))
		return false;
	if (!peak.requests)
		return true;
	window->from_ns = peak.start_ns;
	if (length_ns < window->until_ns - peak.start_ns)
		window->until_ns = peak.start_ns + length_ns;
	return true;
}

bool window_refuse_empty(const struct window *window, int64_t last_ns,
			 struct error *error)
{
	error_set(error, "no request arrives in the window");
	return error_hint(error,
			  "it counts seconds from the first request, and the "
			  "last is at %.3f",
			  ms_from_ns(last_ns - window->first_ns) / 1000);
}
