/* From a benchmark client's knobs to traffic, with its own defaults. */
#include <string.h>

#include "compile/launch/spread.h"
#include "compile/launch/traffic.h"

static const char *const sla_keys[] = { "ttft_ms", "itl_ms", "e2e_ms" };

static bool refuse(const struct invocation *client, enum knob knob,
		   const char *expected, struct error *error)
{
	return error_key(error, knob_name(client, knob),
			 "expected %s, got '%s'", expected,
			 client->knobs[knob].text);
}

static bool read_length(json_t *source, const char *key,
			struct invocation *client, enum knob own_ratio,
			int64_t length, int64_t prefix, struct error *error)
{
	enum knob knob =
		client->knobs[own_ratio].given ? own_ratio : KNOB_SPREAD;
	struct spread spread = { length, knob_take(client, knob, 0) };

	if (spread.ratio > 1)
		return refuse(client, knob, "a number from 0 to 1", error);

	struct range range = spread_range(backend_of(client), spread);
	json_int_t low = prefix + range.low;
	json_int_t high = prefix + range.high;

	json_put(source, key,
		 low == high ? json_integer(low)
			     : json_pack("{s:[II]}", "uniform", low, high));
	return true;
}

static json_t *kind_of(int64_t width, int64_t height, int64_t count)
{
	return json_pack("{sIsIsI}", "width", (json_int_t)width, "height",
			 (json_int_t)height, "count", (json_int_t)count);
}

/* In the shape, # is a number. Returns the text that follows, or NULL. */
static const char *scan(const char *text, const char *shape, double *numbers)
{
	for (; *shape; shape++) {
		char *end;

		text += strspn(text, " \t\n");
		if (*shape != '#') {
			if (*text++ != *shape)
				return NULL;
			continue;
		}
		*numbers = strtod(text, &end);
		if (end == text || !(*numbers >= 0 && *numbers++ <= INT32_MAX))
			return NULL;
		text = end;
	}
	return text;
}

static json_t *read_resolution(struct invocation *client, int64_t count,
			       struct error *error)
{
	static const char *const presets[][2] = { { "4k", "2160x3840" },
						  { "1080p", "1080x1920" },
						  { "720p", "720x1280" },
						  { "360p", "360x640" } };
	const char *text = knob_take_text(client, KNOB_IMAGE_SIZES, "1080p");
	double sides[2];

	for (size_t i = 0; i < COUNT_OF(presets); i++)
		if (strcmp(text, presets[i][0]) == 0)
			text = presets[i][1];
	text = scan(text, "#x#", sides);
	if (text && !*text)
		return kind_of((int64_t)sides[1], (int64_t)sides[0], count);
	refuse(client, KNOB_IMAGE_SIZES,
	       "HEIGHTxWIDTH, 4k, 1080p, 720p or 360p", error);
	return NULL;
}

static json_t *read_buckets(struct invocation *client, int64_t count,
			    struct error *error)
{
	const char *text = knob_take_text(client, KNOB_IMAGE_SIZES,
					  "{(256,256,1):0.5,(720,1280,1):0.5}");
	json_t *mix = json_array();
	double bucket[4]; /* height, width, frames and weight */

	for (const char *rest = scan(text, "{(#,#,#):#", bucket); rest;
	     rest = scan(text, ",(#,#,#):#", bucket)) {
		text = rest;
		if (bucket[3] > 0 && bucket[2] > 1) {
			knob_not_modelled(client, KNOB_IMAGE_SIZES,
					  "videos are not modelled");
		} else if (bucket[3] > 0) {
			json_t *kind = kind_of((int64_t)bucket[1],
					       (int64_t)bucket[0], count);

			json_put(kind, "weight", json_real(bucket[3]));
			json_array_append_new(mix, kind);
		}
	}
	if (!json_array_size(mix) ||
	    !(scan(text, "}", NULL) || scan(text, ",}", NULL))) {
		json_decref(mix);
		refuse(client, KNOB_IMAGE_SIZES,
		       "{(HEIGHT, WIDTH, 1): WEIGHT, ...}", error);
		return NULL;
	}
	if (json_array_size(mix) > 1) {
		if (count > 1)
			knob_not_modelled(
				client, KNOB_IMAGE_SIZES,
				"a request's images are all given one size");
		return json_pack("{so}", "mix", mix);
	}

	json_t *only = json_incref(json_array_get(mix, 0));

	json_decref(mix);
	json_object_del(only, "weight");
	return only;
}

static json_t *read_sides(struct invocation *client, int64_t count)
{
	enum {
		SIDE = 512
	};
	int64_t width = knob_take_int(client, KNOB_WIDTH, SIDE);
	int64_t height = knob_take_int(client, KNOB_HEIGHT, SIDE);

	if (width == SIDE && height == SIDE)
		width = height = knob_take_int(client, KNOB_SIDE, SIDE);
	return kind_of(width, height, count);
}

static bool read_images(json_t *source, struct invocation *client,
			struct error *error)
{
	enum {
		JPEG = 1
	};
	enum backend backend = backend_of(client);
	int64_t count = knob_take_int(client, KNOB_IMAGES, 1);

	if (backend == BACKEND_VLLM)
		count = min64(count,
			      knob_take_int(client, KNOB_IMAGE_LIMIT, 255));
	if (!count)
		return true;

	json_t *images = backend == BACKEND_SGLANG
				 ? read_resolution(client, count, error)
			 : backend == BACKEND_VLLM
				 ? read_buckets(client, count, error)
				 : read_sides(client, count);

	if (!images)
		return false;
	json_put(images, "encoding",
		 json_string(image_encoding_names[knob_take_int(
			 client, KNOB_ENCODING, JPEG)]));
	json_put(source, "images", images);
	return true;
}

static bool read_source(json_t *keys, struct invocation *client,
			struct error *error)
{
	enum backend backend = backend_of(client);
	bool random_by_default =
		backend == BACKEND_VLLM && !client->knobs[KNOB_DATASET].given;
	int64_t dataset = knob_take_int(
		client, KNOB_DATASET, random_by_default ? DATASET_TEXT : UNSET);

	if (dataset == UNSET) {
		knob_not_modelled(
			client, KNOB_DATASET,
			"only the random datasets are read, so the lengths "
			"are those of traffic.source");
		return true;
	}

	int64_t prefix = knob_take_int(client, KNOB_PREFIX, 0);
	json_t *source =
		json_pack("{sI}", "cached_prefix_tokens", (json_int_t)prefix);

	json_put(keys, "traffic.source", source);
	/* The others always do with random prompts. */
	if (knob_take(client, KNOB_IGNORE_EOS, backend != BACKEND_TRTLLM) == 0)
		knob_not_modelled(
			client, KNOB_IGNORE_EOS,
			"replies are taken to reach their full length");
	return read_length(source, "input_tokens", client, KNOB_INPUT_SPREAD,
			   knob_take_int(client, KNOB_INPUT, 1024), prefix,
			   error) &&
	       read_length(
		       source, "output_tokens", client, KNOB_OUTPUT_SPREAD,
		       knob_take_int(client, KNOB_OUTPUT,
				     backend == BACKEND_SGLANG ? 1024 : 128),
		       0, error) &&
	       (dataset != DATASET_IMAGES ||
		read_images(source, client, error));
}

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

/* Reads one, such as ttft:500. Returns what follows, or NULL. */
static const char *read_bound(json_t *sla, const char *text,
			      struct arena *arena)
{
	for (size_t i = 0; i < COUNT_OF(sla_keys); i++) {
		const char *shape =
			arena_printf(arena, "%s#", goodput_names[i]);
		double ms = 0;
		const char *rest = scan(text, shape, &ms);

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
			return refuse(client, KNOB_GOODPUT,
				      "ttft:MS, tpot:MS or e2el:MS", error);
	}
	if (json_object_size(sla) > 1 && json_object_del(sla, "e2e_ms") == 0)
		knob_not_modelled(
			client, KNOB_GOODPUT,
			"e2el is left out, as it does not go with the "
			"other bounds");
	return true;
}

bool traffic_from_client(json_t *keys, struct invocation *client,
			 struct error *error)
{
	int64_t requests = knob_take_int(client, KNOB_REQUESTS, 1000);
	json_t *load = read_load(client, requests);

	json_put(load, "warmup_requests",
		 json_integer(
			 knob_take_int(client, KNOB_WARMUP,
				       backend_of(client) == BACKEND_SGLANG)));
	json_put(keys, "traffic.load", load);
	json_put(keys, "traffic.stop",
		 json_pack("{sI}", "requests", (json_int_t)requests));
	return read_source(keys, client, error) &&
	       read_goodput(keys, client, error);
}
