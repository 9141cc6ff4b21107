#include "compile/estimate/replica_model.h"

#include "compile/role/lower.h"

/* Of a mean request. */
struct image_means {
	double images, tokens, outputs, patches, pairs;
	double frontend_ms;	 /* of all its stages */
	double slowest_stage_ms; /* for each of that stage's workers */
};

struct pricing {
	const struct worker_spec *spec;
	const struct replica_model *replica;
	double cached, fresh; /* tokens of a prompt */
	struct image_means images;
};

static double stage_ms(const struct stage *stage,
		       const struct image_costs *costs, size_t index,
		       const struct image_kind *kind)
{
	if (!costs || costs->pricing == PRICING_FLAT || !kind)
		return stage->service_ms;
	return kind->count ? image_costs_ms(costs, index, kind->count,
					    kind->width * kind->height)
			   : 0;
}

/* For a share of the requests. Text traffic has one kind, which is NULL. */
static void add_stages(struct image_means *means,
		       const struct worker_spec *spec,
		       const struct image_kind *kind, double share)
{
	double slowest = 0;

	for (size_t i = 0; i < spec->frontend.count; i++) {
		const struct stage *stage = &spec->frontend.items[i];
		double ms = stage_ms(stage, spec->image_costs, i, kind);
		double scale = stage->concurrency_scale.count
				       ? stage->concurrency_scale
						 .items[stage->workers - 1]
				       : 1;

		means->frontend_ms += share * ms;
		slowest = fmax(slowest, ms * scale / (double)stage->workers);
	}
	means->slowest_stage_ms += share * slowest;
}

static struct image_means image_means_of(const struct role *role,
					 const struct worker_spec *spec,
					 const struct demand_means *demand)
{
	struct image_means means = { 0 };
	size_t count;
	const struct image_kind *kinds =
		demand_image_kinds(demand, &role->config->traffic, &count);
	double weight = 0;

	for (size_t i = 0; i < count; i++)
		weight += kinds[i].weight;
	if (!count)
		add_stages(&means, spec, NULL, 1);
	for (const struct image_kind *kind = kinds; count--; kind++) {
		double images = kind->weight / weight * (double)kind->count;
		struct image_shape shape;

		add_stages(&means, spec, kind, kind->weight / weight);
		if (!kind->count || !role->model.tower ||
		    !image_geometry_shape(&role->geometry, kind->width,
					  kind->height, &shape))
			continue;
		means.images += images;
		means.tokens += images * (double)shape.placeholder_tokens;
		means.outputs +=
			images * (double)(shape.sequences * shape.outputs);
		means.patches += images * (double)(shape.sequences *
						   shape.encoder_tokens);
		means.pairs +=
			images *
			(double)(shape.sequences * shape.encoder_tokens) *
			(double)shape.encoder_tokens;
	}
	return means;
}

static void add_images(struct step *step, const struct image_means *means,
		       double requests, double towers)
{
	double busiest =
		requests / fmax(1, fmin(towers, requests * means->images));

	step->images = llround(ceil(requests * means->images));
	step->image_outputs = llround(requests * means->outputs);
	step->patches = llround(busiest * means->patches);
	step->patch_pairs = busiest * means->pairs;
}

static void add_decodes(struct step *step, const struct replica_model *replica,
			double rows)
{
	step->decode_rows = llround(rows);
	step->decode_keys =
		llround((double)step->decode_rows *
			(replica->prompt_tokens + replica->output_tokens / 2));
	step->sampled_rows += step->decode_rows;
}

static double decode_ms(const struct pricing *pricing, double rows)
{
	struct step step = { 0 };

	add_decodes(&step, pricing->replica, fmax(1, rows));
	return cost_even_step_ms(&pricing->spec->cost, &step,
				 pricing->spec->ranks);
}

/* The passes that this many prompts take, when they come together. */
static double passes_for(const struct pricing *pricing, double requests)
{
	const struct scheduler_spec *scheduler = &pricing->spec->scheduler;
	double budget = (double)scheduler->max_batched_tokens;

	return ceil(scheduler->chunked_prefill
			    ? requests * pricing->fresh / budget
			    : requests /
				      fmax(1, floor(budget / pricing->fresh)));
}

/* One of those passes. */
static double prefill_ms(const struct pricing *pricing, double requests,
			 double riders)
{
	const struct vision_spec *vision = pricing->spec->vision;
	double each = requests / passes_for(pricing, requests);
	struct step step = { .prompt_tokens =
				     llround(fmax(1, each * pricing->fresh)),
			     .chunks = llround(fmax(1, each)) };

	step.prompt_pairs = (double)step.prompt_tokens *
			    (pricing->cached + (pricing->fresh + 1) / 2);
	step.sampled_rows = step.chunks;
	add_images(&step, &pricing->images, each,
		   vision ? (double)vision->towers : 1);
	add_decodes(&step, pricing->replica, riders);
	return cost_even_step_ms(&pricing->spec->cost, &step,
				 pricing->spec->ranks);
}

/* For a batch to be served, if its prompts come in groups of this size. */
static double cycle_ms(const struct pricing *pricing, double size, double group,
		       double *prompts_ms)
{
	const struct replica_model *replica = pricing->replica;
	double passes = size / group * passes_for(pricing, group);
	double cohorts = fmin(replica->stages, fmin(passes, size));
	double steps = fmax(0, replica->output_tokens - 1);
	/*
	 * Where passes mix, those with prompts are also steps of the others'
	 * replies.
	 */
	double ridden =
		replica->mixes ? fmin(steps, (passes - passes_for(pricing, 1)) /
						     cohorts)
			       : 0;

	*prompts_ms = passes *
		      prefill_ms(pricing, group, size * ridden / passes) /
		      fmin(replica->stages, passes);
	return *prompts_ms +
	       (steps - ridden) * decode_ms(pricing, size / cohorts);
}

static struct batch_times times_at(const struct pricing *pricing, double size,
				   bool prefills)
{
	double decode = decode_ms(pricing, size / pricing->replica->stages);
	double replies = fmax(0, pricing->replica->output_tokens - 1) * decode;
	double prompts = 0;
	double trickle =
		prefills ? cycle_ms(pricing, size, 1, &prompts) : replies;
	double wave =
		prefills ? cycle_ms(pricing, size, size, &prompts) : replies;

	return (struct batch_times){ (float)size, (float)decode, (float)wave,
				     (float)trickle, (float)prompts };
}

static void price_batches(struct replica_model *replica,
			  const struct pricing *pricing, bool prefills)
{
	double most = fmax(
		1, floor(fmin(replica->max_sequences, replica->kv_requests)));
	double growth = 1.25;
	double reach = 4e4; /* of the batches, at that growth */

	while (reach < most) {
		reach *= reach;
		growth *= growth;
	}
	replica->batches[0] = times_at(pricing, 1, prefills);
	replica->batches[replica->batch_count++].size = 0;
	for (double size = 1;
	     size < most && replica->batch_count + 1 < BATCHES_MAX;
	     size = ceil(size * growth))
		replica->batches[replica->batch_count++] =
			times_at(pricing, size, prefills);
	replica->batches[replica->batch_count++] =
		times_at(pricing, most, prefills);
}

static void price_prompts(struct replica_model *replica,
			  const struct pricing *pricing)
{
	const struct tokenization *tokenizer = pricing->spec->tokenization;
	const struct intake *intake = pricing->spec->intake;
	double fitting =
		floor((double)pricing->spec->scheduler.max_batched_tokens /
		      pricing->fresh);
	double slowest_ms = pricing->images.slowest_stage_ms;

	replica->batch = fmax(1, fmin(fmin(fitting, replica->max_sequences),
				      floor((double)pricing->spec->kv.tokens /
					    replica->prompt_tokens)));
	replica->batch_ms = passes_for(pricing, replica->batch) *
			    prefill_ms(pricing, replica->batch, 0);
	replica->lone_ms = passes_for(pricing, 1) * prefill_ms(pricing, 1, 0);
	replica->frontend_ms = pricing->images.frontend_ms;
	if (tokenizer) {
		replica->frontend_ms = tokenizer->base_ms +
				       tokenizer->per_input_token_us *
					       replica->prompt_tokens / 1000;
		slowest_ms = replica->frontend_ms / (double)tokenizer->workers;
	}
	if (intake) {
		double ms = intake->token_ms * replica->prompt_tokens +
			    intake->patch_ms * pricing->images.patches;

		replica->frontend_ms += ms + intake->delay_ms;
		slowest_ms = fmax(slowest_ms, ms / (double)intake->workers);
	}
	replica->frontend_rps = 1000 / slowest_ms;
}

static void price_worker(struct replica_model *replica, const struct role *role,
			 const struct engine_spec *engine,
			 const struct demand_means *means)
{
	const struct worker_spec *spec = engine->workers[role->kind];
	const struct transfer_spec *transfer = engine->transfer;
	double cached =
		spec->kv.prefix_caching
			? fmin(means->cached_tokens, replica->prompt_tokens - 1)
			: 0;
	struct pricing pricing = { spec, replica, cached,
				   replica->prompt_tokens - cached,
				   image_means_of(role, spec, means) };
	double length = replica->prompt_tokens + replica->output_tokens;
	bool sglang = spec->backend == BACKEND_SGLANG;

	replica->ranks = (double)spec->ranks;
	replica->stages = (double)spec->pipeline;
	replica->max_sequences =
		(double)spec->scheduler.max_sequences *
		(spec->backend == BACKEND_TRTLLM ? replica->stages : 1);
	replica->kv_requests =
		(double)spec->kv.tokens /
		(length - (means->turns > 1 ? 0 : cached) +
		 (double)kv_private_tokens(&spec->kv, llround(length)));
	replica->mixes = !sglang || spec->scheduler.mixed_chunk;
	replica->looks_ahead = spec->host_loop;
	replica->holds_rows = sglang;
	if (transfer && transfer->gb_per_second != UNSET)
		replica->transfer_ms =
			(replica->prompt_tokens *
				 (double)transfer->bytes_per_token +
			 (double)transfer->state_bytes) /
			(transfer->gb_per_second * 1e6);
	if (role->kind != ROLE_DECODE)
		price_prompts(replica, &pricing);
	if (role->kind != ROLE_PREFILL)
		price_batches(replica, &pricing, role->kind == ROLE_AGGREGATED);
}

static double encode_ms(const struct encoder_spec *spec,
			const struct image_means *means, double requests)
{
	struct step step = { 0 };

	add_images(&step, means, requests, 1);
	if (!step.patches)
		return 0;
	if (spec->mode == ENCODER_ANALYTICAL)
		return ms_from_ns(cost_encode_ns(&spec->cost, &step)) *
		       spec->latency_correction;
	return ms_from_ns(cost_encode_ns(&spec->cost, &step)) +
	       requests * means->images * spec->preprocess_ms;
}

static void price_encoder(struct replica_model *replica,
			  const struct encoder_spec *spec,
			  struct image_means means)
{
	bool native = spec->mode == ENCODER_NATIVE;

	replica->batch = (double)spec->batch_size;
	replica->batch_ms = encode_ms(spec, &means, replica->batch);
	replica->lone_ms =
		native ? encode_ms(spec, &means, 1) : replica->batch_ms;
	replica->usable = native ? UNSET : spec->rate_degradation;
	if (native)
		replica->transfer_ms = means.outputs *
				       (double)spec->vision.bytes_per_output /
				       (spec->gb_per_second * 1e6);
}

bool replica_model_build(struct replica_model *replica, const struct role *role,
			 const struct memory *memory,
			 const struct demand_means *means, struct error *error)
{
	struct engine_spec engine = { 0 };
	struct image_means images =
		image_means_of(role, &(struct worker_spec){ 0 }, means);

	if (!lower_role(&engine, role, memory, error))
		return false;
	*replica = (struct replica_model){
		.gpus = (double)role_gpus(role),
		.price = role_price(role),
		.prompt_tokens = fmax(1, means->text_tokens + images.tokens),
		.output_tokens = means->output_tokens,
		.kv_tokens =
			(double)memory->kv_tokens * (double)role->layout.ranks,
	};
	if (role->kind == ROLE_ENCODER)
		price_encoder(replica, engine.encoder, images);
	else
		price_worker(replica, role, &engine, means);
	return true;
}
