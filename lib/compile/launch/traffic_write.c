/* From traffic to a benchmark client's knobs. */
#include "compile/launch/spread.h"
#include "compile/launch/traffic.h"

const char *const goodput_names[] = { "ttft:", "tpot:", "e2el:" };

static struct range range_of(const struct length *length, int64_t prefix)
{
	int64_t mean = llround(length_mean(length));
	bool uniform = length->uniform.count > 0;

	return (struct range){
		max64(1, (uniform ? length->uniform.items[0] : mean) - prefix),
		max64(1, (uniform ? length->uniform.items[1] : mean) - prefix),
	};
}

static void write_lengths(struct invocation *client,
			  const struct source *source, json_t *caveats)
{
	enum backend backend = backend_of(client);
	int64_t prefix = knob_name(client, KNOB_PREFIX)
				 ? source->cached_prefix_tokens
				 : 0;
	struct range inputs = range_of(&source->input_tokens, prefix);
	struct range outputs = range_of(&source->output_tokens, 0);
	struct spread input = spread_of(backend, inputs);
	struct spread output = spread_of(backend, outputs);

	if (input.ratio != output.ratio &&
	    knob_name(client, KNOB_INPUT_SPREAD)) {
		knob_set(client, KNOB_INPUT_SPREAD, input.ratio);
		knob_set(client, KNOB_OUTPUT_SPREAD, output.ratio);
	} else {
		output = spread_at(backend, outputs, input.ratio);
		knob_set(client, KNOB_SPREAD, input.ratio);
	}
	knob_set_int(client, KNOB_INPUT, input.length);
	knob_set_int(client, KNOB_OUTPUT, output.length);
	if (prefix)
		knob_set_int(client, KNOB_PREFIX, prefix);
	if (prefix != source->cached_prefix_tokens)
		json_say(caveats,
			 "the benchmark client sends no shared prefix");
	if (source->input_tokens.lognormal || source->output_tokens.lognormal ||
	    !spread_draws(backend, input, inputs) ||
	    !spread_draws(backend, output, outputs))
		json_say(caveats, "the benchmark client cannot draw these "
				  "lengths, and keeps only their means");
}

/* vLLM's "{(HEIGHT, WIDTH, FRAMES): WEIGHT, ...}". */
static const char *buckets_of(struct arena *arena,
			      const struct image_kind *kinds, size_t count)
{
	const char *list = "";

	for (const struct image_kind *kind = kinds; count--; kind++)
		list = arena_printf(arena, "%s%s(%lld, %lld, 1): %.15g", list,
				    *list ? ", " : "", (long long)kind->height,
				    (long long)kind->width, kind->weight);
	return arena_printf(arena, "{%s}", list);
}

static void write_image_sizes(struct invocation *client,
			      const struct image_kind *kinds, size_t count)
{
	bool sglang = backend_of(client) == BACKEND_SGLANG;

	knob_set(client, KNOB_DATASET, DATASET_IMAGES);
	knob_set_text(client, KNOB_PROTOCOL,
		      sglang ? "sglang-oai-chat" : "openai-chat");
	knob_set_text(client, KNOB_ENDPOINT, "/v1/chat/completions");
	knob_set_int(client, KNOB_IMAGES, kinds->count);
	knob_set_int(client, KNOB_IMAGE_LIMIT, kinds->count);
	knob_set(client, KNOB_VIDEO_LIMIT, 0);
	knob_set_int(client, KNOB_WIDTH, kinds->width);
	knob_set_int(client, KNOB_HEIGHT, kinds->height);
	knob_set_text(client, KNOB_IMAGE_SIZES,
		      sglang ? arena_printf(client->arena, "%lldx%lld",
					    (long long)kinds->height,
					    (long long)kinds->width)
			     : buckets_of(client->arena, kinds, count));
}

static void write_images(struct invocation *client,
			 const struct traffic *traffic, json_t *caveats)
{
	const struct images *images = traffic->source.images;
	size_t count;
	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);
	const struct image_kind *commonest = NULL;
	bool mixes = backend_of(client) == BACKEND_VLLM;

	for (const struct image_kind *kind = kinds;
	     count && kind < kinds + count; kind++) {
		/* That client draws each image's size apart. */
		mixes = mixes && kind->count == 1;
		if (kind->count &&
		    (!commonest || kind->weight > commonest->weight))
			commonest = kind;
	}
	if (!commonest)
		return;
	write_image_sizes(client, mixes ? kinds : commonest, mixes ? count : 1);
	knob_set(client, KNOB_ENCODING, images->encoding);
	if (count > 1 && !mixes)
		json_say(caveats,
			 "the benchmark client cannot mix these images, and "
			 "sends the commonest kind in every request");
	if (images->identity.pool != UNSET)
		json_say(caveats, "the benchmark client repeats no image");
}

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
		knob_set(client, KNOB_RATE, traffic_rate(traffic));
		burstiness = load->type == LOAD_POISSON ? load->burstiness
							: (double)INFINITY;
		break;
	default:
		json_say(caveats, "there is no benchmark command, as the "
				  "client cannot apply this type of load: give "
				  "a rate or a concurrency");
		return false;
	}
	if (backend_of(client) == BACKEND_TRTLLM && isinf(burstiness))
		burstiness = EVEN_BURSTINESS;
	if (burstiness != 1)
		knob_set(client, KNOB_BURSTINESS, burstiness);
	if (burstiness != 1 && !knob_name(client, KNOB_BURSTINESS))
		json_say(caveats,
			 "the benchmark client's arrivals are always Poisson");
	if (traffic_slots(traffic) != UNSET)
		knob_set_int(client, KNOB_CONCURRENCY, traffic_slots(traffic));
	knob_set_int(client, KNOB_REQUESTS, traffic_count(traffic));
	knob_set_int(client, KNOB_WARMUP, load->warmup_requests);
	if (load->warmup_requests && !knob_name(client, KNOB_WARMUP))
		json_say(caveats, "the benchmark client has no warm-up");
	if (traffic->stop.max_virtual_time_seconds != UNSET)
		json_say(caveats, "the benchmark client has no time limit");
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

bool traffic_to_client(struct invocation *client, const struct config *config,
		       json_t *caveats)
{
	const struct traffic *traffic = &config->traffic;

	if (traffic->source.type != SOURCE_SYNTHETIC) {
		json_say(caveats,
			 "there is no benchmark command, as the client cannot "
			 "send %s",
			 traffic->source.type == SOURCE_TRACE
				 ? "this trace"
				 : "these sessions");
		return false;
	}
	if (!write_load(client, traffic, caveats))
		return false;
	knob_set_text(client, KNOB_PROTOCOL,
		      backend_of(client) == BACKEND_SGLANG ? "sglang"
							   : "openai");
	knob_set(client, KNOB_DATASET, DATASET_TEXT);
	knob_set(client, KNOB_RANDOM_IDS, true);
	knob_set(client, KNOB_IGNORE_EOS, true);
	write_lengths(client, &traffic->source, caveats);
	write_images(client, traffic, caveats);
	write_goodput(client, &config->evaluation.sla);
	return true;
}
