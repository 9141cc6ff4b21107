#include "compile/scenario/peak_time.h"

#include "trace/import/peak.h"
#include "trace/import/traffic_trace.h"

/* Returns how long a peak is taken to last, in a run of this many seconds. */
static double window_seconds(double length)
{
	return fmin(60, length / 10);
}

static bool find_in_rows(double *seconds, const struct import *trace,
			 int64_t limit_ns, struct error *error)
{
	struct peak_finder *finder = peak_finder_new();
	int64_t arrival_ns = 0, last_ns = 0;
	struct peak peak = { 0 };

	for (size_t i = 0; i < trace->rows.count; i++) {
		const struct request_record *request =
			&trace->rows.items[i].request;

		/* A later turn has only a delay, and comes no sooner than that.
		 */
		if (request->arrival_ns != UNSET)
			arrival_ns = request->arrival_ns;
		else
			arrival_ns += max64(0, request->delay_ns);
		if (limit_ns != UNSET && arrival_ns > limit_ns)
			continue;
		peak_finder_add(finder, arrival_ns,
				request->input_tokens + request->output_tokens);
		last_ns = max64(last_ns, arrival_ns);
	}

	int64_t window_ns =
		llround(window_seconds((double)last_ns / 1e9) * 1e9);
	bool ok = peak_find(finder, max64(1, window_ns), &peak, error);

	*seconds = (double)peak.start_ns / 1e9;
	peak_finder_free(finder);
	return ok;
}

static bool find_in_trace(double *seconds, const struct traffic *traffic,
			  struct compile_cache *cache, struct error *error)
{
	int64_t limit_ns = traffic_limit_ns(traffic);
	struct buffer key = { 0 };
	struct import trace = { 0 };

	buffer_printf(&key, "peak %a ", (double)limit_ns);
	traffic_trace_key(&key, traffic);

	const double *known = compile_cache_find(cache, buffer_string(&key));

	if (!known && traffic_load_trace(&trace, traffic, NULL, error) &&
	    find_in_rows(seconds, &trace, limit_ns, error))
		known = compile_cache_add(cache, key.data, seconds,
					  sizeof(*seconds));
	if (known)
		*seconds = *known;
	import_release(&trace);
	buffer_release(&key);
	return known;
}

/* The time keeps a window's length from both ends of the run. */
static double find_in_schedule(const struct schedule *schedule, double length)
{
	double window = window_seconds(length);
	double seconds = length - window;
	double highest = (schedule_arrivals(schedule, length) -
			  schedule_arrivals(schedule, seconds)) /
			 window;

	/* From the end back, so that the earliest wins a tie. */
	for (size_t i = schedule->count; i-- > 0;) {
		double at = schedule->items[i].items[0];
		double rate = schedule->items[i].items[1];

		if (at <= length && rate >= highest * (1 - 1e-9)) {
			highest = rate;
			seconds = i ? at : 0; /* the first rate holds from 0 */
		}
	}
	return fmax(window, fmin(seconds, length - window));
}

static double find_in_generated(const struct traffic *traffic)
{
	double length = (double)traffic_count(traffic) / traffic_rate(traffic);

	if (traffic->stop.max_virtual_time_seconds != UNSET)
		length = fmin(length, traffic->stop.max_virtual_time_seconds);
	if (traffic->load.schedule.count)
		return find_in_schedule(&traffic->load.schedule, length);
	return length / 3;
}

bool peak_time(double *seconds, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error)
{
	*seconds = UNSET;
	if (traffic->load.type == LOAD_TRACE_TIMESTAMPS) {
		if (traffic->load.agentic_lanes != UNSET)
			return true;
		if (!find_in_trace(seconds, traffic, cache, error))
			return false;
	} else if (traffic_offered_rps(traffic) != UNSET) {
		*seconds = find_in_generated(traffic);
	} else {
		return true;
	}

	/* People read this time on the page. */
	*seconds =
		*seconds < 10 ? floor(*seconds * 100) / 100 : floor(*seconds);
	return true;
}
