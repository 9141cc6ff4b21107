/*
 * This file holds the programs and options of TensorRT-LLM 1.3, and its rules
 * for reading and writing their commands. launcher.h explains how they are
 * used. Most options are keys of a YAML file, which the script writes.
 */
#include "compile/engines/features.h"
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

enum {
	KV_EVENTS =
		16384, /* how many cache events a server keeps for the proxy */
	DEFAULT_IMAGE_SIDE = 512, /* of the benchmark client, in pixels */
};

/* The values of moe_config.backend. All but the first serve wide EP. */
enum expert_kernels {
	EXPERTS_USUAL,
	EXPERTS_WIDEEP,
	EXPERTS_DEEPGEMM,
	EXPERTS_CUTEDSL
};

#define WIDEEP_NAME "moe_config.backend=WIDEEP"

#define SPECULATIVE "speculative_config."

static const struct flag server_flags[] = {
	{ "--extra_llm_api_options --config", FLAG_FILE, KNOB_FILE },
	{ "--set", FLAG_ASSIGNMENT },
	TRUST_FLAG("--trust_remote_code"),
	ADDRESS_FLAGS,
	{ "tensor_parallel_size --tensor_parallel_size --tp_size", FLAG_COUNT,
	  KNOB_TP },
	{ "pipeline_parallel_size --pipeline_parallel_size --pp_size",
	  FLAG_COUNT, KNOB_PP },
	{ "context_parallel_size --context_parallel_size --cp_size", FLAG_COUNT,
	  KNOB_CP },
	{ "cp_config.cp_type", FLAG_CHOICE, KNOB_CP_TYPE, "HELIX|helix" },
	{ "cp_config.tokens_per_block", FLAG_ANY, KNOB_CP_STRATEGY,
	  .effect = IRRELEVANT },
	{ "enable_attention_dp --enable_attention_dp", FLAG_SWITCH,
	  KNOB_DP_ATTENTION },
	{ "moe_expert_parallel_size --moe_expert_parallel_size --ep_size",
	  FLAG_COUNT, KNOB_EP },
	{ "moe_tensor_parallel_size", FLAG_COUNT, KNOB_MOE_TP },
	{ "moe_config.backend", FLAG_CHOICE, KNOB_EXPERT_KERNELS,
	  "AUTO|CUTLASS WIDEEP DEEPGEMM CUTEDSL" },
	{ "max_batch_size --max_batch_size", FLAG_COUNT, KNOB_SEQUENCES },
	{ "max_num_tokens --max_num_tokens", FLAG_COUNT, KNOB_TOKENS },
	{ "enable_chunked_prefill --enable_chunked_prefill", FLAG_SWITCH,
	  KNOB_CHUNKING },
	{ "scheduler_config.capacity_scheduler_policy", FLAG_CHOICE,
	  KNOB_POLICY, "- - - GUARANTEED_NO_EVICT MAX_UTILIZATION" },
	{ "batch_wait_timeout_iters", FLAG_WHOLE, KNOB_WAIT_PASSES },
	{ "batch_wait_max_tokens_ratio", FLAG_NUMBER, KNOB_WAIT_RATIO },
	{ "disable_overlap_scheduler", FLAG_SWITCH, KNOB_OVERLAP,
	  .inverted = true },
	{ "max_seq_len --max_seq_len", FLAG_COUNT, KNOB_CONTEXT },
	{ "TLLM_ALLOW_LONG_MAX_MODEL_LEN", FLAG_CHOICE, KNOB_LONG_CONTEXT,
	  VARIABLE_SWITCH },
	{ "cuda_graph_config.max_batch_size", FLAG_COUNT, KNOB_GRAPH_ROWS },
	{ "cuda_graph_config.enable_padding", FLAG_SWITCH, KNOB_GRAPH_PADDING },
	{ "kv_cache_config.dtype --kv_cache_dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "- fp8 - auto" },
	{ "kv_cache_config.tokens_per_block", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "kv_cache_config.enable_block_reuse", FLAG_SWITCH,
	  KNOB_PREFIX_CACHING },
	{ "kv_cache_config.free_gpu_memory_fraction --free_gpu_memory_fraction "
	  "--kv_cache_free_gpu_memory_fraction",
	  FLAG_NUMBER, KNOB_FRACTION },
	{ "kv_cache_config.max_tokens", FLAG_SIZE, KNOB_CAPACITY },
	{ "kv_cache_config.mamba_ssm_cache_dtype", FLAG_CHOICE,
	  KNOB_STATE_DTYPE, "auto float16 float32 bfloat16" },
	{ "kv_cache_config.use_kv_cache_manager_v2", FLAG_SWITCH,
	  KNOB_CACHE_MANAGER_V2, "auto" },
	{ "kv_cache_config.event_buffer_max_size", FLAG_ANY, KNOB_KV_EVENTS,
	  .effect = IRRELEVANT },
	{ "kv_cache_config.host_cache_size", FLAG_BYTES, KNOB_HOST_BYTES },
	{ SPECULATIVE "decoding_type", FLAG_CHOICE, KNOB_DRAFTER,
	  "MTP - Eagle3|Eagle Draft_Target|DraftTarget DFlash|PARD DSpark "
	  "SA|NGram" },
	{ SPECULATIVE "speculative_model " SPECULATIVE "speculative_model_dir",
	  FLAG_TEXT, KNOB_DRAFT_MODEL },
	{ SPECULATIVE "max_draft_len", FLAG_WHOLE, KNOB_DRAFTS },
	{ SPECULATIVE "num_nextn_predict_layers", FLAG_WHOLE,
	  KNOB_DRAFT_LAYERS },
	{ SPECULATIVE "use_dynamic_tree", FLAG_SWITCH, KNOB_DRAFT_TREE },
	{ SPECULATIVE "dynamic_tree_max_topK", FLAG_COUNT,
	  KNOB_DRAFT_BRANCHES },
	{ SPECULATIVE "max_total_draft_tokens", FLAG_COUNT, KNOB_TREE_DRAFTS },
	{ SPECULATIVE "draft_len_schedule", FLAG_JSON, KNOB_DRAFT_SCHEDULE },
	{ SPECULATIVE "max_concurrency", FLAG_COUNT, KNOB_DRAFT_CUTOFF },
	{ "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS", FLAG_SIGNED,
	  KNOB_ACCEPTANCE },
	{ "--server_role", FLAG_CHOICE, KNOB_ROLE,
	  "- CONTEXT GENERATION MM_ENCODER" },
	{ "cache_transceiver_config.backend", FLAG_CHOICE, KNOB_CONNECTOR,
	  "DEFAULT|NIXL|UCX|MOONCAKE|MPI" },

	{ "guided_decoding_backend", FLAG_ANY, KNOB_GRAMMAR,
	  .effect = IRRELEVANT },
	{ "--telemetry --no-telemetry", FLAG_SWITCH, .effect = IRRELEVANT },
	{ "--hf_revision --tool_parser --gpus_per_node --middleware "
	  "--metadata_server_config_file --disagg_cluster_uri "
	  "--generation-config "
	  "trust_remote_code print_iter_log enable_iter_perf_stats "
	  "return_perf_metrics gpus_per_node load_format "
	  "--allow_request_chat_template --custom_tokenizer reasoning_parser "
	  "cache_transceiver_config.* TLLM_LOG_LEVEL",
	  .effect = IRRELEVANT },
	{ "--backend backend", .words = "pytorch", .effect = UNSUPPORTED,
	  .why = "only the PyTorch backend is modelled" },
	{ "--max_beam_width max_beam_width", .words = "1",
	  .effect = UNSUPPORTED, .why = "beam search is not modelled" },
	{ SPECULATIVE "max_matching_ngram_size " SPECULATIVE "is_* " SPECULATIVE
		      "relaxed_* " SPECULATIVE "use_relaxed_*",
	  .effect = IRRELEVANT, .why = WHY_ACCEPTANCE },
	{ SPECULATIVE "eagle3_one_model", .words = "true",
	  .effect = UNSUPPORTED, .why = WHY_SPECULATION },
	{ SPECULATIVE "*", .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_SPECULATION },
	{ "kv_cache_config.secondary_offload_min_priority",
	  .effect = UNSUPPORTED, .why = WHY_TIERS },
	{ "lora_config enable_lora", .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_LORA },
	{ "cp_config.*", .effect = UNSUPPORTED, .why = WHY_CONTEXT_PARALLEL },
	{ "cuda_graph_config* attn_backend torch_compile_config "
	  "allreduce_strategy",
	  .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "moe_config.load_balancer", .effect = UNSUPPORTED,
	  .why = WHY_EXPERT_BALANCING },
	{ "attention_dp_config scheduler_config.* batch_wait_timeout_ms",
	  .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "stream_interval", FLAG_COUNT, KNOB_STREAM_INTERVAL },
	{ "--media_io_kwargs.video.fps", FLAG_SIGNED, KNOB_VIDEO_FPS },
	{ "--media_io_kwargs.video.num_frames", FLAG_LIMIT, KNOB_LOADER_FRAMES,
	  "-1" },
	{ "--num_serve_frontends num_serve_frontends", FLAG_COUNT,
	  KNOB_API_SERVERS },
	{ "--num_postprocess_workers num_postprocess_workers", .words = "0",
	  .effect = UNSUPPORTED, .why = WHY_FRONTEND },
	{ NULL },
};

static const struct flag_lifetime server_lifetimes[] = {
	{ WIDEEP_NAME, .until = "1.3", .instead = "DEEPGEMM or CUTEDSL" },
	{ "kv_cache_config.use_kv_cache_manager_v2", .since = "1.3" },
	{ "--num_serve_frontends num_serve_frontends", .since = "1.3" },
	{ NULL },
};

static const struct flag encoder_flags[] = {
	ADDRESS_FLAGS,
	{ "--tensor_parallel_size --tp_size", FLAG_COUNT, KNOB_TP },
	{ "--max_batch_size", FLAG_COUNT, KNOB_SEQUENCES },
	TRUST_FLAG("--trust_remote_code"),
	{ NULL },
};

#define TRTLLM_ROUTING "round_robin load_balancing - kv_cache_aware"

static const struct flag proxy_flags[] = {
	{ "-c --config --config_file", FLAG_FILE, KNOB_FILE },
	{ "--server_start_timeout -t", FLAG_ANY, KNOB_STARTUP_TIMEOUT,
	  .effect = IRRELEVANT },
	{ "hostname", FLAG_ANY, KNOB_HOST, .effect = IRRELEVANT },
	{ "port", FLAG_ANY, KNOB_PORT, .effect = IRRELEVANT },
	{ "context_servers.num_instances", FLAG_COUNT, KNOB_PREFILL_SERVERS },
	{ "context_servers.urls", FLAG_LIST, KNOB_PREFILL_URLS,
	  .effect = IRRELEVANT },
	{ "context_servers.router.type", FLAG_CHOICE, KNOB_ROUTING,
	  TRTLLM_ROUTING },
	{ "generation_servers.num_instances", FLAG_COUNT, KNOB_DECODE_SERVERS },
	{ "generation_servers.urls", FLAG_LIST, KNOB_DECODE_URLS,
	  .effect = IRRELEVANT },
	{ "generation_servers.router.type", FLAG_CHOICE, KNOB_DECODE_ROUTING,
	  TRTLLM_ROUTING },
	{ "--request_timeout -r -l backend model max_retries",
	  .effect = IRRELEVANT },
	{ NULL },
};

static const struct flag client_flags[] = {
	CLIENT_FLAGS,
	{ "--dataset-name", FLAG_CHOICE, KNOB_DATASET, "random random_image" },
	{ "--random-ids", FLAG_SWITCH, KNOB_RANDOM_IDS, .effect = IRRELEVANT },
	{ "--random-input-len", FLAG_COUNT, KNOB_INPUT },
	{ "--random-output-len", FLAG_COUNT, KNOB_OUTPUT },
	{ "--random-num-images", FLAG_WHOLE, KNOB_IMAGES },
	{ "--random-image-width", FLAG_COUNT, KNOB_WIDTH },
	{ "--random-image-height", FLAG_COUNT, KNOB_HEIGHT },
	{ "--random-image-size", FLAG_COUNT, KNOB_SQUARE_SIZE },
	VLLM_CLIENT_FLAGS,
	{ "--tokenize-on-client --no-test-input --download-*",
	  .effect = IRRELEVANT },
	{ "--non-streaming", .effect = UNSUPPORTED, .why = WHY_REPLIES },
	{ NULL },
};

const struct program trtllm_server_program = {
	.name = "trtllm-serve|trtllm-serve serve",
	.kind = PROGRAM_SERVER,
	.launcher = &trtllm_launcher,
	.flags = server_flags,
	.lifetimes = server_lifetimes,
	.model_first = true,
	.file_has_keys = true,
};

const struct program trtllm_encoder_program = {
	.name = "trtllm-serve mm_embedding_serve",
	.kind = PROGRAM_SERVER,
	.launcher = &trtllm_launcher,
	.flags = encoder_flags,
	.model_first = true,
	.encodes = true,
};

/* The proxy is a router, but only for prefill and decode servers. */
const struct program trtllm_proxy_program = {
	.name = "trtllm-serve disaggregated",
	.kind = PROGRAM_ROUTER,
	.launcher = &trtllm_launcher,
	.flags = proxy_flags,
	.file_has_keys = true,
	.default_policy = ROUTER_ROUND_ROBIN,
};

const struct program trtllm_client_program = {
	.name = "tensorrt_llm.serve.scripts.benchmark_serving",
	.kind = PROGRAM_CLIENT,
	.launcher = &trtllm_launcher,
	.flags = client_flags,
	.is_module = true,
};

/* Reading a server. */

/* With attention DP, each GPU of the tensor size is a rank of its own. */
static void read_layout(struct server_settings *settings,
			const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	int64_t gpus = knob_take_int(server, KNOB_TP, 1);
	bool has_ranks = knob_take_switch(server, KNOB_DP_ATTENTION, false);

	settings->replicas = 1;
	settings->ranks = has_ranks ? gpus : 1;
	settings->tensor = gpus / settings->ranks;
	/* Helix adds GPUs, which split the weights as the tensor size's do. */
	if (knob_take_int(server, KNOB_CP_TYPE, UNSET) != UNSET) {
		settings->decode_context = knob_take_int(server, KNOB_CP, 1);
		settings->tensor *= settings->decode_context;
	} else if (knob_take_int(server, KNOB_CP, 1) > 1) {
		knob_not_modelled(server, KNOB_CP, "only Helix is modelled");
	}
	if (!model_has_experts(reader->checkpoint))
		return;
	settings->moe_expert = knob_take_int(server, KNOB_EP, UNSET);
	settings->moe_tensor = knob_take_int(server, KNOB_MOE_TP, UNSET);

	int64_t kernels =
		knob_take_int(server, KNOB_EXPERT_KERNELS, EXPERTS_USUAL);

	if (kernels == EXPERTS_WIDEEP)
		invocation_mention(
			server,
			(struct mention){ .name = WIDEEP_NAME,
					  .knob = KNOB_EXPERT_KERNELS });
	if (kernels == EXPERTS_WIDEEP ||
	    (kernels != EXPERTS_USUAL && has_ranks))
		settings->all_to_all = ALL_TO_ALL_WIDE;
	else if (kernels != EXPERTS_USUAL)
		knob_not_modelled(server, KNOB_EXPERT_KERNELS, WHY_KERNELS);
}

/*
 * The newer cache manager, which many models choose for themselves, maximizes
 * utilization whatever the policy. So only turning it off settles that no
 * request is evicted.
 */
static bool read_server(struct server_settings *settings,
			const struct server_reader *reader)
{
	int64_t newer =
		knob_take_int(reader->server, KNOB_CACHE_MANAGER_V2, UNSET);

	read_layout(settings, reader);
	if (newer == 1 || settings->policy == POLICY_MAX_UTILIZATION)
		settings->policy = POLICY_MAX_UTILIZATION;
	else if (newer == UNSET)
		settings->policy = UNSET;
	else if (settings->policy == UNSET)
		settings->policy = POLICY_FCFS;
	return true;
}

/* Writing a server. */

static bool has_nvfp4_experts(const struct model *model)
{
	for (size_t i = 0; i < model->layers.count; i++)
		if (model->layers.items[i].sparse &&
		    model->layers.items[i].dtypes[MODULE_EXPERTS] ==
			    DTYPE_NVFP4)
			return true;
	return false;
}

/* Without WIDEEP, the kernels for wide EP follow the experts' type. */
static void write_wide_experts(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	struct server_facts facts = role_facts(role);
	bool blackwell = role->gpu.architecture / 10 == 10;
	struct invocation *server = writer->server;

	if (!invocation_refusal(server, WIDEEP_NAME))
		knob_set(server, KNOB_EXPERT_KERNELS, EXPERTS_WIDEEP);
	else if (blackwell && facts.model.fp8_block_experts)
		knob_set(server, KNOB_EXPERT_KERNELS, EXPERTS_DEEPGEMM);
	else if (blackwell && has_nvfp4_experts(&role->model))
		knob_set(server, KNOB_EXPERT_KERNELS, EXPERTS_CUTEDSL);
	else
		server_caveat(
			writer,
			"moe_backend has no flag for this GPU and type of "
			"weights, so the engine chooses the exchange");
}

static void write_layout(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct layout *layout = &role->layout;
	struct invocation *server = writer->server;

	knob_set_int(server, KNOB_TP,
		     layout_stage_gpus(layout) / layout->decode_context);
	if (layout->decode_context > 1) {
		knob_set_int(server, KNOB_CP, layout->decode_context);
		knob_set(server, KNOB_CP_TYPE, 0);
		knob_set_int(server, KNOB_CP_STRATEGY,
			     role->worker->kv_cache.block_size);
	}
	if (layout->ranks > 1)
		knob_set(server, KNOB_DP_ATTENTION, true);
	if (layout->ranks > 1 && layout->tensor > layout->decode_context)
		server_caveat(writer,
			      "TensorRT-LLM's attention DP has no tensor "
			      "parallelism inside it, so each GPU is a rank");
	if (!server_spreads_experts(role))
		return;
	knob_set_int(server, KNOB_EP, layout->moe_expert);
	knob_set_int(server, KNOB_MOE_TP, layout->moe_tensor);
	if (role->estimator.moe_backend == MOE_WIDE)
		write_wide_experts(writer);
}

/* Returns whether the newer cache manager could override the role's policy. */
static bool needs_older_manager(const struct role *role)
{
	int policy = role->worker->scheduler.policy;

	if (policy == POLICY_FCFS)
		return role->defaults.maximizes_utilization;
	return policy != POLICY_MAX_UTILIZATION;
}

static void write_scheduler(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *scheduler = &role->worker->scheduler;
	struct invocation *server = writer->server;

	knob_set_int(server, KNOB_SEQUENCES, scheduler->max_sequences);
	knob_set_int(server, KNOB_TOKENS, scheduler->max_batched_tokens);
	knob_set(server, KNOB_CHUNKING,
		 role->config->engine.enable_chunked_prefill);
	if (needs_older_manager(role) &&
	    knob_is_accepted(server, KNOB_CACHE_MANAGER_V2))
		knob_set(server, KNOB_CACHE_MANAGER_V2, false);
	if (scheduler->batch_wait_passes)
		knob_set_int(server, KNOB_WAIT_PASSES,
			     scheduler->batch_wait_passes);
	if (scheduler->batch_wait_ratio > 0)
		knob_set(server, KNOB_WAIT_RATIO, scheduler->batch_wait_ratio);
}

/* Returns whether the configuration routes by what the workers have cached. */
static bool routes_by_cache(const struct config *config)
{
	return config->router.policy == ROUTER_CACHE_AWARE ||
	       config->router.policy == ROUTER_KV;
}

static void write_server(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	int64_t block = role->worker->kv_cache.block_size;

	write_layout(writer);
	write_scheduler(writer);
	server_write_context(writer);
	server_write_memory(writer);
	if (block < 2 || (block & (block - 1)) != 0)
		server_caveat(writer, "TensorRT-LLM needs a block_size that is "
				      "a power of two, from 2");
	if (role->kind != ROLE_AGGREGATED && routes_by_cache(role->config))
		knob_set(writer->server, KNOB_KV_EVENTS, KV_EVENTS);
}

/* The benchmark client's images. */

/* The size of a square counts only if width and height have their defaults. */
static bool read_sides(json_t *mix, struct invocation *client,
		       struct error *error)
{
	int64_t width = knob_take_int(client, KNOB_WIDTH, DEFAULT_IMAGE_SIDE);
	int64_t height = knob_take_int(client, KNOB_HEIGHT, DEFAULT_IMAGE_SIDE);

	(void)error;
	if (width == DEFAULT_IMAGE_SIDE && height == DEFAULT_IMAGE_SIDE) {
		width = knob_take_int(client, KNOB_SQUARE_SIZE,
				      DEFAULT_IMAGE_SIDE);
		height = width;
	}
	client_add_kind(
		mix,
		client_image_size(width, height,
				  knob_take_int(client, KNOB_IMAGES, 1)),
		1);
	return true;
}

static void write_sides(struct invocation *client,
			const struct image_bucket *buckets, size_t count)
{
	(void)count;
	knob_set_int(client, KNOB_WIDTH, buckets->size.width);
	knob_set_int(client, KNOB_HEIGHT, buckets->size.height);
}

/* Wiring servers together. */

/* These addresses go in a here-document, where quotes would not be removed. */
static const char *address_for_proxy(const struct plan *plan,
				     const struct plan_replica *replica)
{
	return arena_printf(plan->arena, "$HOST%zu:%lld", replica->first_host,
			    (long long)replica->port);
}

static void wire_proxy(struct plan *plan)
{
	const struct config *config = plan->set->config;
	struct worker_config *const *workers = config->engine.workers.roles;
	struct invocation *proxy = &plan->router;
	int policy = config->router.policy;

	proxy->program = &trtllm_proxy_program;
	if (routes_by_cache(config)) {
		policy = ROUTER_KV;
		json_append_printf(
			plan->caveats,
			"the proxy's kv_cache_aware policy stands in for the "
			"router that was scored");
	}
	knob_set(proxy, KNOB_ROUTING, policy);
	knob_set(proxy, KNOB_DECODE_ROUTING, policy);
	knob_set_code(proxy, KNOB_FILE, "\"$files/proxy.yaml\"");
	knob_set_code(proxy, KNOB_HOST, "$HOST0");
	knob_set_int(proxy, KNOB_PREFILL_SERVERS,
		     workers[ROLE_PREFILL]->parallelism.replicas);
	knob_set_int(proxy, KNOB_DECODE_SERVERS,
		     workers[ROLE_DECODE]->parallelism.replicas);
	plan_list_replicas(plan, ROLE_PREFILL, address_for_proxy, proxy,
			   KNOB_PREFILL_URLS);
	plan_list_replicas(plan, ROLE_DECODE, address_for_proxy, proxy,
			   KNOB_DECODE_URLS);
}

static void wire_router(struct plan *plan)
{
	if (plan->set->config->engine.mode == MODE_DISAGGREGATED) {
		wire_proxy(plan);
		return;
	}
	json_append_printf(plan->caveats,
			   "TensorRT-LLM has no router for aggregated "
			   "servers, so vLLM's stands before them");
	plan_router(plan, vllm_launcher.router, plan_url);
}

/* Each role but the encoders has an options file, named after the role. */
static void wire_role(const struct plan *plan, enum role_kind kind,
		      struct invocation *server)
{
	if (kind != ROLE_ENCODER)
		knob_set_code(server, KNOB_FILE,
			      arena_printf(plan->arena, "\"$files/%s.yaml\"",
					   role_names[kind]));
}

static const char *mpi_wrapper(const struct plan *plan,
			       const struct plan_replica *replica)
{
	const char *hosts = "";

	for (size_t i = 0; i < replica->hosts; i++)
		hosts = arena_printf(plan->arena, "%s%s$HOST%zu:%lld", hosts,
				     i ? "," : "", replica->first_host + i,
				     (long long)replica->gpus);
	return arena_printf(
		plan->arena,
		"mpirun -n %lld -H \"%s\" \\\n\t\ttrtllm-llmapi-launch ",
		(long long)role_gpus(plan_role(plan, replica)), hosts);
}

/* The first host of a wide replica starts the processes of all the others. */
static void wire_process(struct plan_process *process, const struct plan *plan,
			 const struct plan_replica *replica)
{
	if (process->host > replica->first_host)
		process->started_elsewhere = arena_printf(
			plan->arena, "mpirun on host %zu starts the ranks here",
			replica->first_host);
	else if (replica->hosts > 1)
		process->wrapper = mpi_wrapper(plan, replica);
}

const struct launcher trtllm_launcher = {
	.server = &trtllm_server_program,
	.encoder = &trtllm_encoder_program,
	.router = &trtllm_proxy_program,
	.client = &trtllm_client_program,
	.release_image = "tensorrt-llm/release",
	.registry = "nvcr.io/nvidia/",
	.tag_prefix = "",
	.prometheus = {
		.queued = "trtllm_num_requests_waiting",
		.running = "trtllm_num_requests_running",
		.kv_usage = "trtllm_kv_cache_utilization",
		.requests = "trtllm_request_success_total",
		.needs = "return_perf_metrics and enable_iter_perf_stats in their options",
	},
	.server_rules = {
		.read = read_server,
		.write = write_server,
		.read_speculation = trtllm_read_speculation,
		.write_speculation = trtllm_write_speculation,
		.read_tiers = trtllm_read_tiers,
		.write_tiers = trtllm_write_tiers,
		.overlap_key = "host_loop",
		.interval_key = "scheduler.prefill_decode_interval",
		.role_hint = "CONTEXT or GENERATION",
		.encoder_batch_knob = KNOB_SEQUENCES,
	},
	.client_rules = {
		.draw = DRAW_AROUND,
		.output_tokens = 128,
		.text_protocol = "openai",
		.chat_protocol = "openai-chat",
		.even_burstiness = EVEN_BURSTINESS,
		.image_position = IMAGES_LAST,
		.read_images = read_sides,
		.write_images = write_sides,
	},
	.fleet_rules = {
		.wire_router = wire_router,
		.wire_role = wire_role,
		.wire_process = wire_process,
		.first_token = UNSET,
		.encoder_caveat =
			"the proxy that sends images to the encoder servers "
			"is not launched, as TensorRT-LLM has none; the "
			"workers load the vision tower too",
	},
};
