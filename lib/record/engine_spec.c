#include "record/engine_spec.h"

const char *const queue_policy_names[] = {
	"fcfs", "lpm", "lof", "guaranteed_no_evict", "max_utilization", NULL
};
const char *const first_token_names[] = { "decode", "prefill", NULL };
const char *const transfer_extent_names[] = { "destination_missing",
					      "full_prompt", NULL };
const char *const encoder_mode_names[] = { "analytical", "native", NULL };

static const struct field stage_fields[] = {
	{ FIELD(INT, stage, workers), .min = 1, .default_text = "1",
	  .help = "Requests served at once; the others wait in order." },
	{ FIELD(REAL, stage, service_ms), .required = true, .max = 1e9,
	  .help = "The time for one request." },
	{ FIELD(LIST, stage, concurrency_scale),
	  .item = &(const struct field){ .type = FIELD_REAL,
					 .min = 1e-6,
					 .max = 1e3 },
	  .size = sizeof(double),
	  .help = "One factor for each worker: while n requests are being "
		  "served, each takes service_ms times the nth." },
	{ .key = NULL },
};

static bool check_stage(void *section, const json_t *given, struct error *error)
{
	const struct stage *stage = section;
	size_t count = stage->concurrency_scale.count;

	(void)given;
	return !count || count == (size_t)stage->workers ||
	       error_key(error, "concurrency_scale",
			 "expected %zu values, one for each worker, got %zu",
			 (size_t)stage->workers, count);
}

const struct field stage_field = { .type = FIELD_SECTION,
				   .fields = stage_fields,
				   .check = check_stage };

const struct field tokenization_fields[] = {
	{ FIELD(INT, tokenization, workers), .min = 1, .default_text = "1",
	  .help = "Prompts tokenized at once; the others wait in order." },
	{ FIELD(REAL, tokenization, base_ms), .max = 1e9, .default_text = "0",
	  .help = "The time for any request." },
	{ FIELD(REAL, tokenization, per_input_token_us), .max = 1e6,
	  .default_text = "0", .help = "And for each token of its prompt." },
	{ .key = NULL },
};

const struct field router_fields[] = {
	{ FIELD(CHOICE, router_spec, policy),
	  .choices = (const char *const[]){ "round_robin", "least_loaded",
					    "cache_aware", "kv_router", NULL },
	  .default_text = "round_robin",
	  .help = "In turn, by unfinished requests, as SGLang's router does, "
		  "or as Dynamo's does." },
	{ FIELD(CHOICE, router_spec, rank_policy),
	  .choices = (const char *const[]){ "round_robin", "least_loaded",
					    "random_prefill", NULL },
	  .help = "Under `round_robin`: how a server shares requests among its "
		  "data-parallel ranks. Unset is the engine's own way: by "
		  "unfinished requests on vLLM and TensorRT-LLM, and in turn "
		  "on SGLang, but for its prefill workers, which draw a "
		  "rank." },
	{ FIELD(REAL, router_spec, overlap_score_credit), .max = 1e6,
	  .default_text = "1",
	  .help = "For `kv_router`: the share of a cached block's prefill that "
		  "it saves." },
	{ FIELD(REAL, router_spec, prefill_load_scale), .max = 1e6,
	  .default_text = "1",
	  .help = "For `kv_router`: the weight of a block to prefill against "
		  "one in use." },
	{ FIELD(REAL, router_spec, temperature), .max = 1e6,
	  .default_text = "0",
	  .help = "For `kv_router`: above 0, the choice is random, and favours "
		  "low costs." },
	{ FIELD(INT, router_spec, retries), .max = RETRIES_MAX,
	  .help = "How often a request that a lost worker fails is sent to "
		  "another, with its reply so far. Unset is 0." },
	{ FIELD(OPTIONAL, router_spec, health_check),
	  .fields = health_check_fields, .size = sizeof(struct health_check),
	  .help = "How a lost worker is noticed. Unset, as Kubernetes's probe "
		  "does." },
	{ "prefill_load_model", FIELD_REFUSED, .default_text = "{type: none}",
	  .help = "`aic` is not modelled: a prompt counts as pending, in full, "
		  "until its first token" },
	{ .key = NULL },
};

/*
 * Returns the key of a KV router setting that is not at its default, or NULL.
 */
static const char *changed_kv_setting(const struct router_spec *router)
{
	if (router->overlap_score_credit != 1)
		return "overlap_score_credit";
	if (router->prefill_load_scale != 1)
		return "prefill_load_scale";
	if (router->temperature != 0)
		return "temperature";
	return NULL;
}

bool router_check(void *section, const json_t *given, struct error *error)
{
	const struct router_spec *router = section;
	const char *key = changed_kv_setting(router);

	(void)given;
	if (!key || router->policy == ROUTER_KV)
		return true;
	error_key(error, key, "applies only when policy is kv_router");
	return error_hint(error, "remove it, or change 'policy'");
}

#define POSITIVE .required = true, .min = 1

static const struct field scheduler_fields[] = {
	{ FIELD(INT, scheduler_spec, max_batched_tokens), POSITIVE },
	{ FIELD(INT, scheduler_spec, max_prefill_tokens), POSITIVE },
	{ FIELD(INT, scheduler_spec, max_sequences), POSITIVE },
	{ FIELD(BOOL, scheduler_spec, chunked_prefill), .required = true },
	{ FIELD(BOOL, scheduler_spec, mixed_chunk) },
	{ FIELD(BOOL, scheduler_spec, skip_finishing_rows) },
	{ FIELD(BOOL, scheduler_spec, recounts_rows) },
	{ FIELD(BOOL, scheduler_spec, suspends) },
	{ FIELD(CHOICE, scheduler_spec, policy), .required = true,
	  .choices = queue_policy_names },
	{ FIELD(REAL, scheduler_spec, conservativeness), .default_text = "1" },
	{ FIELD(INT, scheduler_spec, prefill_decode_interval),
	  .default_text = "0" },
	{ FIELD(INT, scheduler_spec, receive_interval), .min = 1,
	  .max = RECEIVE_INTERVAL_MAX, .default_text = "1" },
	{ FIELD(INT, scheduler_spec, batch_wait_passes), .default_text = "0" },
	{ FIELD(REAL, scheduler_spec, batch_wait_ratio), .max = 1,
	  .default_text = "0" },
	{ FIELD(INT, scheduler_spec, prefill_schedule_interval), .min = 1,
	  .default_text = "1" },
	{ FIELD(BOOL, scheduler_spec, passes_stalled_images) },
	{ FIELD(INT, scheduler_spec, pipeline_min_tokens),
	  .default_text = "0" },
	{ .key = NULL },
};

static const struct field kv_fields[] = {
	{ FIELD(INT, kv_spec, tokens), POSITIVE, .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, block_size), POSITIVE, .max = BLOCK_SIZE_MAX },
	{ FIELD(BOOL, kv_spec, prefix_caching), .required = true },
	{ FIELD(INT, kv_spec, window), .default_text = "0" },
	{ FIELD(REAL, kv_spec, window_share), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ FIELD(BOOL, kv_spec, windows_grow) },
	{ FIELD(INT, kv_spec, state_tokens), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, window_pool_tokens), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, state_slots), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, request_states), .default_text = "0",
	  .max = 1024 },
	{ FIELD(CHOICE, kv_spec, checkpoints), .default_text = "free",
	  .choices =
		  (const char *const[]){ "free", "everywhere", "pass_ends",
					 "chunk_ends", "each_chunk",
					 "cut_at_junction", "inside_pass",
					 "boundaries", "prompt_end", NULL } },
	{ FIELD(INT, kv_spec, checkpoint_tokens), .default_text = "0" },
	{ FIELD(INT, kv_spec, reply_checkpoint_tokens), .default_text = "0" },
	{ .key = NULL },
};

static bool check_kv(void *section, const json_t *given, struct error *error)
{
	const struct kv_spec *kv = section;

	(void)given;
	if (kv->tokens % kv->block_size)
		return error_key(error, "tokens",
				 "must be a multiple of block_size");
	if (kv->window_pool_tokens && (!kv->window || kv->window_share > 0))
		return error_key(error, "window_pool_tokens",
				 "needs a window, and no window_share");
	if (kv->state_slots && kv->state_tokens)
		return error_key(error, "state_slots",
				 "does not go with state_tokens");
	if (kv->state_slots && kv->state_slots < kv->request_states)
		return error_key(error, "state_slots",
				 "must be at least request_states");
	return true;
}

static const struct field vision_fields[] = {
	{ FIELD(SECTION, vision_spec, geometry), .required = true,
	  .fields = geometry_fields, .check = image_geometry_check },
	{ FIELD(INT, vision_spec, cache_bytes), .required = true, .max = 1e15 },
	{ FIELD(INT, vision_spec, budget_outputs), .default_text = "0",
	  .max = 1e15 },
	{ FIELD(INT, vision_spec, bytes_per_output), POSITIVE, .max = 1 << 24 },
	{ FIELD(INT, vision_spec, towers), POSITIVE, .max = 1024 },
	{ FIELD(INT, vision_spec, max_images) },
	{ FIELD(INT, vision_spec, max_clips) },
	{ .key = NULL },
};

static const struct field intake_fields[] = {
	{ FIELD(INT, intake, workers), POSITIVE },
	{ FIELD(REAL, intake, token_ms), .required = true },
	{ FIELD(REAL, intake, patch_ms), .required = true },
	{ FIELD(REAL, intake, delay_ms), .required = true },
	{ FIELD(INT, intake, api_servers), .min = 1, .max = API_SERVERS_MAX,
	  .default_text = "1" },
	{ FIELD(REAL, intake, accept_ms), .default_text = "0" },
	{ FIELD(REAL, intake, stream_ms), .default_text = "0" },
	{ FIELD(BOOL, intake, holds_bursts) },
	{ .key = NULL },
};

#define IMAGE_COSTS(owner)                    \
	FIELD(OPTIONAL, owner, image_costs),  \
		.fields = image_costs_fields, \
		.size = sizeof(struct image_costs), .check = image_costs_check

#define POWER(owner)                                                      \
	FIELD(OPTIONAL, owner, power), .fields = power_spec_fields,       \
				       .size = sizeof(struct power_spec), \
				       .check = power_spec_check

static const struct field worker_fields[] = {
	{ FIELD(CHOICE, worker_spec, backend), .required = true,
	  .choices = backend_names },
	{ FIELD(INT, worker_spec, replicas), POSITIVE, .max = REPLICAS_MAX },
	{ FIELD(INT, worker_spec, gpus), POSITIVE },
	{ FIELD(INT, worker_spec, ranks), .min = 1, .max = RANKS_MAX,
	  .default_text = "1" },
	{ FIELD(INT, worker_spec, pipeline), .min = 1, .max = STAGES_MAX,
	  .default_text = "1" },
	{ FIELD(BOOL, worker_spec, host_loop) },
	{ FIELD(INT, worker_spec, stream_interval), .min = 1,
	  .max = INT32_MAX },
	{ FIELD(REAL, worker_spec, embedding_ms), .default_text = "0",
	  .max = 1e6 },
	{ FIELD(INT, worker_spec, context_length), .min = 1 },
	{ FIELD(SECTION, worker_spec, scheduler), .required = true,
	  .fields = scheduler_fields },
	{ FIELD(SECTION, worker_spec, kv), .required = true,
	  .fields = kv_fields, .check = check_kv },
	{ FIELD(OPTIONAL, worker_spec, offload), .fields = offload_spec_fields,
	  .size = sizeof(struct offload_spec) },
	{ FIELD(OPTIONAL, worker_spec, tokenization),
	  .fields = tokenization_fields, .size = sizeof(struct tokenization) },
	{ FIELD(OPTIONAL, worker_spec, preprocessing),
	  .fields = preprocessing_fields,
	  .size = sizeof(struct preprocessing) },
	{ FIELD(INT, worker_spec, cpu_cores), .min = 1 },
	{ FIELD(OPTIONAL, worker_spec, intake), .fields = intake_fields,
	  .size = sizeof(struct intake) },
	{ FIELD(LIST, worker_spec, frontend), .item = &stage_field,
	  .size = sizeof(struct stage) },
	{ IMAGE_COSTS(worker_spec) },
	{ FIELD(OPTIONAL, worker_spec, vision), .fields = vision_fields,
	  .size = sizeof(struct vision_spec) },
	{ FIELD(SECTION, worker_spec, cost), .required = true,
	  .fields = cost_model_fields, .check = cost_model_check },
	{ FIELD(OPTIONAL, worker_spec, resource_times),
	  .fields = resource_times_fields,
	  .size = sizeof(struct resource_times) },
	{ POWER(worker_spec) },
	{ FIELD(OPTIONAL, worker_spec, speculation),
	  .fields = speculation_spec_fields,
	  .size = sizeof(struct speculation_spec),
	  .check = speculation_spec_check },
	{ .key = NULL },
};

static bool check_worker(void *section, const json_t *given,
			 struct error *error)
{
	const struct worker_spec *worker = section;
	const struct scheduler_spec *scheduler = &worker->scheduler;
	const struct speculation_spec *speculation = worker->speculation;
	int64_t budget = scheduler->max_batched_tokens;

	if (speculation)
		budget -= speculation->budget_tokens;
	(void)given;
	if (worker->image_costs &&
	    worker->image_costs->rows.items->ms.count != worker->frontend.count)
		return error_key(
			error, "image_costs.rows",
			"must have a time for each stage of the frontend");
	if (worker->host_loop && worker->pipeline > 1)
		return error_key(error, "host_loop",
				 "does not go with pipeline stages");
	if (worker->replicas * worker->ranks * worker->pipeline >
	    REPLICAS_MAX) {
		error_limit(error, "come to over %d in all, with their stages",
			    REPLICAS_MAX);
		error_under(error, "ranks");
		return error_hint(error, REPLICAS_CURE);
	}
	if (scheduler->chunked_prefill &&
	    !worker_scheduling(worker)->chunks_end_anywhere &&
	    budget < worker->kv.block_size)
		return error_key(error, "scheduler.max_batched_tokens",
				 "must hold at least one block");
	if (scheduler->mixed_chunk && !scheduler->chunked_prefill)
		return error_key(error, "scheduler.mixed_chunk",
				 "needs chunked_prefill");
	if (speculation && budget < speculation->verify_tokens)
		return error_key(error, "scheduler.max_batched_tokens",
				 "must hold one row with all its drafts");
	return !worker->offload ||
	       offload_spec_check(worker->offload, worker->kv.block_size,
				  worker->kv.prefix_caching, error);
}

static const struct field transfer_fields[] = {
	{ FIELD(REAL, transfer_spec, gb_per_second), BANDWIDTH_RANGE },
	{ FIELD(INT, transfer_spec, bytes_per_token), POSITIVE, .max = 1e15 },
	{ FIELD(INT, transfer_spec, window), .default_text = "0" },
	{ FIELD(INT, transfer_spec, window_bytes_per_token),
	  .default_text = "0", .max = 1e15 },
	{ FIELD(INT, transfer_spec, state_bytes), .default_text = "0",
	  .max = 1e15 },
	{ FIELD(CHOICE, transfer_spec, extent), .required = true,
	  .choices = transfer_extent_names },
	{ FIELD(CHOICE, transfer_spec, first_token), .required = true,
	  .choices = first_token_names },
	{ .key = NULL },
};

#define NATIVE .only = VARIANT(ENCODER_NATIVE), .required = true
#define ANALYTICAL .only = VARIANT(ENCODER_ANALYTICAL), .required = true

static const struct field preparation_fields[] = {
	{ FIELD(SECTION, preparation, receive), .fields = image_price_fields },
	{ FIELD(SECTION, preparation, decode), .fields = image_price_fields },
	{ FIELD(INT, preparation, decode_threads), POSITIVE },
	{ FIELD(SECTION, preparation, process), .fields = image_price_fields },
	{ FIELD(BOOL, preparation, ahead) },
	{ .key = NULL },
};

static const struct field encoder_fields[] = {
	{ FIELD(CHOICE, encoder_spec, mode), .required = true,
	  .choices = encoder_mode_names },
	{ FIELD(INT, encoder_spec, replicas), POSITIVE, .max = REPLICAS_MAX },
	{ FIELD(INT, encoder_spec, gpus), POSITIVE },
	{ FIELD(INT, encoder_spec, batch_size), POSITIVE },
	{ FIELD(REAL, encoder_spec, preprocess_ms), NATIVE, .max = 1e9 },
	{ FIELD(REAL, encoder_spec, gb_per_second), NATIVE, BANDWIDTH_RANGE },
	{ IMAGE_COSTS(encoder_spec), .only = VARIANT(ENCODER_NATIVE) },
	{ FIELD(INT, encoder_spec, copies), NATIVE, .min = 1 },
	{ FIELD(BOOL, encoder_spec, sends_in_turn),
	  .only = VARIANT(ENCODER_NATIVE) },
	{ FIELD(OPTIONAL, encoder_spec, preparation),
	  .fields = preparation_fields, .size = sizeof(struct preparation) },
	{ FIELD(REAL, encoder_spec, unload_ms), .only = VARIANT(ENCODER_NATIVE),
	  .default_text = "0", .max = 1e6 },
	{ FIELD(REAL, encoder_spec, send_ms), .only = VARIANT(ENCODER_NATIVE),
	  .default_text = "0", .max = 1e6 },
	{ FIELD(REAL, encoder_spec, latency_correction), ANALYTICAL,
	  .above_min = true },
	{ FIELD(REAL, encoder_spec, rate_degradation), ANALYTICAL,
	  .above_min = true, .max = 1 },
	{ FIELD(SECTION, encoder_spec, vision), .required = true,
	  .fields = vision_fields },
	{ FIELD(SECTION, encoder_spec, cost), .required = true,
	  .fields = cost_model_fields, .check = cost_model_check },
	{ POWER(encoder_spec) },
	{ .key = NULL },
};

#define WORKERS(name, role)                                                  \
	name, FIELD_OPTIONAL, offsetof(struct engine_spec, workers[role]),   \
		.fields = worker_fields, .size = sizeof(struct worker_spec), \
		.check = check_worker

static const struct field engine_fields[] = {
	{ FIELD(INT, engine_spec, version), .required = true, .min = 1,
	  .max = ENGINE_VERSION },
	{ FIELD(SECTION, engine_spec, router), .fields = router_fields,
	  .check = router_check },
	{ FIELD(OPTIONAL, engine_spec, transfer), .fields = transfer_fields,
	  .size = sizeof(struct transfer_spec) },
	{ FIELD(OPTIONAL, engine_spec, encoder), .fields = encoder_fields,
	  .size = sizeof(struct encoder_spec) },
	{ WORKERS("aggregated", ROLE_AGGREGATED) },
	{ WORKERS("prefill", ROLE_PREFILL) },
	{ WORKERS("decode", ROLE_DECODE) },
	{ FIELD(LIST, engine_spec, faults), .item = &fault_spec_field,
	  .size = sizeof(struct fault_spec), .max = FAULTS_MAX },
	{ FIELD(OPTIONAL, engine_spec, autoscaler),
	  .fields = autoscaler_spec_fields,
	  .size = sizeof(struct autoscaler_spec),
	  .check = autoscaler_spec_check },
	{ .key = NULL },
};

int64_t engine_most_replicas(const struct engine_spec *engine,
			     enum role_kind role)
{
	const struct scaling_spec *scaling = engine_scaling(engine, role);

	if (scaling)
		return scaling->max_replicas;
	if (role == ROLE_ENCODER)
		return engine->encoder ? engine->encoder->replicas : 0;
	return engine->workers[role] ? engine->workers[role]->replicas : 0;
}

static bool check_scaled_role(const struct worker_spec *worker,
			      const struct scaling_spec *scaling,
			      struct error *error)
{
	if (!worker)
		return error_key(error, "max_replicas",
				 "is for a role that the engine lacks");
	if (worker->replicas < scaling->min_replicas)
		return error_key(error, "min_replicas",
				 "is above the role's replicas");
	if (worker->replicas > scaling->max_replicas)
		return error_key(error, "max_replicas",
				 "is below the role's replicas");
	if (scaling->max_replicas * worker->ranks * worker->pipeline <=
	    REPLICAS_MAX)
		return true;
	error_limit(error, "comes to over %d ranks in all, with their stages",
		    REPLICAS_MAX);
	error_under(error, "max_replicas");
	return error_hint(error, REPLICAS_CURE);
}

static bool check_autoscaler(const struct engine_spec *engine,
			     struct error *error)
{
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		const struct scaling_spec *scaling =
			engine_scaling(engine, role);

		if (scaling &&
		    !check_scaled_role(engine->workers[role], scaling, error)) {
			error_under(error, role_names[role]);
			return error_under(error, "autoscaler");
		}
	}
	return true;
}

static bool check_faults(const struct engine_spec *engine, struct error *error)
{
	for (size_t i = 0; i < engine->faults.count; i++) {
		const struct fault_spec *fault = &engine->faults.items[i];
		enum role_kind role = (enum role_kind)fault->role;

		if (fault->replica >= engine_most_replicas(engine, role))
			return error_key(
				error, "faults", "there is no %s replica %lld",
				role_names[role], (long long)fault->replica);
		if (role == ROLE_ENCODER && engine->encoder &&
		    engine->encoder->mode != ENCODER_NATIVE)
			return error_key(
				error, "faults",
				"analytical encoder servers cannot be lost");
		if (i && fault->at_seconds < fault[-1].at_seconds)
			return error_key(error, "faults",
					 "must be in order of at_seconds");
	}
	return true;
}

static bool check_engine(void *section, const json_t *given,
			 struct error *error)
{
	const struct engine_spec *engine = section;

	(void)given;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++) {
		const struct worker_spec *worker = engine->workers[role];
		bool needed = engine->transfer ? role != ROLE_AGGREGATED
					       : role == ROLE_AGGREGATED;

		if (needed != (worker != NULL)) {
			error_key(error, role_names[role],
				  needed ? "missing" : "is out of place");
			return error_hint(error,
					  "an engine has either aggregated, or "
					  "prefill, decode and transfer");
		}
		if (worker && worker->backend != engine_front(engine)->backend)
			return error_key(
				error, role_names[role],
				"has another backend than the prefill workers");
		if (worker && worker->vision && engine->encoder)
			return error_key(
				error, role_names[role],
				"has a vision tower, and so has the encoder");
	}
	if (!check_autoscaler(engine, error) || !check_faults(engine, error))
		return false;
	if (!engine->transfer)
		return true;

	const struct worker_spec *prefill = engine->workers[ROLE_PREFILL];
	const struct worker_spec *decode = engine->workers[ROLE_DECODE];

	return offload_specs_agree(prefill->offload, prefill->kv.block_size,
				   decode->offload, decode->kv.block_size,
				   error);
}

const struct field engine_field = {
	.key = "engine",
	.type = FIELD_SECTION,
	.required = true,
	.fields = engine_fields,
	.check = check_engine,
};
