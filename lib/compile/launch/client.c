#include "compile/launch/client.h"

#include <string.h>

#include "compile/launch/launcher.h"

/* The defaults that all the clients share. */
enum {
	DEFAULT_REQUESTS = 1000,
	DEFAULT_INPUT_TOKENS = 1024,
	DEFAULT_ENCODING = ENCODING_JPEG,
};

/* The bounds of --goodput, and the keys of evaluation.sla that they match. */
static const char *const goodput_names[] = { "ttft:", "tpot:", "e2el:" };
static const char *const sla_keys[] = { "ttft_ms", "itl_ms", "e2e_ms" };

/* Lengths in tokens from low to high, both included. */
struct range {
	int64_t low, high;
};

/* A range as a client's flags give it: a length and a range ratio. */
struct spread {
	int64_t length;
	double ratio;
};

static const struct client_rules *rules_of(const struct invocation *client)
{
	return &client->program->launcher->client_rules;
}

static struct range spread_range(enum length_draw draw, struct spread spread)
{
	double length = (double)spread.length;
	double low = length * (1 - spread.ratio);
	double high = length * (1 + spread.ratio);

	if (draw == DRAW_BELOW) {
		low = length * spread.ratio;
		high = length;
	} else if (draw == DRAW_AROUND_OUTWARD) {
		high = ceil(high);
	}
	return (struct range){ .low = max64(1, (int64_t)low),
			       .high = (int64_t)high };
}

/* Reading: from a client's knobs to traffic. */

bool client_refuse(const struct invocation *client, enum knob knob,
		   const char *expected, struct error *error)
{
	return error_key(error, knob_name(client, knob),
			 "expected %s, got '%s'", expected,
			 client->knobs[knob].text);
}

void client_add_kind(json_t *mix, json_t *kind, double weight)
{
	json_put(kind, "weight", json_real(weight));
	json_array_append_new(mix, kind);
}

json_t *client_image_size(int64_t width, int64_t height, int64_t count)
{
	return json_pack("{sIsIsI}", "width", (json_int_t)width, "height",
			 (json_int_t)height, "count", (json_int_t)count);
}

const char *client_scan(const char *text, const char *pattern, double *numbers)
{
	for (; *pattern; pattern++) {
		char *end;

		text += strspn(text, " \t\n");
		if (*pattern != '#') {
			if (*text++ != *pattern)
				return NULL;
			continue;
		}

		double number = strtod(text, &end);

		if (end == text || !(number >= 0 && number <= INT32_MAX))
			return NULL;
		*numbers++ = number;
		text = end;
	}
	return text;
}

/*
 * Puts a length, or a uniform range of them, at a key of the source. The knob
 * own_ratio, if given, overrides the ratio that both lengths share.
 */
static bool read_length(json_t *source, const char *key,
			struct invocation *client, enum knob own_ratio,
			int64_t length, int64_t added, struct error *error)
{
	enum knob knob =
		knob_given(client, own_ratio) ? own_ratio : KNOB_RANGE_RATIO;
	struct spread spread = { .length = length,
				 .ratio = knob_take(client, knob, 0) };

	if (spread.ratio > 1)
		return client_refuse(client, knob, "a number from 0 to 1",
				     error);

	struct range range = spread_range(rules_of(client)->draw, spread);
	json_int_t low = added + range.low;
	json_int_t high = added + range.high;

	if (low == high)
		json_put(source, key, json_integer(low));
	else
		json_put(source, key,
			 json_pack("{s:[II]}", "uniform", low, high));
	return true;
}

/* A mix of one kind is written as that kind alone. */
static bool read_images(json_t *source, struct invocation *client,
			struct error *error)
{
	const struct client_rules *rules = rules_of(client);
	int64_t encoding =
		knob_take_int(client, KNOB_ENCODING, DEFAULT_ENCODING);
	json_t *mix = json_array();
	json_t *images = json_pack("{so}", "mix", mix);

	json_put(source, "images", images);
	if (!rules->read_images(mix, client, error))
		return false;
	if (json_array_size(mix) == 1) {
		images = json_incref(json_array_get(mix, 0));
		json_object_del(images, "weight");
		json_put(source, "images", images);
	}
	json_put(images, "encoding",
		 json_string(image_encoding_names[encoding]));
	json_put(source, "add_template", json_true());
	json_put(source, "image_position",
		 json_string(rules->image_position == IMAGES_LAST ? "last"
								  : "first"));
	return true;
}

static bool read_source(json_t *keys, struct invocation *client,
			struct error *error)
{
	const struct client_rules *rules = rules_of(client);
	int64_t dataset = knob_take_int(client, KNOB_DATASET, UNSET);

	if (rules->random_by_default && !knob_given(client, KNOB_DATASET))
		dataset = DATASET_TEXT;
	if (dataset == UNSET) {
		knob_not_modelled(client, KNOB_DATASET,
				  "only the random datasets are read, so the "
				  "lengths are those of traffic.source");
		return true;
	}

	bool has_images = dataset == DATASET_IMAGES &&
			  knob_take_int(client, KNOB_IMAGES, 1) > 0;
	int64_t prefix = knob_take_int(client, KNOB_PREFIX, 0);
	int64_t input = knob_take_int(client, KNOB_INPUT, DEFAULT_INPUT_TOKENS);
	int64_t output =
		knob_take_int(client, KNOB_OUTPUT, rules->output_tokens);
	json_t *source =
		json_pack("{sI}", "cached_prefix_tokens", (json_int_t)prefix);

	json_put(keys, "traffic.source", source);
	if (!knob_take_switch(client, KNOB_IGNORE_EOS, rules->ignores_eos))
		knob_not_modelled(
			client, KNOB_IGNORE_EOS,
			"replies are taken to reach their full length");
	if (!read_length(source, "input_tokens", client, KNOB_INPUT_RANGE_RATIO,
			 input, prefix, error) ||
	    !read_length(source, "output_tokens", client,
			 KNOB_OUTPUT_RANGE_RATIO, output, 0, error))
		return false;
	return !has_images || read_images(source, client, error);
}

/* Without a rate, a client sends all that its concurrency allows at once. */
static json_t *read_load(struct invocation *client, int64_t requests)
{
	double rate = knob_take(client, KNOB_RATE, INFINITY);
	int64_t slots = knob_take_int(client, KNOB_CONCURRENCY, UNSET);

	if (isinf(rate))
		return json_pack(
			"{sssI}", "type", "concurrency", "concurrency",
			(json_int_t)(slots == UNSET ? requests : slots));

	double burstiness = knob_take(client, KNOB_BURSTINESS, 1);
	bool even = burstiness >= EVEN_BURSTINESS;
	json_t *load =
		json_pack("{sssf}", "type", even ? "constant_rate" : "poisson",
			  "requests_per_second", rate);

	if (!even)
		json_put(load, "burstiness", json_real(burstiness));
	if (slots != UNSET)
		json_put(load, "max_concurrency", json_integer(slots));
	return load;
}

/* Reads one bound, such as ttft:500. Returns the rest of the text, or NULL. */
static const char *read_bound(json_t *sla, const char *text,
			      struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(sla_keys); i++) {
		const char *pattern =
			arena_printf(arena, "%s#", goodput_names[i]);
		double ms = 0;
		const char *rest = client_scan(text, pattern, &ms);

		if (rest) {
			json_put(sla, sla_keys[i], json_real(ms));
			return rest;
		}
	}
	return NULL;
}

static bool read_goodput(json_t *keys, struct invocation *client,
			 struct error *error)
{
	const char *text = knob_take_text(client, KNOB_GOODPUT, NULL);

	if (!text)
		return true;

	json_t *sla = json_object();

	json_put(keys, "evaluation.sla", sla);
	while (*text) {
		text = read_bound(sla, text, client->arena);
		if (!text)
			return client_refuse(client, KNOB_GOODPUT,
					     "ttft:MS, tpot:MS or e2el:MS",
					     error);
	}
	if (json_object_size(sla) > 1 && json_object_get(sla, "e2e_ms")) {
		json_object_del(sla, "e2e_ms");
		knob_not_modelled(
			client, KNOB_GOODPUT,
			"e2el is left out, as it does not go with the "
			"other bounds");
	}
	return true;
}

bool client_read(json_t *keys, struct invocation *client, struct error *error)
{
	int64_t requests =
		knob_take_int(client, KNOB_REQUESTS, DEFAULT_REQUESTS);
	int64_t warmup = knob_take_int(client, KNOB_WARMUP,
				       rules_of(client)->warmup_requests);
	json_t *load = read_load(client, requests);

	json_put(load, "warmup_requests", json_integer(warmup));
	json_put(keys, "traffic.load", load);
	json_put(keys, "traffic.stop",
		 json_pack("{sI}", "requests", (json_int_t)requests));
	return read_source(keys, client, error) &&
	       read_goodput(keys, client, error);
}

/* Writing: from traffic to a client's knobs. */

/* Returns whether a client with this spread draws exactly this range. */
static bool spread_draws(enum length_draw draw, struct spread spread,
			 struct range range)
{
	struct range drawn = spread_range(draw, spread);

	return drawn.low == range.low && drawn.high == range.high;
}

/*
 * Returns the spread for a range. Its ratio has the fewest digits that draw the
 * range exactly, or comes close if none does.
 */
static struct spread spread_of(enum length_draw draw, struct range range)
{
	int64_t length = (range.low + range.high) / 2;
	double reach = (double)(length - range.low);

	/* Each client rounds its own way, so aim between two integers. */
	if (draw == DRAW_BELOW) {
		length = range.high;
		reach = (double)range.low + 0.5;
	} else if (draw == DRAW_AROUND_OUTWARD) {
		reach -= 0.5;
	}

	double ratio = fmin(1, fmax(0, reach / (double)length));

	for (int places = 0; places < 10; places++) {
		double scale = pow(10, places);
		struct spread down = { .length = length,
				       .ratio = floor(ratio * scale) / scale };
		struct spread up = { .length = length,
				     .ratio = ceil(ratio * scale) / scale };

		if (spread_draws(draw, up, range) &&
		    (draw == DRAW_BELOW || up.ratio < 1))
			return up;
		if (spread_draws(draw, down, range))
			return down;
	}
	return (struct spread){ .length = length,
				.ratio = number_shortened(ratio, 6) };
}

/* Returns the spread that has a given ratio, and keeps a range's mean. */
static struct spread spread_at(enum length_draw draw, struct range range,
			       double ratio)
{
	struct spread spread = { .length = spread_of(draw, range).length,
				 .ratio = ratio };

	if (draw == DRAW_BELOW && !spread_draws(draw, spread, range))
		spread.length =
			llround((double)(range.low + range.high) / (1 + ratio));
	return spread;
}

/*
 * Returns the range to draw from, so that with the prefix it gives a length
 * times a factor.
 */
static struct range range_of(const struct length *length, double factor,
			     int64_t prefix)
{
	int64_t low = llround(length_mean(length) * factor);
	int64_t high = low;

	if (length->uniform.count > 0) {
		low = llround((double)length->uniform.items[0] * factor);
		high = llround((double)length->uniform.items[1] * factor);
	}
	return (struct range){ .low = max64(1, low - prefix),
			       .high = max64(1, high - prefix) };
}

static void write_lengths(struct invocation *client,
			  const struct traffic *traffic, int64_t added,
			  json_t *caveats)
{
	const struct source *source = &traffic->source;
	struct scale_factors factors = traffic_factors(traffic);
	int64_t shared = llround(traffic_shared_prefix(traffic));
	enum length_draw draw = rules_of(client)->draw;
	int64_t prefix = 0;

	if (knob_has_flag(client, KNOB_PREFIX))
		prefix = shared;

	struct range inputs = range_of(&source->input_tokens,
				       factors.input_tokens, prefix + added);
	struct range outputs =
		range_of(&source->output_tokens, factors.output_tokens, 0);
	struct spread input = spread_of(draw, inputs);
	struct spread output = spread_of(draw, outputs);

	if (input.ratio != output.ratio &&
	    knob_has_flag(client, KNOB_INPUT_RANGE_RATIO)) {
		knob_set(client, KNOB_INPUT_RANGE_RATIO, input.ratio);
		knob_set(client, KNOB_OUTPUT_RANGE_RATIO, output.ratio);
	} else {
		output = spread_at(draw, outputs, input.ratio);
		knob_set(client, KNOB_RANGE_RATIO, input.ratio);
	}
	knob_set_int(client, KNOB_INPUT, input.length);
	knob_set_int(client, KNOB_OUTPUT, output.length);
	if (prefix)
		knob_set_int(client, KNOB_PREFIX, prefix);
	if (prefix != shared)
		json_append_printf(
			caveats, "the benchmark client sends no shared prefix");
	if (source->input_tokens.lognormal || source->output_tokens.lognormal ||
	    !spread_draws(draw, input, inputs) ||
	    !spread_draws(draw, output, outputs))
		json_append_printf(caveats,
				   "the benchmark client cannot draw these "
				   "lengths, and keeps only their means");
}

struct buckets {
	struct image_bucket *items;
	size_t count, capacity;
};

/* Adds a kind's sizes, each weighted by how many of it are sent. */
static void add_buckets(struct buckets *buckets, const struct image_kind *kind,
			double weight)
{
	for (size_t i = 0; i < image_kind_sizes(kind); i++) {
		struct image_bucket bucket = { .size = image_kind_size(kind,
								       i) };

		bucket.weight = weight * (double)bucket.size.count;
		if (bucket.weight > 0)
			VECTOR_PUSH(*buckets, bucket);
	}
}

/* Returns the commonest kind of request that has images, or NULL. */
static const struct image_kind *commonest_kind(const struct image_kind *kinds,
					       size_t count)
{
	const struct image_kind *commonest = NULL;

	for (size_t i = 0; i < count; i++)
		if (image_kind_count(&kinds[i]) &&
		    (!commonest || kinds[i].weight > commonest->weight))
			commonest = &kinds[i];
	return commonest;
}

/*
 * A client that mixes draws a size for each image, not for each request, so the
 * two agree only on single images.
 */
static bool draws_kinds(const struct client_rules *rules,
			const struct image_kind *kinds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (image_kind_count(&kinds[i]) != 1)
			return false;
	return rules->mixes_image_sizes;
}

static void write_encoding(struct invocation *client,
			   const struct images *images, json_t *caveats)
{
	knob_set(client, KNOB_ENCODING, images->encoding);
	if (images->encoding != DEFAULT_ENCODING &&
	    !knob_has_flag(client, KNOB_ENCODING))
		json_append_printf(
			caveats,
			"the benchmark client sends every image as JPEG");
}

static void write_images(struct invocation *client,
			 const struct traffic *traffic, json_t *caveats)
{
	const struct client_rules *rules = rules_of(client);
	const struct source *source = &traffic->source;
	size_t count;
	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);
	const struct image_kind *commonest = commonest_kind(kinds, count);
	struct buckets buckets = { 0 };

	if (!commonest)
		return;
	if (draws_kinds(rules, kinds, count)) {
		for (size_t i = 0; i < count; i++)
			add_buckets(&buckets, &kinds[i], kinds[i].weight);
	} else {
		add_buckets(&buckets, commonest,
			    1 / (double)image_kind_count(commonest));
		if (count > 1)
			json_append_printf(
				caveats,
				"the benchmark client cannot mix these images, "
				"and "
				"sends the commonest kind in every request");
		if (buckets.count > 1)
			json_append_printf(caveats,
					   "the benchmark client cannot fix "
					   "several sizes in a request, and %s",
					   rules->mixes_image_sizes
						   ? "draws each at random"
						   : "sends only the first");
	}
	knob_set(client, KNOB_DATASET, DATASET_IMAGES);
	knob_set_text(client, KNOB_PROTOCOL, rules->image_protocol);
	knob_set_text(client, KNOB_ENDPOINT, "/v1/chat/completions");
	knob_set_int(client, KNOB_IMAGES, image_kind_count(commonest));
	rules->write_images(client, buckets.items,
			    rules->mixes_image_sizes ? buckets.count : 1);
	free(buckets.items);
	if (knob_given(client, KNOB_CLIP_FPS) &&
	    !knob_is_accepted(client, KNOB_CLIP_FPS)) {
		client->knobs[KNOB_CLIP_FPS].given = false;
		json_append_printf(caveats,
				   "this release's benchmark client makes "
				   "every clip at 30 frames a second");
	}
	if (source->images)
		write_encoding(client, source->images, caveats);
	if ((source->images && source->images->identity.pool != UNSET) ||
	    (source->video && source->video->identity.pool != UNSET))
		json_append_printf(caveats,
				   "the benchmark client repeats no image");
	if (source->image_position == IMAGES_FIRST &&
	    rules->image_position == IMAGES_LAST &&
	    traffic_shared_prefix(traffic) > 0)
		json_append_printf(
			caveats,
			"the benchmark client puts its text before "
			"the images, so the shared prefix will be cached");
}

/* Returns the tokens of the traffic's text that the chat template will add. */
static int64_t template_tokens(struct invocation *client,
			       const struct source *source,
			       const struct model *model)
{
	if (source->add_template || !model || !model->tower)
		return 0;
	return image_geometry_template_tokens(
		&model->tower->geometry, knob_take_int(client, KNOB_IMAGES, 0));
}

enum {
	PEAK_SECONDS = 300 /* of a benchmark that stands for a schedule */
};

/* Returns false, with a caveat, if the client cannot apply the load. */
static bool write_load(struct invocation *client, const struct traffic *traffic,
		       json_t *caveats)
{
	const struct load *load = &traffic->load;
	double burstiness = 1;

	switch (load->type) {
	case LOAD_CONCURRENCY:
		break;
	case LOAD_POISSON:
	case LOAD_CONSTANT_RATE:
		knob_set(client, KNOB_RATE, traffic_peak_rate(traffic));
		burstiness = INFINITY;
		if (load->type == LOAD_POISSON)
			burstiness = load->burstiness;
		break;
	default:
		json_append_printf(
			caveats, "there is no benchmark command, as the "
				 "client cannot apply this type of load: give "
				 "a rate or a concurrency");
		return false;
	}
	if (isinf(burstiness))
		burstiness = rules_of(client)->even_burstiness;
	if (burstiness != 1)
		knob_set(client, KNOB_BURSTINESS, burstiness);
	if (burstiness != 1 && !knob_has_flag(client, KNOB_BURSTINESS))
		json_append_printf(
			caveats,
			"the benchmark client's arrivals are always Poisson");
	if (traffic_slots(traffic) != UNSET)
		knob_set_int(client, KNOB_CONCURRENCY, traffic_slots(traffic));
	knob_set_int(client, KNOB_REQUESTS, traffic_count(traffic));
	if (load->schedule.count) {
		knob_set(client, KNOB_REQUESTS,
			 ceil(PEAK_SECONDS * traffic_peak_rate(traffic)));
		json_append_printf(
			caveats,
			"the benchmark client cannot follow a schedule, so it "
			"sends the peak rate for %d s",
			PEAK_SECONDS);
	}
	knob_set_int(client, KNOB_WARMUP, load->warmup_requests);
	if (load->warmup_requests && !knob_has_flag(client, KNOB_WARMUP))
		json_append_printf(caveats,
				   "the benchmark client has no warm-up");
	if (traffic->stop.max_virtual_time_seconds != UNSET)
		json_append_printf(caveats,
				   "the benchmark client has no time limit");
	return true;
}

static void write_goodput(struct invocation *client, const struct sla *sla)
{
	const double bounds[] = { sla->ttft_ms, sla->itl_ms, sla->e2e_ms };
	const char *lines = "";

	for (size_t i = 0; i < COUNT_OF(bounds); i++)
		if (bounds[i] != UNSET)
			lines = arena_printf(client->arena, "%s%s%.15g\n",
					     lines, goodput_names[i],
					     bounds[i]);
	if (*lines)
		knob_set_text(client, KNOB_GOODPUT, lines);
}

bool client_write(struct invocation *client, const struct config *config,
		  const struct model *model, json_t *caveats)
{
	const struct traffic *traffic = &config->traffic;

	if (traffic->source.type != SOURCE_SYNTHETIC) {
		bool is_trace = traffic->source.type == SOURCE_TRACE;

		json_append_printf(
			caveats,
			"there is no benchmark command, as the client cannot "
			"send %s",
			is_trace ? "this trace" : "these sessions");
		return false;
	}
	if (traffic_has_clips(traffic) && !rules_of(client)->sends_clips) {
		json_append_printf(caveats, "there is no benchmark command, as "
					    "the client cannot make video");
		return false;
	}
	if (!write_load(client, traffic, caveats))
		return false;
	knob_set_text(client, KNOB_PROTOCOL, rules_of(client)->text_protocol);
	knob_set(client, KNOB_DATASET, DATASET_TEXT);
	knob_set(client, KNOB_RANDOM_IDS, true);
	knob_set(client, KNOB_IGNORE_EOS, true);
	write_images(client, traffic, caveats);
	write_lengths(client, traffic,
		      template_tokens(client, &traffic->source, model),
		      caveats);
	write_goodput(client, &config->evaluation.sla);
	return true;
}
