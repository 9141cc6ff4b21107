#include "record/engine.h"

const char *const backend_names[] = { "vllm", "sglang", "trtllm", NULL };
const char *const queue_policy_names[] = { "fcfs", "lpm", "lof", NULL };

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

#define POSITIVE .required = true, .min = 1

static const struct field scheduler_fields[] = {
	{ FIELD(INT, scheduler_spec, max_batched_tokens), POSITIVE },
	{ FIELD(INT, scheduler_spec, max_prefill_tokens), POSITIVE },
	{ FIELD(INT, scheduler_spec, max_sequences), POSITIVE },
	{ FIELD(BOOL, scheduler_spec, chunked_prefill), .required = true },
	{ FIELD(BOOL, scheduler_spec, mixed_chunk) },
	{ FIELD(BOOL, scheduler_spec, skip_finishing_rows) },
	{ FIELD(CHOICE, scheduler_spec, policy), .required = true,
	  .choices = queue_policy_names },
	{ FIELD(REAL, scheduler_spec, conservativeness), .default_text = "1" },
	{ .key = NULL },
};

static const struct field kv_fields[] = {
	{ FIELD(INT, kv_spec, tokens), POSITIVE, .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, block_size), POSITIVE, .max = BLOCK_SIZE_MAX },
	{ FIELD(BOOL, kv_spec, prefix_caching), .required = true },
	{ FIELD(INT, kv_spec, window), .default_text = "0" },
	{ FIELD(REAL, kv_spec, window_share), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ FIELD(INT, kv_spec, state_tokens), .default_text = "0",
	  .max = KV_TOKENS_MAX },
	{ .key = NULL },
};

static const struct field vision_fields[] = {
	{ FIELD(SECTION, vision_spec, geometry), .required = true,
	  .fields = geometry_fields, .check = geometry_check },
	{ FIELD(INT, vision_spec, cache_bytes), .required = true, .max = 1e15 },
	{ FIELD(INT, vision_spec, bytes_per_output), POSITIVE, .max = 1 << 24 },
	{ FIELD(INT, vision_spec, towers), POSITIVE, .max = 1024 },
	{ .key = NULL },
};

static const struct field worker_fields[] = {
	{ FIELD(CHOICE, worker_spec, backend), .required = true,
	  .choices = backend_names },
	{ FIELD(INT, worker_spec, replicas), POSITIVE, .max = REPLICAS_MAX },
	{ FIELD(INT, worker_spec, gpus), POSITIVE },
	{ FIELD(INT, worker_spec, ranks), .min = 1, .max = RANKS_MAX,
	  .default_text = "1" },
	{ FIELD(BOOL, worker_spec, host_loop) },
	{ FIELD(INT, worker_spec, context_length), .min = 1 },
	{ FIELD(SECTION, worker_spec, scheduler), .required = true,
	  .fields = scheduler_fields },
	{ FIELD(SECTION, worker_spec, kv), .required = true,
	  .fields = kv_fields },
	{ FIELD(LIST, worker_spec, frontend), .item = &stage_field,
	  .size = sizeof(struct stage) },
	{ FIELD(OPTIONAL, worker_spec, vision), .fields = vision_fields,
	  .size = sizeof(struct vision_spec) },
	{ FIELD(SECTION, worker_spec, cost), .required = true,
	  .fields = cost_model_fields, .check = cost_model_check },
	{ .key = NULL },
};

static bool check_worker(void *section, const json_t *given,
			 struct error *error)
{
	const struct worker_spec *worker = section;
	const struct scheduler_spec *scheduler = &worker->scheduler;

	(void)given;
	if (worker->backend != BACKEND_SGLANG)
		return error_key(error, "backend", "only sglang is modelled");
	if (worker->replicas * worker->ranks > REPLICAS_MAX)
		return error_key(error, "ranks", "come to over %d in all",
				 REPLICAS_MAX);
	if (worker->kv.tokens % worker->kv.block_size)
		return error_key(error, "kv.tokens",
				 "must be a multiple of block_size");
	if (scheduler->chunked_prefill &&
	    scheduler->max_batched_tokens < worker->kv.block_size)
		return error_key(error, "scheduler.max_batched_tokens",
				 "must hold at least one block");
	if (scheduler->mixed_chunk && !scheduler->chunked_prefill)
		return error_key(error, "scheduler.mixed_chunk",
				 "needs chunked_prefill");
	return true;
}

static const struct field engine_fields[] = {
	{ FIELD(INT, engine_spec, version), POSITIVE, .max = ENGINE_VERSION },
	{ FIELD(SECTION, engine_spec, aggregated), .required = true,
	  .fields = worker_fields, .check = check_worker },
	{ .key = NULL },
};

const struct field engine_field = { "engine", FIELD_SECTION, .required = true,
				    .fields = engine_fields };
