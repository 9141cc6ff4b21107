/* This file is the half of client.h that turns a client's knobs into keys. */
#include "compile/launch/client.h"

#include <string.h>

#include "compile/launch/launcher.h"

/* The defaults that all the clients share. */
enum {
	DEFAULT_REQUESTS = 1000,
	DEFAULT_INPUT_TOKENS = 1024,
};

const char *const client_goodput_names[] = { "ttft:", "tpot:", "e2el:" };

/* The keys of evaluation.sla that those bounds match. */
static const char *const sla_keys[] = { "ttft_ms", "itl_ms", "e2e_ms" };

const struct client_rules *client_rules_of(const struct invocation *client)
{
	return &client->program->launcher->client_rules;
}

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

	struct length_range range =
		spread_range(client_rules_of(client)->draw, spread);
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
	const struct client_rules *rules = client_rules_of(client);
	int64_t encoding =
		knob_take_int(client, KNOB_ENCODING, CLIENT_ENCODING);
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
	const struct client_rules *rules = client_rules_of(client);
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
			arena_printf(arena, "%s#", client_goodput_names[i]);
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

/* The protocol says what a client sends. A path only says where it goes. */
static void read_endpoint(json_t *keys, struct invocation *client)
{
	const char *usual = client_rules_of(client)->text_protocol;
	const char *path = knob_take_text(client, KNOB_ENDPOINT, NULL);
	int endpoint = endpoint_named(
		knob_take_text(client, KNOB_PROTOCOL, path ? path : usual));

	if (endpoint == UNSET && path)
		endpoint = endpoint_named(path);
	/* The OpenAI API takes images only in chat messages. */
	if (json_at(json_object_get(keys, "traffic.source"), "images"))
		endpoint = ENDPOINT_CHAT;
	if (endpoint != UNSET)
		json_put(keys, "traffic.endpoint",
			 json_string(endpoint_names[endpoint]));
}

bool client_read(json_t *keys, struct invocation *client, struct error *error)
{
	int64_t requests =
		knob_take_int(client, KNOB_REQUESTS, DEFAULT_REQUESTS);
	int64_t warmup = knob_take_int(
		client, KNOB_WARMUP, client_rules_of(client)->warmup_requests);
	json_t *load = read_load(client, requests);

	json_put(load, "warmup_requests", json_integer(warmup));
	json_put(keys, "traffic.load", load);
	json_put(keys, "traffic.stop",
		 json_pack("{sI}", "requests", (json_int_t)requests));
	if (!read_source(keys, client, error))
		return false;
	read_endpoint(keys, client);
	return read_goodput(keys, client, error);
}
