#include "record/traffic.h"

#include "record/request.h"

static const double count_max = 1e12;

/* The default size of a capacity run: enough that 1% is a steady figure. */
static const int64_t capacity_requests = 50000;

struct scale_factors traffic_factors(const struct traffic *traffic)
{
	if (traffic->scale)
		return traffic->scale->factors;
	return (struct scale_factors){ .input_tokens = 1,
				       .output_tokens = 1,
				       .images = 1,
				       .reuse = 1,
				       .rate = 1 };
}

/* Applies the factor on the rate to an amount of load, which may be UNSET. */
static double scale_load(const struct traffic *traffic, double amount)
{
	if (!traffic->scale || amount == UNSET)
		return amount;
	return amount * traffic->scale->factors.rate;
}

double traffic_speedup(const struct traffic *traffic)
{
	return scale_load(traffic, traffic->load.speedup);
}

int64_t traffic_clients(const struct traffic *traffic)
{
	if (traffic->load.concurrency == UNSET)
		return UNSET;

	double clients = scale_load(traffic, (double)traffic->load.concurrency);

	return llround(fmax(1, fmin(clients, INT32_MAX)));
}

double traffic_mean_input(const struct traffic *traffic)
{
	const struct length *length = &traffic->source.input_tokens;

	if (traffic->source.type == SOURCE_SESSION)
		length = &traffic->source.new_input_tokens_per_turn;
	return fmax(1, length_mean(length) *
			       traffic_factors(traffic).input_tokens);
}

double traffic_mean_output(const struct traffic *traffic)
{
	const struct length *length = &traffic->source.output_tokens;

	if (traffic->source.type == SOURCE_SESSION)
		length = &traffic->source.output_tokens_per_turn;
	return fmax(1, length_mean(length) *
			       traffic_factors(traffic).output_tokens);
}

double usual_reply_seconds(double output_tokens)
{
	const double ttft_seconds = 0.5, itl_seconds = 0.025;

	return ttft_seconds + itl_seconds * output_tokens;
}

double traffic_shared_prefix(const struct traffic *traffic)
{
	struct scale_factors factors = traffic_factors(traffic);
	double tokens = (double)traffic->source.cached_prefix_tokens *
			factors.input_tokens;

	/* More reuse ends where the mean prompt does. */
	return fmin(tokens * factors.reuse,
		    fmax(tokens, traffic_mean_input(traffic)));
}

bool traffic_is_stationary(const struct traffic *traffic)
{
	return traffic->source.type != SOURCE_TRACE &&
	       !traffic->load.schedule.count;
}

double traffic_scheduled_seconds(const struct traffic *traffic, double arrivals,
				 struct schedule_cursor *cursor)
{
	return schedule_seconds(&traffic->load.schedule,
				arrivals / traffic_factors(traffic).rate,
				cursor);
}

/* Returns the whole requests or sessions that a schedule sends by a time. */
static double scheduled_count(const struct traffic *traffic, double seconds)
{
	double arrivals = schedule_arrivals(&traffic->load.schedule, seconds);

	/* The small addition keeps a count that rounding left just short. */
	return floor(scale_load(traffic, arrivals) + 1e-6);
}

/* Returns when a schedule's arrivals end. */
static double scheduled_end_seconds(const struct traffic *traffic)
{
	const struct stop *stop = &traffic->stop;
	int64_t count = max64(stop->requests, stop->sessions);

	if (count != UNSET)
		return traffic_scheduled_seconds(
			traffic, (double)count, &(struct schedule_cursor){ 0 });
	if (stop->max_virtual_time_seconds != UNSET)
		return stop->max_virtual_time_seconds;
	return schedule_end_seconds(&traffic->load.schedule);
}

double traffic_peak_rate(const struct traffic *traffic)
{
	if (!traffic->load.schedule.count)
		return traffic_rate(traffic);
	return scale_load(traffic, schedule_peak_rate(&traffic->load.schedule));
}

double traffic_rate(const struct traffic *traffic)
{
	if (traffic->load.schedule.count)
		return (double)traffic_count(traffic) /
		       scheduled_end_seconds(traffic);
	if (traffic->load.type == LOAD_CAPACITY)
		return 1;
	if (traffic->source.type == SOURCE_SESSION)
		return scale_load(traffic, traffic->load.sessions_per_second);
	return scale_load(traffic, traffic->load.requests_per_second);
}

/*
 * Returns traffic_count() as a double, which an absurd count cannot overflow.
 */
static double exact_count(const struct traffic *traffic)
{
	const struct stop *stop = &traffic->stop;
	int64_t count = max64(stop->requests, stop->sessions);

	if (count != UNSET)
		return (double)count;
	if (traffic->load.schedule.count)
		return scheduled_count(traffic, scheduled_end_seconds(traffic));
	if (traffic->load.type == LOAD_CAPACITY) {
		if (traffic->source.type != SOURCE_SESSION)
			return (double)capacity_requests;
		return (double)divide_up(capacity_requests,
					 traffic->source.session.turns);
	}

	double units = traffic_rate(traffic);

	if (traffic->load.type == LOAD_CONCURRENCY)
		units = (double)traffic_clients(traffic);
	/* rint() takes ties to even. */
	return fmax(1, rint(units * fmax(stop->requests_per_load_unit,
					 stop->sessions_per_load_unit)));
}

int64_t traffic_count(const struct traffic *traffic)
{
	return (int64_t)exact_count(traffic);
}

double traffic_offered_rps(const struct traffic *traffic)
{
	if (traffic->load.type != LOAD_POISSON &&
	    traffic->load.type != LOAD_CONSTANT_RATE)
		return UNSET;
	return traffic_rate(traffic) * (double)traffic_turns(traffic);
}

void traffic_set_count(struct traffic *traffic, int64_t count)
{
	bool sessions = traffic->source.type == SOURCE_SESSION;

	traffic->stop.requests = sessions ? UNSET : count;
	traffic->stop.sessions = sessions ? count : UNSET;
	traffic->stop.requests_per_load_unit = UNSET;
	traffic->stop.sessions_per_load_unit = UNSET;
}

int64_t traffic_turns(const struct traffic *traffic)
{
	if (traffic->source.type == SOURCE_SESSION)
		return traffic->source.session.turns;
	return 1;
}

int64_t traffic_slots(const struct traffic *traffic)
{
	return max64(traffic_clients(traffic), traffic->load.max_concurrency);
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

	if ((!images && !traffic->source.video) ||
	    traffic->source.type == SOURCE_TRACE) {
		*count = 0;
		return NULL;
	}
	if (traffic->scale && traffic->scale->kind_count) {
		*count = traffic->scale->kind_count;
		return traffic->scale->kinds;
	}
	if (images && images->mix.count) {
		*count = images->mix.count;
		return images->mix.items;
	}
	*count = 1;
	return images ? &images->only : &traffic->source.video->alone;
}

int64_t traffic_image_pool(const struct traffic *traffic,
			   const struct image_kind *kind, size_t index)
{
	const struct source *source = &traffic->source;

	if (kind->video && index + 1 == image_kind_sizes(kind))
		return source->video->identity.pool;
	return source->images ? source->images->identity.pool : UNSET;
}

int64_t traffic_kind_tokens(const struct traffic *traffic,
			    const struct image_kind *kind,
			    const struct image_geometry *geometry)
{
	int64_t tokens = 0;

	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		struct image_size size = image_kind_size(kind, i);
		struct image_shape shape;

		if (image_size_shape(&size, geometry, &shape))
			tokens += size.count * shape.placeholder_tokens;
	}
	if (traffic->source.add_template)
		tokens += image_geometry_template_tokens(
			geometry, image_kind_count(kind));
	return tokens;
}

bool traffic_has_clips(const struct traffic *traffic)
{
	size_t count;
	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);

	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < image_kind_sizes(&kinds[i]); k++) {
			struct image_size size = image_kind_size(&kinds[i], k);

			if (size.count && image_size_is_clip(&size))
				return true;
		}
	}
	return false;
}

void traffic_place_images(const struct source *source,
			  struct request_record *request)
{
	int position = source->image_position;
	int64_t named = (int64_t)request->hash_ids.count *
			request_record_block_size(request);

	if (source->add_template)
		request->add_template = true;
	if (request->images_at != UNSET)
		return;
	if (position == IMAGES_LAST)
		request->images_at = request->input_tokens;
	else if (position == IMAGES_AFTER_PREFIX && named)
		request->images_at = min64(named, request->input_tokens);
}

double length_mean(const struct length *length)
{
	if (length->uniform.count)
		return (double)(length->uniform.items[0] +
				length->uniform.items[1]) /
		       2;
	if (length->lognormal)
		return length->lognormal->mean;
	return (double)length->fixed;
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
	static const char requests_key[] = "load.requests_per_second";
	static const char sessions_key[] = "load.sessions_per_second";
	const struct load *load = &traffic->load;

	if (load->type == LOAD_TRACE_TIMESTAMPS)
		return refuse_for_source(
			"load.type", "concurrency, poisson or constant_rate",
			error);
	if (load->type != LOAD_POISSON && load->type != LOAD_CONSTANT_RATE)
		return true;
	if (load->schedule.count)
		return true;
	if (sessions && load->requests_per_second != UNSET)
		return refuse_for_source(requests_key, sessions_key, error);
	if (!sessions && load->sessions_per_second != UNSET)
		return refuse_for_source(sessions_key, requests_key, error);
	if (traffic_rate(traffic) != UNSET)
		return true;
	error_key(error, sessions ? sessions_key : requests_key, "missing");
	return error_hint(error, "an open load needs its rate, or a schedule");
}

/* Returns how many of the two ways to give a count were used. */
static int counts_given(int64_t count, double per_load_unit)
{
	if (count != UNSET && per_load_unit != UNSET)
		return 2;
	return count != UNSET || per_load_unit != UNSET ? 1 : 0;
}

/* Checks that a schedule sends some requests, and any count that stop has. */
static bool check_scheduled(const struct traffic *traffic, const char *unit,
			    struct error *error)
{
	const struct stop *stop = &traffic->stop;
	double count = exact_count(traffic);
	double ever = scheduled_count(traffic, (double)TIME_MAX_MS / 1000);

	if (fmax(stop->requests_per_load_unit, stop->sessions_per_load_unit) !=
	    UNSET) {
		error_key(error, "stop",
			  "a schedule has no one rate to multiply");
		return error_hint(
			error,
			"leave stop out, and the run ends with the schedule");
	}
	if (count < 1 || ever < 1) {
		error_key(error, "load.schedule", "sends no %s", unit);
		return error_hint(error,
				  "it ends at its last point: for example, "
				  "[[0, 2], [3600, 20]] rises for an hour");
	}
	if (count <= ever)
		return true;
	error_key(error, "stop", "the schedule falls to 0 after %.0f %s", ever,
		  unit);
	return error_hint(error,
			  "leave stop out, and the run ends with the schedule");
}

static bool check_stop(const struct traffic *traffic, bool sessions,
		       struct error *error)
{
	const struct stop *stop = &traffic->stop;
	int by_requests =
		counts_given(stop->requests, stop->requests_per_load_unit);
	int by_sessions =
		counts_given(stop->sessions, stop->sessions_per_load_unit);
	int in_own_unit = sessions ? by_sessions : by_requests;
	int given = by_requests + by_sessions;
	bool scheduled = traffic->load.schedule.count > 0;
	const char *unit = sessions ? "sessions" : "requests";

	if (traffic->load.type == LOAD_CAPACITY && !given)
		return true;
	if (scheduled && !check_scheduled(traffic, unit, error))
		return false;
	if ((given || !scheduled) && (in_own_unit != 1 || given != 1)) {
		error_key(error, "stop",
			  "needs exactly one of %s and %s_per_load_unit", unit,
			  unit);
		return error_hint(error, "for example, stop: {%s: 100}", unit);
	}
	if (exact_count(traffic) <= count_max)
		return true;
	error_limit(error, "comes to over %.0f %s", count_max, unit);
	error_hint(error, "ask for a shorter run");
	return error_under(error, given ? "stop" : "load.schedule");
}

/* Sets the scale's kinds of image from those of a generated source. */
static bool scale_image_kinds(const struct traffic *traffic,
			      struct error *error)
{
	struct scale *scale = traffic->scale;
	size_t count;

	if (!scale || scale->factors.images == 1)
		return true;
	scale->kind_count = 0;

	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);
	double factor = scale->factors.images;
	size_t sizes = 0;

	for (size_t i = 0; i < count; i++) {
		sizes += image_kind_sizes(&kinds[i]);
		if (sizes > SCALED_MIX_MAX) {
			error_limit(
				error,
				"cannot scale a mix of over %d kinds or sizes",
				SCALED_MIX_MAX);
			error_hint(
				error,
				"change the counts in source.images instead");
			return error_under(error, "scale.images");
		}
		if ((double)image_kind_count(&kinds[i]) * factor >
		    REQUEST_IMAGES_MAX) {
			error_limit(error,
				    "comes to over %d images in a request",
				    REQUEST_IMAGES_MAX);
			error_hint(error, "scale by less");
			return error_under(error, "scale.images");
		}
		scale->kind_count += image_kind_scale(
			&kinds[i], factor, &scale->kinds[scale->kind_count]);
	}
	return true;
}

/* Only a trace can do without a load, as it has times of its own. */
static bool imply_load(struct traffic *traffic, struct error *error)
{
	if (traffic->source.type != SOURCE_TRACE) {
		error_key(error, "load", "missing");
		return error_hint(
			error,
			"say when requests arrive, as {requests_per_second: "
			"5}, {concurrency: 10} or {type: capacity}");
	}
	traffic->load.type = LOAD_TRACE_TIMESTAMPS;
	traffic->load.concurrency = UNSET;
	traffic->load.speedup = 1;
	return true;
}

bool traffic_check(void *section, const json_t *given, struct error *error)
{
	struct traffic *traffic = section;
	bool sessions = traffic->source.type == SOURCE_SESSION;

	if (given && !json_at(given, "load") && !imply_load(traffic, error))
		return false;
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
	       check_stop(traffic, sessions, error) &&
	       scale_image_kinds(traffic, error);
}
