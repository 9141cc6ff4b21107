#include "config/config.h"

const char *const kv_dtype_names[] = { "bfloat16", "fp8", "int8", NULL };
const char *const database_mode_names[] = { "SILICON", "HYBRID", "EMPIRICAL",
					    "SOL", NULL };
const char *const attention_dtype_names[] = { "bfloat16", "fp8", "fp8_block",
					      NULL };
const char *const estimation_mode_names[] = { "auto", "op_level", NULL };
const char *const fallback_policy_names[] = { "deny", "allow", NULL };

static const char one_pool[] = "only aggregated workers are modelled";
static const char speculation[] = "speculative decoding is not modelled";
static const char usual_experts[] =
	"experts are priced with the usual kernel, under a skewed load";
static const char kv_router[] = "only round robin is modelled";
static const char searches[] = "searches are not supported";

static const struct field workers_fields[] = {
	{ FIELD(SECTION, workers_config, aggregated),
	  .fields = worker_config_fields, .check = worker_config_check,
	  .help = "Workers that both prefill and decode." },
	{ "prefill", FIELD_REFUSED, .help = one_pool },
	{ "decode", FIELD_REFUSED, .help = one_pool },
	{ "encoder", FIELD_REFUSED,
	  .help = "images are encoded on the language worker" },
	{ .key = NULL },
};

static const struct field engine_fields[] = {
	{ FIELD(STRING, engine_config, model), .required = true,
	  .help = "A name from `aisim-compile --list models`, a Hugging Face "
		  "config.json, its folder, or a model in the local hub "
		  "cache." },
	{ FIELD(STRING, engine_config, hardware), .required = true,
	  .help = "A name from `aisim-compile --list hardware`, or a GPU's "
		  "file." },
	{ FIELD(CHOICE, engine_config, mode),
	  .unmodelled = (const char *const[]){ "afd", NULL },
	  .choices =
		  (const char *const[]){ "aggregated", "disaggregated", NULL },
	  .default_text = "aggregated",
	  .help = "Only `aggregated` is modelled." },
	{ FIELD(CHOICE, engine_config, backend), .choices = backend_names,
	  .default_text = "vllm",
	  .help = "Only `sglang` replays. The others have `--emit memory`." },
	{ FIELD(STRING, engine_config, backend_version),
	  .help = "The report warns if the kernels were measured on another "
		  "version." },
	{ FIELD(INT, engine_config, context_length), .min = 1, .word = "max",
	  .default_text = "max",
	  .help = "Longer prompts are rejected, and replies stop at it. `max` "
		  "sets no limit on SGLang." },
	{ FIELD(BOOL, engine_config, enable_chunked_prefill),
	  .default_text = "true",
	  .help = "If false, a prompt is computed in one pass however long it "
		  "is." },
	{ FIELD(SECTION, engine_config, workers), .fields = workers_fields,
	  .help = "The workers, by role." },
	ESTIMATOR_FIELDS(engine_config, 0, "SILICON"),
	{ FIELD(CHOICE, engine_config, moe_backend),
	  .choices = (const char *const[]){ "deepep_moe", NULL },
	  .help = "Wide EP: tokens go to their experts all-to-all, not to "
		  "every GPU." },
	{ "moe_kernel_source", FIELD_NOTED, .help = usual_experts },
	{ "enable_eplb", FIELD_NOTED, .default_text = "false",
	  .help = usual_experts },
	{ "wideep_num_slots", FIELD_NOTED, .help = usual_experts },
	{ "nextn", FIELD_REFUSED, .default_text = "0", .help = speculation },
	{ "nextn_accepted", FIELD_REFUSED, .default_text = "0",
	  .help = speculation },
	{ "speculation", FIELD_REFUSED, .help = speculation },
	{ "kv_transfer", FIELD_REFUSED, .help = one_pool },
	{ "tokenization", FIELD_REFUSED,
	  .default_text = "{workers: 1, base_ms: 0, per_input_token_us: 0}",
	  .help = "host time before the scheduler is modelled by a worker's "
		  "frontend.stages" },
	{ "detokenization", FIELD_REFUSED,
	  .default_text = "{workers: 1, base_ms: 0, per_output_us: 0}",
	  .help = "host time after the scheduler is not modelled" },
	{ "afd", FIELD_REFUSED,
	  .help = "attention and FFN pools are not modelled" },
	{ "fpm_profile", FIELD_REFUSED,
	  .help = "whole-forward timing is not modelled" },
	{ "ais_perf_model", FIELD_REFUSED,
	  .help = "it configures AISimulate's own estimator" },
	{ "decoder_replay", FIELD_REFUSED, .default_text = "false",
	  .help = "it configures AISimulate's own estimator" },
	{ "enable_shared_layer", FIELD_REFUSED, .default_text = "false",
	  .help = "it configures AISimulate's own estimator" },
	{ "strict_provenance", FIELD_REFUSED, .default_text = "false",
	  .help = "it configures AISimulate's own estimator" },
	{ .key = NULL },
};

static bool check_chunking(const struct engine_config *engine,
			   const struct worker_config *worker,
			   struct error *error)
{
	const struct scheduler_config *scheduler = &worker->scheduler;

	if (!engine->enable_chunked_prefill && scheduler->mixed_chunk) {
		error_key(error, "scheduler.mixed_chunk",
			  "needs chunked prefill");
		return error_hint(
			error, "remove it, or engine.enable_chunked_prefill");
	}
	if (engine->enable_chunked_prefill &&
	    scheduler->max_batched_tokens < worker->kv_cache.block_size) {
		error_key(error, "scheduler.max_batched_tokens",
			  "a chunk must hold at least one block");
		return error_hint(error,
				  "raise it to kv_cache.block_size, %lld",
				  (long long)worker->kv_cache.block_size);
	}
	return true;
}

static bool check_engine(void *section, const json_t *given,
			 struct error *error)
{
	static const int64_t block_sizes[] = {
		[BACKEND_VLLM] = 64, [BACKEND_SGLANG] = 1, [BACKEND_TRTLLM] = 32
	};
	struct engine_config *engine = section;
	struct worker_config *worker = &engine->workers.aggregated;

	(void)given;
	if (engine->mode != MODE_AGGREGATED)
		return error_key(error, "mode", "not supported: %s", one_pool);
	if (worker->kv_cache.block_size == UNSET)
		worker->kv_cache.block_size = block_sizes[engine->backend];
	return check_chunking(engine, worker, error) ||
	       error_under(error, "workers.aggregated");
}

static const struct field router_fields[] = {
	{ FIELD(CHOICE, router_config, policy),
	  .unmodelled = (const char *const[]){ "kv_router", "least_loaded",
					       "cache_aware", NULL },
	  .choices = (const char *const[]){ "round_robin", NULL },
	  .default_text = "round_robin",
	  .help = "Requests go to the replicas in turn." },
	{ "prefill_load_model", FIELD_REFUSED, .default_text = "{type: none}",
	  .help = kv_router },
	{ "overlap_score_credit", FIELD_REFUSED, .default_text = "1",
	  .help = kv_router },
	{ "temperature", FIELD_REFUSED, .default_text = "0",
	  .help = kv_router },
	{ "prefill_load_scale", FIELD_REFUSED, .default_text = "1",
	  .help = kv_router },
	{ .key = NULL },
};

static const struct field config_fields[] = {
	{ "optimization", FIELD_REFUSED, .help = searches },
	{ "optimizer", FIELD_REFUSED, .help = searches },
	{ FIELD(SECTION, config, engine), .required = true,
	  .fields = engine_fields, .check = check_engine,
	  .help = "The model, the GPUs and the serving engine's settings." },
	{ TRAFFIC_FIELD, .offset = offsetof(struct config, traffic),
	  .help = "The requests. A block that is given is not merged with the "
		  "default." },
	{ FIELD(SECTION, config, evaluation), .fields = evaluation_fields,
	  .help = "How results are judged." },
	{ FIELD(SECTION, config, router), .fields = router_fields,
	  .help = "How requests are placed." },
	{ "execution", FIELD_NOTED,
	  .help = "it limits AISimulate's own process" },
	{ "planner", FIELD_REFUSED, .help = "autoscaling is not modelled" },
	{ .key = NULL },
};

const struct field config_field = { .type = FIELD_SECTION,
				    .fields = config_fields };

bool config_read(struct config *config, const struct document *document,
		 const struct field_context *context)
{
	*config = (struct config){ 0 };
	return field_read(&config_field, document->root, config, context);
}
