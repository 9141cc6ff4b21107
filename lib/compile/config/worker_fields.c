/* The YAML keys of an aggregated, prefill or decode role. */
#include "compile/config/offload_config.h"
#include "compile/config/sections.h"

#define ENGINES_OWN "Unset, the engine's own choice."

static const char whole_forward[] = "whole-forward timing is not modelled";

static const struct field parallelism_fields[] = {
	{ FIELD(INT, parallelism_config, replicas), .min = 1,
	  .max = REPLICAS_MAX, .default_text = "1",
	  .help = "Workers, each with its own scheduler, caches and "
		  "frontend." },
	{ FIELD(INT, parallelism_config, tensor), .min = 1, .max = 1024,
	  .default_text = "1",
	  .help = "GPUs that one worker's layers are split over." },
	{ FIELD(INT, parallelism_config, pipeline), .min = 1, .max = STAGES_MAX,
	  .default_text = "1",
	  .help = "Stages that the layers are dealt to, each with GPUs of its "
		  "own. As many passes can be in flight." },
	{ FIELD(INT, parallelism_config, attention_data), .min = 1,
	  .max = RANKS_MAX, .default_text = "1",
	  .help = "Ranks of that many GPUs in one worker. Each has its own "
		  "scheduler and KV cache; they share the experts, and step "
		  "together." },
	{ FIELD(INT, parallelism_config, moe_tensor), .min = 1,
	  .help = "GPUs that each expert is split over. Unset, all that "
		  "moe_expert leaves." },
	{ FIELD(INT, parallelism_config, moe_expert), .min = 1,
	  .help = "Groups of GPUs that share out the experts. Times "
		  "moe_tensor, it is the GPUs of a pipeline stage. Unset, all "
		  "that moe_tensor leaves, or 1." },
	{ FIELD(INT, parallelism_config, prefill_context), .min = 1,
	  .max = 1024, .default_text = "1",
	  .help = "Groups of `tensor` GPUs in each rank, which share out a "
		  "prompt's tokens. It multiplies the worker's GPUs." },
	{ FIELD(INT, parallelism_config, decode_context), .min = 1, .max = 1024,
	  .default_text = "1",
	  .help = "GPUs among the `tensor` that share out each sequence's KV, "
		  "where they would hold copies of it. It adds no GPUs." },
	{ "preset", FIELD_REFUSED, .default_text = "false",
	  .help = "a preset belongs to a search, which has an optimization "
		  "section" },
	{ .key = NULL },
};

static const struct field scheduler_fields[] = {
	{ FIELD(INT, scheduler_config, max_batched_tokens), .min = 1,
	  .help = "The most tokens in one pass of a rank. On SGLang, the chunk "
		  "size. " ENGINES_OWN },
	{ FIELD(INT, scheduler_config, max_sequences), .min = 1, .word = "auto",
	  .default_text = "auto",
	  .help = "The most requests that run at once on a rank. `auto` is the "
		  "engine's own choice." },
	{ FIELD(CHOICE, scheduler_config, policy),
	  .unmodelled = (const char *const[]){ "random", "dfs-weight", NULL },
	  .choices = queue_policy_names,
	  .help = "The queue's order: first come, or on SGLang longest cached "
		  "prefix or longest output. The last two are TensorRT-LLM's "
		  "capacity policies, where `fcfs` means "
		  "`guaranteed_no_evict`. " ENGINES_OWN },
	{ FIELD(BOOL, scheduler_config, mixed_chunk), .default_text = "false",
	  .help = "SGLang: running requests decode in prefill passes too." },
	{ FIELD(BOOL, scheduler_config, skip_finishing_rows),
	  .help = "SGLang: no ghost rows in the host loop. Unset, true from "
		  "0.5.22." },
	{ FIELD(INT, scheduler_config, prefill_decode_interval),
	  .help = "SGLang: after a prefill on any rank, none for this many "
		  "iterations. " ENGINES_OWN },
	{ FIELD(INT, scheduler_config, receive_interval), .min = 1,
	  .max = RECEIVE_INTERVAL_MAX, .default_text = "1",
	  .help = "SGLang: new requests are seen after a prefill, and then "
		  "after every nth decode." },
	{ FIELD(INT, scheduler_config, prefill_schedule_interval), .min = 1,
	  .default_text = "1",
	  .help = "vLLM with attention DP: while requests decode, prompts wait "
		  "for every nth pass." },
	{ FIELD(BOOL, scheduler_config, async_scheduling),
	  .default_text = "true",
	  .help = "vLLM: a batch is chosen while the one before it runs. Off "
		  "by default before 0.14." },
	{ FIELD(INT, scheduler_config, batch_wait_passes), .default_text = "0",
	  .help = "TensorRT-LLM: while requests decode, prompts wait up to "
		  "this many passes for others to join them." },
	{ FIELD(REAL, scheduler_config, batch_wait_ratio), .max = 1,
	  .default_text = "0",
	  .help = "TensorRT-LLM: that wait ends once a pass would have this "
		  "share of `max_batched_tokens`." },
	{ FIELD(INT, scheduler_config, cuda_graph_max_rows),
	  .help = "The largest decode batch that has a CUDA graph; 0 for "
		  "none. " ENGINES_OWN },
	{ FIELD(BOOL, scheduler_config, cuda_graph_padding),
	  .help = "Whether a decode batch is padded to the next size that has "
		  "a graph. Unset, false on TensorRT-LLM and true on the "
		  "others." },
	{ FIELD(INT, scheduler_config, prefill_graph_tokens),
	  .help = "The most tokens of a pass with prompts that has a CUDA "
		  "graph; 0 for none. " ENGINES_OWN },
	{ "launch", FIELD_REFUSED,
	  .help = "the host's time to launch a pass is not modelled" },
	{ .key = NULL },
};

static const struct field capacity_fields[] = {
	{ FIELD(CHOICE, capacity_config, type),
	  .choices = (const char *const[]){ "default", "fixed", NULL },
	  .default_text = "default",
	  .help = "What the engine's rule leaves of GPU memory, or a given "
		  "size." },
	{ FIELD(REAL, capacity_config, memory_fraction),
	  .only = VARIANT(CAPACITY_DEFAULT), .above_min = true, .max = 1,
	  .help = "The engine's own memory flag. Unset, what the engine would "
		  "choose." },
	{ FIELD(INT, capacity_config, cuda_graph_reserved_bytes),
	  .only = VARIANT(CAPACITY_DEFAULT), .max = 1e15, .default_text = "0",
	  .help = "Withheld from KV on each GPU." },
	{ FIELD(INT, capacity_config, max_tokens),
	  .only = VARIANT(CAPACITY_DEFAULT), .min = 1, .max = KV_TOKENS_MAX,
	  .help = "The most tokens on each rank, if the memory has room for "
		  "more." },
	{ FIELD(INT, capacity_config, blocks), .only = VARIANT(CAPACITY_FIXED),
	  .min = 1, .max = KV_TOKENS_MAX,
	  .help = "Blocks on each rank. vLLM keeps one as its null block." },
	{ FIELD(INT, capacity_config, bytes), .only = VARIANT(CAPACITY_FIXED),
	  .min = 1, .max = 1e15,
	  .help = "Bytes on each GPU, in place of blocks." },
	{ .key = NULL },
};

static bool check_capacity(void *section, const json_t *given,
			   struct error *error)
{
	const struct capacity_config *capacity = section;

	(void)given;
	if (capacity->type != CAPACITY_FIXED ||
	    (capacity->blocks == UNSET) != (capacity->bytes == UNSET))
		return true;
	error_set(error,
		  "a fixed capacity needs exactly one of blocks and bytes");
	return error_hint(error, "for example, {type: fixed, blocks: 100000}");
}

static const struct field state_cache_fields[] = {
	{ FIELD(INT, state_cache_config, bytes_per_request), .min = 1,
	  .max = 1e15,
	  .help = "One request's state on each GPU, in place of the model's." },
	{ FIELD(CHOICE, state_cache_config, mamba_cache_dtype),
	  .choices = (const char *const[]){ "auto", "float16", "float32",
					    "bfloat16", NULL },
	  .default_text = "auto", .help = "The type of the state." },
	{ "indexer_cache_dtype", FIELD_NOTED,
	  .choices = (const char *const[]){ "auto", "fp8", "mxfp4", NULL },
	  .default_text = "auto", .help = "an indexer's keys are in fp8" },
	{ .key = NULL },
};

#define HOST_TIER(member)                                   \
	FIELD(OPTIONAL, kv_cache_config, member),           \
		.fields = host_offload_fields,              \
		.size = sizeof(struct host_offload_config), \
		.check = host_offload_check

static const struct field kv_cache_fields[] = {
	{ FIELD(INT, kv_cache_config, block_size), .min = 1,
	  .max = BLOCK_SIZE_MAX,
	  .help = "Tokens in a page. Only whole pages are "
		  "reused. " ENGINES_OWN },
	{ FIELD(BOOL, kv_cache_config, prefix_caching), .default_text = "true",
	  .help = "Whether prompts reuse cached prefixes. Off by default for "
		  "recurrent models on TensorRT-LLM, and on vLLM before "
		  "0.30." },
	{ FIELD(BOOL, kv_cache_config, decode_radix_cache),
	  .default_text = "false",
	  .help = "Whether SGLang's decode workers do too, so that less is "
		  "transferred." },
	{ FIELD(INT, kv_cache_config, bytes_per_token), .min = 1,
	  .word = "auto", .default_text = "auto",
	  .help = "On each GPU. It sizes the cache, and does not change "
		  "timing." },
	{ FIELD(SECTION, kv_cache_config, capacity), .fields = capacity_fields,
	  .check = check_capacity, .help = "The size of the cache." },
	{ FIELD(REAL, kv_cache_config, window_ratio), .above_min = true,
	  .max = 1,
	  .help = "SGLang: the tokens of the window layers' pool, for each of "
		  "the full layers'. " ENGINES_OWN },
	{ FIELD(BOOL, kv_cache_config, full_windows), .default_text = "false",
	  .help = "Window layers keep every token, as other layers do." },
	{ FIELD(REAL, kv_cache_config, state_ratio), .above_min = true,
	  .max = 1e6,
	  .help = "SGLang: the bytes of the pool of recurrent states, for each "
		  "byte of KV. " ENGINES_OWN },
	{ FIELD(INT, kv_cache_config, state_slots), .min = 1,
	  .help = "SGLang: the recurrent states that a worker holds, in place "
		  "of `state_ratio`." },
	{ FIELD(OPTIONAL, kv_cache_config, state_cache),
	  .fields = state_cache_fields,
	  .size = sizeof(struct state_cache_config),
	  .help = "The state of recurrent layers." },
	{ FIELD(INT, kv_cache_config, prefix_match_unit), .min = 1,
	  .max = BLOCK_SIZE_MAX,
	  .help = "With recurrent layers, prefixes are matched in units of "
		  "this many tokens." },
	{ HOST_TIER(host_offload),
	  .help = "A tier of the prefix cache in the host's memory." },
	{ HOST_TIER(hicache),
	  .help = "SGLang's name for `host_offload`, with the same keys." },
	{ FIELD(OPTIONAL, kv_cache_config, g3_offload),
	  .fields = g3_offload_fields, .size = sizeof(struct g3_offload_config),
	  .check = g3_offload_check,
	  .help = "A tier in storage, behind the host's." },
	{ "kvcr", FIELD_REFUSED,
	  .help = "fetching from another rank's private host cache is not "
		  "modelled" },
	{ .key = NULL },
};

static const struct field timing_fields[] = {
	{ FIELD(CHOICE, timing_config, type),
	  .choices = (const char *const[]){ "default", "fixed", "polynomial",
					    NULL },
	  .default_text = "default",
	  .help = "From the model and the GPU, from two constants, or from "
		  "AISimulate's polynomials." },
	{ FIELD(REAL, timing_config, prefill_ms), .only = VARIANT(TIMING_FIXED),
	  .required = true, .max = 1e9,
	  .help = "A pass with any prompt work." },
	{ FIELD(REAL, timing_config, decode_ms), .only = VARIANT(TIMING_FIXED),
	  .required = true, .max = 1e9, .help = "Any other pass." },
	{ FIELD(REAL, timing_config, vision_ms),
	  .only = VARIANT(TIMING_FIXED) | VARIANT(TIMING_POLYNOMIAL),
	  .max = 1e9,
	  .help = "Each image encoded. Unset, encoding is free and the report "
		  "warns." },
	ESTIMATOR_FIELDS(timing_config, VARIANT(TIMING_DEFAULT), NULL),
	{ "forward_model", FIELD_REFUSED, .default_text = "op_level",
	  .help = whole_forward },
	{ "fpm_parquet_path", FIELD_REFUSED, .help = whole_forward },
	{ .key = NULL },
};

static const struct field vision_fields[] = {
	{ FIELD(INT, vision_config, cache_mib), .max = 1e8,
	  .help = "SGLang's embedding cache; 0 stores nothing. It comes out of "
		  "KV memory. " ENGINES_OWN },
	{ FIELD(REAL, vision_config, processor_cache_gib), .max = 1e6,
	  .help = "Each API server's cache of preprocessed images; 0 stores "
		  "nothing. Unset, 4 on vLLM and 0 on the others." },
	{ FIELD(INT, vision_config, decode_threads), .min = 1, .max = 4096,
	  .help = "Each API server's threads that decode "
		  "images. " ENGINES_OWN },
	{ FIELD(INT, vision_config, processor_threads), .min = 1, .max = 4096,
	  .help = "Its threads that resize and normalise them on the "
		  "CPU. " ENGINES_OWN },
	{ FIELD(CHOICE, vision_config, processor_device),
	  .choices = (const char *const[]){ "cpu", "gpu", NULL },
	  .help = "Where images are resized and normalised. Unset, `gpu` on "
		  "SGLang and `cpu` on the others." },
	{ FIELD(CHOICE, vision_config, encoder_parallel),
	  .choices = (const char *const[]){ "tp", "dp", NULL },
	  .default_text = "tp",
	  .help = "Split the tower over a worker's GPUs, or copy it and share "
		  "out the images." },
	{ FIELD(BOOL, vision_config, cuda_ipc),
	  .help = "SGLang: images reach the scheduler in GPU memory. It "
		  "changes the calibrated times, not a measured "
		  "frontend's. " ENGINES_OWN },
	{ .key = NULL },
};

const struct field worker_config_fields[] = {
	{ FIELD(STRING, worker_config, hardware),
	  .help = "For prefill and decode workers, in place of the engine's." },
	{ FIELD(INT, worker_config, context_length), .min = 1,
	  .help = "In place of the engine's." },
	{ FIELD(SECTION, worker_config, parallelism),
	  .fields = parallelism_fields, .help = "The layout on GPUs." },
	{ FIELD(SECTION, worker_config, scheduler), .fields = scheduler_fields,
	  .help = "Batching." },
	{ FIELD(SECTION, worker_config, kv_cache), .fields = kv_cache_fields,
	  .help = "The KV cache." },
	{ FIELD(SECTION, worker_config, timing), .fields = timing_fields,
	  .help = "What a pass costs." },
	{ FIELD(BOOL, worker_config, host_loop), .default_text = "true",
	  .help = "The overlap loop of SGLang and TensorRT-LLM, which observes "
		  "a pass one iteration late. On vLLM, `async_scheduling` "
		  "decides." },
	{ FIELD(BOOL, worker_config, cuda_graphs), .default_text = "true",
	  .help = "If false, no pass runs in a CUDA graph." },
	{ FIELD(BOOL, worker_config, peer_copies), .default_text = "true",
	  .help = "If false, traffic between PCIe cards passes through the "
		  "host's memory, as under NCCL_P2P_DISABLE=1." },
	{ FIELD(INT, worker_config, cpu_cores), .min = 1, .max = 4096,
	  .help = "The cores that one replica's frontend may use. Unset, as "
		  "many as it has threads." },
	{ FIELD(INT, worker_config, api_servers), .min = 1,
	  .max = API_SERVERS_MAX,
	  .help = "The processes of one replica that take in requests, each "
		  "with its own threads. " ENGINES_OWN },
	{ FIELD(INT, worker_config, stream_interval), .min = 1,
	  .max = INT32_MAX,
	  .help = "The tokens that are streamed as one chunk; on TensorRT-LLM, "
		  "the decode steps. Unset, 1." },
	{ FRONTEND_FIELD(worker_config),
	  .help = "CPU work before the scheduler, such as preprocessing "
		  "images." },
	{ HOST_PROFILE_FIELD(worker_config),
	  .help = "Takes the frontend from a table of measurements. Text is "
		  "its path, or `builtin`." },
	{ FIELD(SECTION, worker_config, vision), .fields = vision_fields,
	  .help = "The vision tower, if the model has one." },
	{ FIELD(REAL, worker_config, startup_seconds),
	  .max = UPKEEP_SECONDS_MAX,
	  .help = "The autoscaler's `startup_seconds` for this role, unless it "
		  "has its own." },
	{ "type", FIELD_REFUSED, .default_text = "monolithic",
	  .help = "attention and FFN pools are not modelled" },
	{ "afd", FIELD_REFUSED,
	  .help = "attention and FFN pools are not modelled" },
	{ .key = NULL },
};

bool worker_config_check(void *section, const json_t *given,
			 struct error *error)
{
	struct worker_config *worker = section;
	const struct parallelism_config *layout = &worker->parallelism;

	if (layout->replicas * layout->attention_data * layout->pipeline >
	    REPLICAS_MAX) {
		error_limit(error,
			    "times attention_data and pipeline is over %d",
			    REPLICAS_MAX);
		error_under(error, "parallelism.replicas");
		return error_hint(error, REPLICAS_CURE);
	}
	worker->has = (struct given_switches){
		.host_loop = json_at(given, "host_loop"),
		.skip_finishing_rows =
			json_at(given, "scheduler.skip_finishing_rows"),
		.async_scheduling =
			json_at(given, "scheduler.async_scheduling"),
		.prefix_caching = json_at(given, "kv_cache.prefix_caching"),
		.cuda_ipc = json_at(given, "vision.cuda_ipc"),
		.cuda_graph_padding =
			json_at(given, "scheduler.cuda_graph_padding"),
	};
	return true;
}
