#include "record/traffic.h"

static const double count_max = 1e12;

/* Enough that 1% of them is a steady figure. */
static const int64_t capacity_requests = 50000;

double traffic_rate(const struct traffic *traffic)
{
	if (traffic->load.type == LOAD_CAPACITY)
		return 1;
	return traffic->source.type == SOURCE_SESSION
		       ? traffic->load.sessions_per_second
		       : traffic->load.requests_per_second;
}

static double exact_count(const struct traffic *traffic)
{
	const struct stop *stop = &traffic->stop;
	int64_t count = max64(stop->requests, stop->sessions);

	if (count != UNSET)
		return (double)count;
	if (traffic->load.type == LOAD_CAPACITY)
		return (double)divide_up(capacity_requests,
					 traffic->source.type == SOURCE_SESSION
						 ? traffic->source.session.turns
						 : 1);

	double units = traffic->load.type == LOAD_CONCURRENCY
			       ? (double)traffic->load.concurrency
			       : traffic_rate(traffic);

	/* rint() takes ties to even. */
	return fmax(1, rint(units * fmax(stop->requests_per_load_unit,
					 stop->sessions_per_load_unit)));
}

int64_t traffic_count(const struct traffic *traffic)
{
	return (int64_t)exact_count(traffic);
}

int64_t traffic_slots(const struct traffic *traffic)
{
	return max64(traffic->load.concurrency, traffic->load.max_concurrency);
}

int64_t traffic_limit_ns(const struct traffic *traffic)
{
	double seconds = traffic->stop.max_virtual_time_seconds;

	return seconds == UNSET ? UNSET : ns_from_ms(seconds * 1000);
}

const struct image_kind *traffic_image_kinds(const struct traffic *traffic,
					     size_t *count)
{
	const struct images *images = traffic->source.images;

	if (!images || traffic->source.type == SOURCE_TRACE) {
		*count = 0;
		return NULL;
	}
	*count = images->mix.count ? images->mix.count : 1;
	return images->mix.count ? images->mix.items : &images->only;
}

double length_mean(const struct length *length)
{
	if (length->uniform.count)
		return (double)(length->uniform.items[0] +
				length->uniform.items[1]) /
		       2;
	return length->lognormal ? length->lognormal->mean
				 : (double)length->fixed;
}

static bool refuse_for_source(const char *key, const char *cure,
			      struct error *error)
{
	error_key(error, key, "does not go with this source.type");
	return error_hint(error, "use %s", cure);
}

static bool check_trace(const struct traffic *traffic, struct error *error)
{
	const struct stop *stop = &traffic->stop;
	int load = traffic->load.type;

	if (load == LOAD_POISSON || load == LOAD_CONSTANT_RATE ||
	    load == LOAD_KV_FRACTION)
		return refuse_for_source(
			"load.type",
			"trace_timestamps, capacity or concurrency", error);
	if (stop->requests != UNSET || stop->sessions != UNSET ||
	    stop->requests_per_load_unit != UNSET ||
	    stop->sessions_per_load_unit != UNSET) {
		error_key(error, "stop", "a trace is not stopped by a count");
		return error_hint(
			error,
			"use max_virtual_time_seconds, or leave stop out");
	}
	if (traffic->load.warmup_requests > 0)
		return refuse_for_source("load.warmup_requests",
					 "a synthetic source", error);
	return true;
}

static bool check_rate(const struct traffic *traffic, bool sessions,
		       struct error *error)
{
	static const char *const keys[] = { "load.requests_per_second",
					    "load.sessions_per_second" };
	const struct load *load = &traffic->load;

	if (load->type == LOAD_TRACE_TIMESTAMPS)
		return refuse_for_source(
			"load.type", "concurrency, poisson or constant_rate",
			error);
	if (load->type != LOAD_POISSON && load->type != LOAD_CONSTANT_RATE)
		return true;
	if ((sessions ? load->requests_per_second
		      : load->sessions_per_second) != UNSET)
		return refuse_for_source(keys[!sessions], keys[sessions],
					 error);
	if (traffic_rate(traffic) != UNSET)
		return true;
	error_key(error, keys[sessions], "missing");
	return error_hint(error, "an open load needs its rate");
}

static bool check_stop(const struct traffic *traffic, bool sessions,
		       struct error *error)
{
	const struct stop *stop = &traffic->stop;
	int by_requests = (stop->requests != UNSET) +
			  (stop->requests_per_load_unit != UNSET);
	int by_sessions = (stop->sessions != UNSET) +
			  (stop->sessions_per_load_unit != UNSET);
	const char *unit = sessions ? "sessions" : "requests";

	if (traffic->load.type == LOAD_CAPACITY && !by_requests && !by_sessions)
		return true;
	if (by_requests != !sessions || by_sessions != sessions) {
		error_key(error, "stop",
			  "needs exactly one of %s and %s_per_load_unit", unit,
			  unit);
		return error_hint(error, "for example, stop: {%s: 100}", unit);
	}
	return exact_count(traffic) <= count_max ||
	       error_key(error, "stop", "comes to over %.0f %s", count_max,
			 unit);
}

bool traffic_check(void *section, const json_t *given, struct error *error)
{
	const struct traffic *traffic = section;
	bool sessions = traffic->source.type == SOURCE_SESSION;

	(void)given;
	if (traffic->load.type == LOAD_CAPACITY &&
	    fmax(traffic->stop.max_virtual_time_seconds,
		 fmax(traffic->stop.requests_per_load_unit,
		      traffic->stop.sessions_per_load_unit)) != UNSET) {
		error_key(error, "stop",
			  "cannot depend on a rate or a time that is yet to be "
			  "found");
		return error_hint(error, "give a count, or leave stop out");
	}
	if (traffic->source.type == SOURCE_TRACE)
		return check_trace(traffic, error);
	return check_rate(traffic, sessions, error) &&
	       check_stop(traffic, sessions, error);
}
