#include "compile/estimate/demand.h"

#include "trace/import/import.h"

/*
 * Sets means->images from a trace's requests. An image that gives its tokens in
 * place of a size counts as text.
 */
static void average_images(struct demand_means *means,
			   const struct import *import)
{
	double requests = 0, images = 0, widths = 0, pixels = 0;

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct request_record *request =
			&import->rows.items[i].request;
		double before = images;

		for (size_t k = 0; k < request->images.count; k++) {
			const struct image_record *image =
				&request->images.items[k];

			if (image->tokens != UNSET) {
				means->text_tokens +=
					(double)image->tokens / means->requests;
				continue;
			}
			images++;
			widths += (double)image->width;
			pixels += (double)(image->width * image->height);
		}
		if (images > before)
			requests++;
	}
	if (images == 0)
		return;

	double count = ceil(images / requests);

	means->images[0] = (struct image_kind){
		.width = llround(widths / images),
		.height = llround(pixels / widths),
		.count = (int64_t)count,
		.weight = images / count,
	};
	means->images[1].weight = means->requests - images / count;
}

/*
 * Averages a recorded trace. Only a session's earlier turns count as cached:
 * the prefixes that hash ids share are left to replay.
 */
static bool read_trace(struct demand_means *means,
		       const struct traffic *traffic, struct error *error)
{
	struct traffic paced = *traffic;
	struct import import = { 0 };
	double context = 0;
	int64_t last_ns = 1;

	paced.load.speedup = 1;

	bool ok = import_read(&import, &paced, NULL, error);
	double count = fmax(1, (double)import.rows.count);

	*means = (struct demand_means){ .requests = count, .turns = 1 };
	for (size_t i = 0; ok && i < import.rows.count; i++) {
		const struct request_record *request =
			&import.rows.items[i].request;

		if (!request->extends)
			context = 0;
		means->cached_tokens += context / count;
		context += (double)request->input_tokens;
		means->text_tokens += context / count;
		context += (double)request->output_tokens;
		means->output_tokens += (double)request->output_tokens / count;
		means->think_ms +=
			ms_from_ns(max64(0, request->delay_ns)) / count;
		last_ns = max64(last_ns, request->arrival_ns);
	}
	average_images(means, &import);
	means->recorded_rps = count / ms_from_ns(last_ns) * 1000;
	import_release(&import);
	return ok;
}

static bool trace_demand(struct demand_means *means,
			 const struct traffic *traffic,
			 struct compile_cache *cache, struct error *error)
{
	json_t *source =
		field_write(field_find(&traffic_field, "source"), traffic);
	struct buffer key = { 0 };

	buffer_printf(&key, "trace %d ",
		      traffic->load.type == LOAD_CONCURRENCY);
	json_write(&key, source, JSON_LINE);
	json_decref(source);

	const struct demand_means *known =
		compile_cache_find(cache, buffer_string(&key));

	if (!known && read_trace(means, traffic, error))
		known = compile_cache_add(cache, key.data, means,
					  sizeof(*means));
	if (known)
		*means = *known;
	buffer_release(&key);
	return known;
}

bool demand_of(struct demand_means *means, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error)
{
	const struct source *source = &traffic->source;

	if (source->type == SOURCE_TRACE)
		return trace_demand(means, traffic, cache, error);
	if (source->type == SOURCE_SYNTHETIC) {
		*means = (struct demand_means){
			.text_tokens = length_mean(&source->input_tokens),
			.output_tokens = length_mean(&source->output_tokens),
			.turns = 1,
		};
		/* A unique image in front of a prefix prevents its reuse. */
		if (!source->images)
			means->cached_tokens =
				(double)source->cached_prefix_tokens;
		return true;
	}

	double turns = (double)source->session.turns;
	double input = length_mean(&source->new_input_tokens_per_turn);
	double output = length_mean(&source->output_tokens_per_turn);
	double earlier = (turns - 1) / 2 * (input + output);

	*means = (struct demand_means){
		.text_tokens = earlier + input,
		.cached_tokens = earlier,
		.output_tokens = output,
		.think_ms = source->session.inter_turn_delay_ms * (turns - 1) /
			    turns,
		.turns = turns,
	};
	return true;
}

const struct image_kind *demand_image_kinds(const struct demand_means *means,
					    const struct traffic *traffic,
					    size_t *count)
{
	if (!means->images->count)
		return traffic_image_kinds(traffic, count);
	*count = COUNT_OF(means->images);
	return means->images;
}

struct offered_load offered_load_of(const struct traffic *traffic,
				    const struct demand_means *means)
{
	const struct load *load = &traffic->load;
	double per_unit = fmax(traffic->stop.requests_per_load_unit,
			       traffic->stop.sessions_per_load_unit);
	struct offered_load offered = {
		.type = load->type,
		.clients = (double)load->concurrency,
		.rps = traffic_rate(traffic) * means->turns,
		.kv_fraction = load->fraction,
		.requests = means->requests,
		.clients_max = INFINITY,
	};

	if (load->max_concurrency > 0)
		offered.clients_max = (double)load->max_concurrency;
	if (traffic->source.type == SOURCE_TRACE) {
		offered.rps = means->recorded_rps * load->speedup;
		return offered;
	}
	offered.requests_per_client =
		load->type == LOAD_KV_FRACTION && per_unit != UNSET;
	if (offered.requests_per_client)
		offered.requests = means->turns * per_unit;
	else
		offered.requests =
			means->turns * (double)traffic_count(traffic);
	return offered;
}

int64_t kv_fraction_clients(double fraction, double kv_tokens,
			    double prompt_tokens, double output_tokens)
{
	double held =
		floor(kv_tokens / (prompt_tokens + floor(output_tokens / 2)));

	return (int64_t)fmax(1, fmin(floor(fraction * held), INT32_MAX));
}
