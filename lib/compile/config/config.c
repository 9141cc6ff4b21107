#include "compile/config/config.h"

#include "backend/settings.h"
#include "compile/config/host_profile.h"
#include "compile/config/sections.h"

const char *const kv_dtype_names[] = { "bfloat16", "fp8", "int8", NULL };
const char *const database_mode_names[] = { "SILICON", "HYBRID", "EMPIRICAL",
					    "SOL", NULL };
const char *const attention_dtype_names[] = { "bfloat16", "fp8", "fp8_block",
					      NULL };
const char *const attention_kernel_names[] = { "auto", "triton", NULL };
const char *const moe_backend_names[] = { "deepep_moe", NULL };
const char *const estimation_mode_names[] = { "auto", "op_level", NULL };
const char *const fallback_policy_names[] = { "deny", "allow", NULL };

static const char own_estimator[] = "it configures AISimulate's own estimator";
static const char usual_experts[] =
	"experts are priced with the usual kernel, under a skewed load";

#define ROLE(name, role)                                                    \
	name, FIELD_OPTIONAL, offsetof(struct workers_config, roles[role]), \
		.fields = worker_config_fields,                             \
		.size = sizeof(struct worker_config),                       \
		.check = worker_config_check

static const struct field workers_fields[] = {
	{ ROLE("aggregated", ROLE_AGGREGATED),
	  .help = "Workers that both prefill and decode." },
	{ ROLE("prefill", ROLE_PREFILL),
	  .help = "In disaggregated mode, the workers that compute prompts. "
		  "They have the keys of `aggregated`." },
	{ ROLE("decode", ROLE_DECODE),
	  .help = "In disaggregated mode, the workers that take the KV and "
		  "write the replies. They have the keys of `aggregated`." },
	{ FIELD(OPTIONAL, workers_config, encoder),
	  .fields = encoder_config_fields,
	  .size = sizeof(struct encoder_config), .check = encoder_config_check,
	  .help = "Servers that encode images, so that the others need no "
		  "vision tower." },
	{ .key = NULL },
};

static const struct field transfer_fields[] = {
	{ FIELD(REAL, transfer_config, bandwidth_gb_per_second),
	  BANDWIDTH_RANGE, .word = "unlimited",
	  .help = "Of each GPU's link, in decimal GB/s. Transfers share it. "
		  "Unset, the GPU's link within a node if all the workers fit "
		  "in one, and otherwise its link across nodes." },
	{ FIELD(INT, transfer_config, bytes_per_token), .min = 1,
	  .word = "auto", .default_text = "auto",
	  .help = "What crosses one link. `auto` is the share of one prefill "
		  "or decode GPU, whichever is more." },
	{ FIELD(CHOICE, transfer_config, timing_mode),
	  .choices = transfer_extent_names,
	  .default_text = "destination_missing",
	  .help = "Send what the decode worker has not cached, or "
		  "everything." },
	{ FIELD(CHOICE, transfer_config, first_token),
	  .choices = first_token_names,
	  .help = "Whether the first token comes from the first decode step, "
		  "or arrives with the KV. Unset, `prefill` on SGLang and "
		  "`decode` on the others." },
	{ .key = NULL },
};

static bool check_transfer(void *section, const json_t *given,
			   struct error *error)
{
	struct transfer_config *transfer = section;

	(void)error;
	transfer->unlimited =
		json_is_string(json_at(given, "bandwidth_gb_per_second"));
	return true;
}

// clang-format off
#define TRANSFER_FIELD { FIELD(OPTIONAL, engine_config, kv_transfer), \
	.fields = transfer_fields, .size = sizeof(struct transfer_config), \
	.check = check_transfer, \
	.help = "In disaggregated mode, from prefill to decode workers." }
// clang-format on

static const struct field video_config_fields[] = {
	{ FIELD(REAL, video_config, fps), .above_min = true, .max = 30,
	  .help = "The frames sampled from each second of a clip." },
	{ FIELD(INT, video_config, max_frames), .min = 2, .max = 768,
	  .help = "The most frames sampled from a clip." },
	{ FIELD(INT, video_config, max_pixels), .min = 4096,
	  .help = "Larger frames are scaled down to this. From Qwen3-VL on it "
		  "bounds a clip's frames together, except on SGLang." },
	{ .key = NULL },
};

static const struct field engine_fields[] = {
	{ FIELD(STRING, engine_config, model), .required = true,
	  .help = "A name from `aisim-compile --list models`, a Hugging Face "
		  "config.json, its folder, or a model in the local hub "
		  "cache." },
	{ FIELD(STRING, engine_config, model_overrides),
	  .help = "A JSON object, in quotes, whose keys replace those of the "
		  "model's config.json, as with `--hf-overrides`." },
	{ FIELD(CHOICE, engine_config, dtype),
	  .choices = (const char *const[]){ "auto", "float32", NULL },
	  .default_text = "auto",
	  .help = "`float32` doubles the weights, activations and KV that "
		  "`auto` keeps in 16 bits." },
	{ FIELD(CHOICE, engine_config, multimodal),
	  .choices =
		  (const char *const[]){ "auto", "enabled", "disabled", NULL },
	  .default_text = "auto",
	  .help = "`disabled` leaves out the vision tower. `enabled` is "
		  "SGLang's "
		  "`--enable-multimodal`, which `auto` takes if the traffic "
		  "has images." },
	{ FIELD(INT, engine_config, max_images),
	  .help = "A request with more images, its earlier turns' included, is "
		  "rejected. Unset, no limit." },
	{ FIELD(INT, engine_config, max_clips),
	  .help = "The same for video clips." },
	{ FIELD(STRING, engine_config, hardware), .required = true,
	  .help = "A name from `aisim-compile --list hardware`, or a GPU's "
		  "file." },
	{ FIELD(CHOICE, engine_config, mode),
	  .unmodelled = (const char *const[]){ "afd", NULL },
	  .choices =
		  (const char *const[]){ "aggregated", "disaggregated", NULL },
	  .default_text = "aggregated",
	  .help = "Whether prefill and decode have workers of their own." },
	{ FIELD(CHOICE, engine_config, backend), .choices = backend_names,
	  .default_text = "vllm",
	  .help = "The engine whose scheduler, memory rule and kernels "
		  "apply." },
	{ FIELD(STRING, engine_config, backend_version),
	  .help = "The release, which decides the engine's defaults and rules. "
		  "Unset, the newest that aisim follows." },
	{ FIELD(INT, engine_config, context_length), .min = 1, .word = "max",
	  .default_text = "max",
	  .help = "Longer prompts are rejected, and replies stop at it. `max` "
		  "is the longest with which the server starts, up to the "
		  "model's own." },
	{ FIELD(BOOL, engine_config, allow_long_context),
	  .default_text = "true",
	  .help = "A context beyond the model's own runs, with a warning, and "
		  "the launch script has the variable that allows it. If "
		  "false, such a server does not start." },
	{ FIELD(BOOL, engine_config, fit_context), .default_text = "true",
	  .help = "A context beyond the KV cache runs, with a warning, and the "
		  "launch script shortens it. If false, a vLLM server with "
		  "such a context does not start, and `max` is the model's "
		  "own." },
	{ FIELD(BOOL, engine_config, enable_chunked_prefill),
	  .help = "If false, a prompt is computed in one pass. vLLM and "
		  "TensorRT-LLM then reject one above `max_batched_tokens`. "
		  "Unset, false on TensorRT-LLM and true on the others." },
	{ FIELD(INT, engine_config, min_pixels), .min = 1,
	  .help = "The server scales smaller images up to this. The traffic's "
		  "own `min_pixels` goes before it." },
	{ FIELD(INT, engine_config, max_pixels), .min = 1,
	  .help = "The server scales larger images down to this. The traffic's "
		  "own `max_pixels` goes before it." },
	{ FIELD(OPTIONAL, engine_config, video), .fields = video_config_fields,
	  .size = sizeof(struct video_config),
	  .help = "How the server samples video clips. Unset, as the engine "
		  "does for the model." },
	{ FIELD(SECTION, engine_config, workers), .fields = workers_fields,
	  .help = "The workers, by role." },
	ESTIMATOR_FIELDS(engine_config, 0, "SILICON"),
	{ "moe_kernel_source", FIELD_NOTED, .help = usual_experts },
	{ "enable_eplb", FIELD_NOTED, .default_text = "false",
	  .help = usual_experts },
	{ "wideep_num_slots", FIELD_NOTED, .help = usual_experts },
	{ FIELD(OPTIONAL, engine_config, speculation),
	  .fields = speculation_config_fields,
	  .size = sizeof(struct speculation_config),
	  .help = "Speculative decoding: a drafter guesses the next tokens, "
		  "and the model verifies them in one pass." },
	{ FIELD(INT, engine_config, nextn), .max = DRAFTS_MAX,
	  .help = "AISimulate's `speculation` of kind `mtp`, with this many "
		  "drafts." },
	{ FIELD(REAL, engine_config, nextn_accepted), .max = DRAFTS_MAX,
	  .help = "How many of those are accepted in a step, on average." },
	TRANSFER_FIELD,
	{ FIELD(OPTIONAL, engine_config, tokenization),
	  .fields = tokenization_fields, .size = sizeof(struct tokenization),
	  .help = "Tokenizers on each aggregated or prefill worker, in place "
		  "of its `frontend`." },
	{ FIELD(OPTIONAL, engine_config, calibration),
	  .fields = calibration_fields, .size = sizeof(struct calibration),
	  .scalar = &calibration_path, .check = calibration_check,
	  .help = "Constants of your own servers, for default timing. Text is "
		  "the path of a file that `aisim-collect calibrate` wrote." },
	{ FIELD(OPTIONAL, engine_config, api), .fields = api_config_fields,
	  .size = sizeof(struct api_config), .check = api_config_check,
	  .help = "The flags that clients depend on, which `--from-launch` "
		  "keeps for the commands that aisim writes. They change no "
		  "prediction." },
	{ "detokenization", FIELD_REFUSED,
	  .default_text = "{workers: 1, base_ms: 0, per_output_us: 0}",
	  .help = "host time after the scheduler is not modelled" },
	{ "afd", FIELD_REFUSED,
	  .help = "attention and FFN pools are not modelled" },
	{ "fpm_profile", FIELD_REFUSED,
	  .help = "whole-forward timing is not modelled" },
	{ "ais_perf_model", FIELD_REFUSED, .help = own_estimator },
	{ "decoder_replay", FIELD_REFUSED, .default_text = "false",
	  .help = own_estimator },
	{ "enable_shared_layer", FIELD_REFUSED, .default_text = "false",
	  .help = own_estimator },
	{ "strict_provenance", FIELD_REFUSED, .default_text = "false",
	  .help = own_estimator },
	{ .key = NULL },
};

static const struct field optimizer_fields[] = {
	{ FIELD(CHOICE, optimizer, algorithm),
	  .choices = (const char *const[]){ "screened", "exhaustive", "random",
					    "bayesian", NULL },
	  .default_text = "screened",
	  .help = "Find the best by replaying few candidates, or write all of "
		  "them, or a sample. `bayesian` means `screened`." },
	{ FIELD(INT, optimizer, max_trials), .min = 1, .max = 1e7,
	  .help = "The most specs written, unless the search is exhaustive. "
		  "Unset is 36, or 320 for `random`." },
	{ FIELD(REAL, optimizer, max_seconds), .above_min = true, .max = 1e9,
	  .help = "Stop after this much wall time, with the best so far." },
	{ FIELD(INT, optimizer, seed), .max = 0x1p63, .default_text = "42",
	  .help = "Seeds the sample." },
	{ FIELD(BOOL, optimizer, ttft_bound), .default_text = "false",
	  .help = "Whether --emit estimate takes a capacity planner's "
		  "allowances, and bounds the prefill rate by the TTFT." },
	{ "parallelism", FIELD_NOTED, .default_text = "16",
	  .help = "--jobs and --shard spread a search over cores and hosts" },
	{ "candidate_timeout_seconds", FIELD_NOTED, .default_text = "600",
	  .help = "max_seconds limits the whole search" },
	{ .key = NULL },
};

static const struct field config_fields[] = {
	{ FIELD(OPTIONAL, config, optimization), .fields = goal_fields,
	  .size = sizeof(struct goal),
	  .help = "Makes the file a search, and says what for." },
	{ FIELD(OPTIONAL, config, optimizer), .fields = optimizer_fields,
	  .size = sizeof(struct optimizer),
	  .help = "How a search chooses its candidates." },
	{ FIELD(OPTIONAL, config, scenarios),
	  .fields = (const struct field[]){ { .key = NULL } }, .open = true,
	  .size = 1,
	  .help = "What-if runs, by name. Each is this file with the keys that "
		  "it lists set otherwise. See "
		  "[what if](../guides/what-if.md)." },
	{ FIELD(SECTION, config, engine), .required = true,
	  .fields = engine_fields,
	  .help = "The model, the GPUs and the serving engine's settings." },
	{ TRAFFIC_FIELD, .offset = offsetof(struct config, traffic),
	  .help = "The requests. A block that is given is not merged with the "
		  "default." },
	{ FIELD(SECTION, config, evaluation), .fields = evaluation_fields,
	  .help = "How results are judged." },
	{ FIELD(SECTION, config, router), .fields = router_fields,
	  .check = router_check, .help = "How requests are placed." },
	{ FIELD(LIST, config, faults), .item = &fault_config_field,
	  .size = sizeof(struct fault_config), .max = FAULT_KEYS_MAX,
	  .help = "Workers or nodes that are lost during the run. See "
		  "[failures](../guides/failures.md)." },
	{ FIELD(OPTIONAL, config, autoscaler),
	  .fields = autoscaler_config_fields,
	  .size = sizeof(struct autoscaler_config),
	  .help = "Adds and removes workers during the run, starting from each "
		  "role's `replicas`. See "
		  "[autoscaling](../guides/autoscaling.md)." },
	{ FIELD(OPTIONAL, config, planner), .fields = planner_config_fields,
	  .size = sizeof(struct planner_config), .check = planner_config_check,
	  .help = "AISimulate's keys for an `autoscaler` of policy "
		  "`planner`." },
	{ "execution", FIELD_NOTED,
	  .help = "it limits AISimulate's own process" },
	{ .key = NULL },
};

const struct field config_field = { .type = FIELD_SECTION,
				    .fields = config_fields };

/*
 * Adds, with its defaults, a section that the mode needs and the YAML left out:
 * the aggregated role, or the KV transfer.
 */
static bool complete_mode(struct engine_config *engine,
			  const struct field_context *context)
{
	static const struct field transfer_field = TRANSFER_FIELD;
	json_t *empty = json_object();
	bool ok = true;

	if (engine->mode == MODE_AGGREGATED &&
	    !engine->workers.roles[ROLE_AGGREGATED])
		ok = field_read(&workers_fields[ROLE_AGGREGATED], empty,
				&engine->workers, context);
	else if (engine->mode == MODE_DISAGGREGATED && !engine->kv_transfer)
		ok = field_read(&transfer_field, empty, engine, context);
	json_decref(empty);
	return ok;
}

bool config_read_keys(struct config *config, const json_t *root,
		      const struct field_context *context)
{
	*config = (struct config){ 0 };
	return field_read(&config_field, root, config, context) &&
	       complete_mode(&config->engine, context) &&
	       (speculation_settle(&config->engine, context) ||
		error_under(context->error, "engine"));
}

bool config_read(struct config *config, const json_t *root,
		 const struct field_context *context)
{
	return config_read_keys(config, root, context) &&
	       config_check_roles(config, root, context->error) &&
	       upkeep_settle(config, context);
}

bool config_load_files(struct config *config,
		       const struct field_context *context)
{
	return host_profiles_load(config, context) &&
	       calibration_inline(config->engine.calibration, context);
}

json_t *config_write(const struct config *config)
{
	const struct transfer_config *transfer = config->engine.kv_transfer;
	json_t *values = field_write(&config_field, config);
	json_t *engine = json_at(values, "engine");
	json_t *workers = json_at(engine, "workers");

	json_object_del(values, "scenarios");

	/* These decide only whether a server starts, and this one does. */
	json_object_del(engine, "allow_long_context");
	json_object_del(engine, "fit_context");

	/* Where async_scheduling decides, host_loop has no default to write. */
	if (backend_has(config_backend(config), SETTING_ASYNC_SCHEDULING))
		for (size_t role = 0; role < LANGUAGE_ROLES; role++)
			json_object_del(json_at(workers, role_names[role]),
					"host_loop");

	/* A bandwidth that was left out would be written as "unlimited". */
	if (transfer && !transfer->unlimited &&
	    transfer->bandwidth_gb_per_second == UNSET)
		json_object_del(json_at(engine, "kv_transfer"),
				"bandwidth_gb_per_second");
	return values;
}

void config_repeat_traces(json_t *source)
{
	const json_t *choices = json_at(source, "choices");

	for (size_t i = 0; i < json_array_size(choices); i++)
		config_repeat_traces(json_array_get(choices, i));
	if (json_at(source, "paths") && !json_at(source, "repeat"))
		json_put(source, "repeat", json_true());
}
