#include "compile/scenario/peak_time.h"

#include "trace/import/peak.h"
#include "trace/import/traffic_trace.h"

static const int64_t minute_ns = 60000000000;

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

	bool ok = peak_find(finder, min64(minute_ns, last_ns / 10 + 1), &peak,
			    error);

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

static double steady_peak(const struct traffic *traffic, double requests)
{
	double length = requests / traffic_rate(traffic);

	if (traffic->stop.max_virtual_time_seconds != UNSET)
		length = fmin(length, traffic->stop.max_virtual_time_seconds);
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
		*seconds = steady_peak(traffic, (double)traffic_count(traffic));
	} else {
		return true;
	}

	/* People read this time on the page. */
	*seconds =
		*seconds < 10 ? floor(*seconds * 100) / 100 : floor(*seconds);
	return true;
}
