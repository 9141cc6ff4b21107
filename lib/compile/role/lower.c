#include "compile/role/lower.h"

#include "backend/memory.h"
#include "compile/offload/lower_offload.h"
#include "compile/role/layout.h"
#include "compile/role/lower_frontend.h"
#include "compile/role/lower_host.h"

enum {
	ENCODER_DECODE_THREADS = 4 /* SGLANG_ENCODER_MM_LOAD_WORKERS */
};

/* SGLang reserves less for future output under attention data parallelism. */
static const double data_parallel_conservativeness = 0.3;

struct cost_model lower_timing(const struct role *role, int64_t kv_tokens)
{
	/*
	 * These are AISimulate's coefficients, so that its files mean the same
	 * here.
	 */
	static const double prefill[] = { 16.50142, 1.518344e-2, 4.209989e-7 };
	static const double decode[] = { 5.74, 54.01, -25.74 };
	const struct timing_config *timing = &role->worker->timing;

	if (timing->type == TIMING_DEFAULT) {
		struct cost_model cost = *role->curves;

		cost.overhead = lower_overhead(role);
		return cost;
	}
	if (timing->type == TIMING_FIXED)
		return (struct cost_model){
			.kind = COST_FIXED,
			.prefill_ms = timing->prefill_ms,
			.decode_ms = timing->decode_ms,
			.image_ms = fmax(0, timing->vision_ms),
		};
	return (struct cost_model){
		.kind = COST_POLYNOMIAL,
		.prefill = { (double *)prefill, COUNT_OF(prefill) },
		.decode = { (double *)decode, COUNT_OF(decode) },
		.decode_floor_ms = 1,
		.kv_tokens = kv_tokens,
		.image_ms = fmax(0, timing->vision_ms),
	};
}

static struct vision_spec lower_vision(const struct role *role)
{
	struct vision_spec vision = {
		.geometry = role->geometry,
		.cache_bytes = role_embedding_bytes(role),
		.budget_outputs = role_encoder_budget(role),
		.bytes_per_output = role->forward.bytes_per_image_output,
		.towers = role->layout.tensor / role->layout.tower_tensor,
		.max_images = role->config->engine.max_images,
		.max_clips = role->config->engine.max_clips,
	};

	/* The engine allows for a clip, which any trace may bring. */
	if (vision.budget_outputs && vision.max_clips != 0) {
		vision.budget_outputs =
			max64(vision.budget_outputs, role_clip_outputs(role));
		vision.cache_bytes =
			vision.budget_outputs * vision.bytes_per_output;
	}
	return vision;
}

static struct scheduler_spec lower_scheduler(const struct role *role,
					     const struct memory *memory)
{
	const struct scheduler_config *scheduler = &role->worker->scheduler;
	bool data_parallel = role->layout.ranks > 1;

	return (struct scheduler_spec){
		.max_batched_tokens = scheduler->max_batched_tokens,
		.max_sequences = memory->max_running_requests,
		.chunked_prefill = role->config->engine.enable_chunked_prefill,
		.policy = scheduler->policy,
		.max_prefill_tokens = role_prefill_tokens(role),
		.mixed_chunk = scheduler->mixed_chunk,
		.skip_finishing_rows = scheduler->skip_finishing_rows,
		.conservativeness =
			data_parallel ? data_parallel_conservativeness : 1,
		.prefill_decode_interval = scheduler->prefill_decode_interval,
		.receive_interval = scheduler->receive_interval,
		.prefill_schedule_interval =
			role_spaces_prefills(role)
				? scheduler->prefill_schedule_interval
				: 1,
		.passes_stalled_images = role->defaults.passes_stalled_images,
		.recounts_rows = role->defaults.recounts_rows,
		.suspends = role->defaults.maximizes_utilization,
		.pipeline_min_tokens = role->defaults.pipeline_min_tokens,
		.batch_wait_passes = scheduler->batch_wait_passes,
		.batch_wait_ratio = scheduler->batch_wait_ratio,
	};
}

/* Returns the longest context that the cache can be relied on to hold. */
static int64_t safe_context(const struct role *role,
			    const struct memory *memory)
{
	int64_t longest = memory_longest_context(memory, role);
	/* Unless its size is given, the cache may be a tenth smaller. */
	int64_t safe = round_down(longest / 10 * 9, 256);

	if (role->worker->kv_cache.capacity.type != CAPACITY_FIXED && safe)
		return safe;
	if (role->backend->memory->keeps_null_block)
		return longest - memory->plan.block_size;
	return longest;
}

/* Returns a context cut to a bound. UNSET is no limit, and 0 no bound. */
static int64_t at_most(int64_t context, int64_t bound)
{
	if (bound > 0 && (context == UNSET || bound < context))
		return bound;
	return context;
}

int64_t lower_context(const struct role *role, const struct memory *memory)
{
	const struct engine_config *engine = &role->config->engine;
	int64_t context = role_context_asked(role);

	if (context != UNSET)
		return context;
	if (engine->allow_long_context)
		context = model_context(&role->model, CONTEXT_LONGEST);
	else
		context = model_context(&role->model,
					role->layout.loading.context);
	if (!role->backend->memory->context_must_fit || !engine->fit_context)
		return context;
	if (!engine->enable_chunked_prefill)
		context = at_most(context,
				  role->worker->scheduler.max_batched_tokens);
	return at_most(context, safe_context(role, memory));
}

static struct speculation_spec *lower_speculation(const struct role *role)
{
	const struct draft_plan *draft = role->draft;
	struct speculation_spec spec = draft_lower(draft, role->arena);

	spec.spare_slots = role->defaults.drafts.spare_slots;
	spec.budget_tokens = role->defaults.drafts.budget_tokens;
	spec.verify_ms = lower_verify_ms(role);
	if (spec.drafter)
		spec.drafter->overhead = lower_drafter_overhead(role);
	return arena_copy(role->arena, &spec, sizeof(spec));
}

/* The CPU's times to move one image token's embedding out of a pool. */
struct embedding_times {
	double unload_ms;  /* holds the encoder server, after its tower */
	double send_ms;	   /* holds that server's sending thread, for a copy */
	double receive_ms; /* holds the scheduler of the worker that gets it */
};

static bool crosses_hosts(const struct role *role)
{
	const struct encoder_config *pool =
		role->config->engine.workers.encoder;

	return pool && pool->mode == ENCODER_NATIVE && !pool->transfer.direct;
}

static struct embedding_times lower_embedding_times(const struct role *role)
{
	if (!crosses_hosts(role) || role->kind == ROLE_DECODE ||
	    !role_uses_fits(role))
		return (struct embedding_times){ 0 };

	const double *values = role->calibrated.values;
	double megabytes = (double)role->pooled_embedding_bytes / 1e6;
	double copy_ms = megabytes * values[CONSTANT_EMBEDDING_COPY_MS];
	struct embedding_times times = {
		.unload_ms = copy_ms,
		.receive_ms = megabytes * values[CONSTANT_EMBEDDING_RECEIVE_MS],
	};

	if (role->backend->frontend.passes_embeddings_in_files)
		times.unload_ms += copy_ms;
	else
		times.send_ms = copy_ms;
	return times;
}

static struct worker_spec lower_worker(const struct role *role,
				       const struct memory *memory)
{
	const struct engine_config *engine = &role->config->engine;
	const struct worker_config *worker = role->worker;
	struct tier_facts tiers = memory_tier_facts(memory, role);
	struct worker_spec spec = {
		.backend = engine->backend,
		.replicas = worker->parallelism.replicas,
		.gpus = role_gpus(role),
		.ranks = role->layout.ranks,
		.pipeline = role->layout.stages,
		.host_loop = role_overlaps(role),
		.stream_interval = role->worker->stream_interval,
		.context_length = lower_context(role, memory),
		.scheduler = lower_scheduler(role, memory),
		.kv = memory_kv_spec(memory),
		.offload = lower_offload(&memory->tiers, &worker->kv_cache,
					 &tiers, role->arena),
		.tokenization =
			role->kind == ROLE_DECODE ? NULL : engine->tokenization,
		.preprocessing = lower_preprocessing(role),
		.intake = lower_intake(role),
		.cpu_cores = worker->cpu_cores,
		.embedding_ms = lower_embedding_times(role).receive_ms,
		.cost = lower_timing(role, memory->kv_tokens),
		.resource_times = role->resource_times,
		.power = role->power,
	};

	if (role->backend->memory->keeps_null_block)
		spec.kv.tokens -= spec.kv.block_size;
	if (role->draft)
		spec.speculation = lower_speculation(role);
	if (worker->frontend) {
		spec.frontend = lower_stages(role);
		spec.image_costs = lower_image_costs(role);
	}
	if (role->model.tower) {
		spec.vision = arena_alloc(role->arena, sizeof(*spec.vision));
		*spec.vision = lower_vision(role);
	}
	return spec;
}

struct transfer_spec lower_transfer(const struct role *role,
				    const struct memory *memory)
{
	const struct transfer_config *given = role->config->engine.kv_transfer;
	const struct forward *forward = &role->forward;
	struct transfer_spec spec = {
		.gb_per_second = role->link_gb_per_second,
		.bytes_per_token = given->bytes_per_token,
		.window = forward->window,
		.extent = given->timing_mode,
		.first_token = given->first_token,
	};

	/* A size that the user gave stands for windows and state too. */
	if (given->bytes_per_token != UNSET)
		return spec;
	spec.bytes_per_token = forward->kv_bytes_per_token;
	spec.state_bytes = memory_state_bytes(role);
	/* An engine that keeps every token of its window layers sends them. */
	if (memory->plan.window_tokens)
		spec.window_bytes_per_token = forward->window_bytes_per_token;
	else
		spec.bytes_per_token += forward->window_bytes_per_token;

	int64_t senders = layout_kv_senders(role);

	spec.bytes_per_token = divide_up(spec.bytes_per_token, senders);
	spec.window_bytes_per_token =
		divide_up(spec.window_bytes_per_token, senders);
	return spec;
}

struct transfer_spec lower_joint_transfer(const struct transfer_spec *prefill,
					  const struct transfer_spec *decode)
{
	struct transfer_spec joint = *prefill;

	if (decode->bytes_per_token > prefill->bytes_per_token) {
		joint.bytes_per_token = decode->bytes_per_token;
		joint.window_bytes_per_token = decode->window_bytes_per_token;
		joint.state_bytes = decode->state_bytes;
	}
	return joint;
}

/* Returns the first stage's time for one image. */
static double preprocess_ms(const struct host_row *row)
{
	return row->stages.items->service_ms /
	       (double)(row->measured_for ? row->measured_for->count : 1);
}

/* Returns NULL if a table or a single constant prices the images instead. */
static struct preparation *lower_preparation(const struct role *role)
{
	if (!role_preprocesses_images(role))
		return NULL;

	const struct frontend_traits *traits = &role->backend->frontend;
	struct image_prices prices = lower_image_prices(role, PROCESSOR_CPU);
	int64_t cores = role->worker->cpu_cores;
	struct preparation steps = {
		.receive = prices.receive,
		.decode = prices.decode,
		.decode_threads = at_most(ENCODER_DECODE_THREADS, cores),
		.process = prices.process,
		.ahead = traits->encoder_prepares_ahead,
	};

	if (steps.ahead) {
		steps.process = image_price_sum(steps.process, prices.send);
		steps.decode_threads = traits->decode_threads;
		/* The processor runs beside the decoders, and needs a core. */
		if (cores == 1) {
			steps.process =
				image_price_sum(steps.process, steps.decode);
			steps.decode = (struct image_price){ 0 };
		} else if (cores != UNSET) {
			steps.decode_threads =
				min64(steps.decode_threads, cores - 1);
		}
	}
	return arena_copy(role->arena, &steps, sizeof(steps));
}

struct encoder_spec lower_encoder(const struct role *role)
{
	const struct workers_config *workers = &role->config->engine.workers;
	const struct encoder_config *encoder = workers->encoder;
	struct embedding_times times = lower_embedding_times(role);
	struct encoder_spec spec = {
		.mode = encoder->mode,
		.replicas = encoder->replicas,
		.gpus = role_gpus(role),
		.batch_size = encoder->batch_size,
		.vision = lower_vision(role),
		.cost = lower_timing(role, 0),
		.power = role->power,
		.gb_per_second = role->link_gb_per_second,
		.copies = workers->roles[config_front(role->config)]
				  ->parallelism.tensor,
		.preparation = lower_preparation(role),
		.unload_ms = times.unload_ms,
		.send_ms = times.send_ms,
		.sends_in_turn = role->worker->timing.type == TIMING_DEFAULT,
		.latency_correction = encoder->latency_correction,
		.rate_degradation = encoder->rate_degradation,
	};

	if (encoder->frontend) {
		spec.preprocess_ms = preprocess_ms(lower_nearest_row(role));
		spec.image_costs = lower_image_costs(role);
	}
	return spec;
}

/* Where decodes spend the token budget, one with all its drafts must fit. */
static bool check_draft_budget(const struct worker_spec *worker,
			       struct error *error)
{
	int64_t tokens = worker->speculation->verify_tokens;

	if (worker->scheduler.chunked_prefill &&
	    !worker_scheduling(worker)->chunks_end_anywhere)
		tokens = max64(tokens, worker->kv.block_size);
	tokens += worker->speculation->budget_tokens;
	if (!worker_scheduling(worker)->mixes_prefill_and_decode ||
	    tokens <= worker->scheduler.max_batched_tokens)
		return true;
	error_key(error, "scheduler.max_batched_tokens",
		  "is less than the %lld tokens of a request with its drafts",
		  (long long)tokens);
	return error_hint(error, "raise it, or lower "
				 "engine.speculation.num_speculative_tokens");
}

bool lower_role(struct engine_spec *engine, const struct role *role,
		const struct memory *memory, struct error *error)
{
	if (role->kind == ROLE_ENCODER) {
		engine->encoder =
			arena_alloc(role->arena, sizeof(*engine->encoder));
		*engine->encoder = lower_encoder(role);
		return true;
	}
	if (role->kind == ROLE_PREFILL) {
		engine->transfer =
			arena_alloc(role->arena, sizeof(*engine->transfer));
		*engine->transfer = lower_transfer(role, memory);
	} else if (engine->transfer) {
		struct transfer_spec own = lower_transfer(role, memory);

		*engine->transfer =
			lower_joint_transfer(engine->transfer, &own);
	}

	struct worker_spec worker = lower_worker(role, memory);

	engine->workers[role->kind] =
		arena_copy(role->arena, &worker, sizeof(worker));
	if (worker.speculation && !check_draft_budget(&worker, error))
		return config_blame(role->kind, error);
	if (worker.kv.tokens)
		return true;
	error_key(error, "kv_cache.capacity",
		  "is one block, which %s keeps as its null block",
		  role->backend->title);
	error_hint(error, "give the cache more memory, or lower block_size");
	return config_blame(role->kind, error);
}
