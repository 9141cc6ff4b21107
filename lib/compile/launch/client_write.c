/* This file is the half of client.h that sets a client's knobs for traffic. */
#include "compile/launch/client.h"

/*
 * Returns the range to draw from, so that with the prefix it gives a length
 * times a factor.
 */
static struct length_range range_of(const struct length *length, double factor,
				    int64_t prefix)
{
	int64_t low = llround(length_mean(length) * factor);
	int64_t high = low;

	if (length->uniform.count > 0) {
		low = llround((double)length->uniform.items[0] * factor);
		high = llround((double)length->uniform.items[1] * factor);
	}
	return (struct length_range){ .low = max64(1, low - prefix),
				      .high = max64(1, high - prefix) };
}

static void write_lengths(struct invocation *client,
			  const struct traffic *traffic, int64_t added,
			  json_t *caveats)
{
	const struct source *source = &traffic->source;
	struct scale_factors factors = traffic_factors(traffic);
	int64_t shared = llround(traffic_shared_prefix(traffic));
	enum length_draw draw = client_rules_of(client)->draw;
	int64_t prefix = 0;

	if (knob_has_flag(client, KNOB_PREFIX))
		prefix = shared;

	struct length_range inputs = range_of(
		&source->input_tokens, factors.input_tokens, prefix + added);
	struct length_range outputs =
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
	if (images->encoding != CLIENT_ENCODING &&
	    !knob_has_flag(client, KNOB_ENCODING))
		json_append_printf(
			caveats,
			"the benchmark client sends every image as JPEG");
}

void client_use_chat(struct invocation *client)
{
	knob_set_text(client, KNOB_PROTOCOL,
		      client_rules_of(client)->chat_protocol);
	knob_set_text(client, KNOB_ENDPOINT, "/v1/chat/completions");
}

static void write_images(struct invocation *client,
			 const struct traffic *traffic, json_t *caveats)
{
	const struct client_rules *rules = client_rules_of(client);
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
	client_use_chat(client);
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
		burstiness = client_rules_of(client)->even_burstiness;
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
					     lines, client_goodput_names[i],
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
	if (traffic_has_clips(traffic) &&
	    !client_rules_of(client)->sends_clips) {
		json_append_printf(caveats, "there is no benchmark command, as "
					    "the client cannot make video");
		return false;
	}
	if (!write_load(client, traffic, caveats))
		return false;
	knob_set_text(client, KNOB_PROTOCOL,
		      client_rules_of(client)->text_protocol);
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
