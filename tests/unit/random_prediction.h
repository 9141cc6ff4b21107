/*
 * This header draws random predictions as YAML, with the traces that they name,
 * for the soak test. Most are legal. The text is made from patterns
 * (pattern.h), in which (a|b) is a choice and #1-9 a number in that range.
 */
#ifndef TESTS_RANDOM_PREDICTION_H
#define TESTS_RANDOM_PREDICTION_H

#include "base/number.h"
#include "pattern.h"
#include "record/engine_spec.h"

#define TRACE_PATH "trace"

struct sample_model {
	const char *name;
	bool tower, experts;
	bool tiles;	   /* its images have no pixel budget */
	bool clips;	   /* it takes video */
	bool builtin_host; /* the built-in host table is for its images */
	bool recurrent;	   /* its state takes the room of thousands of tokens */
	bool large;	   /* it needs eight GPUs */
};

static const struct sample_model sample_models[] = {
	{ "Qwen/Qwen3-VL-2B-Instruct", .tower = true, .clips = true,
	  .builtin_host = true },
	{ "Qwen/Qwen3-VL-8B-Instruct", .tower = true, .clips = true,
	  .builtin_host = true },
	{ "Qwen/Qwen3-VL-30B-A3B-Instruct", .tower = true, .clips = true,
	  .experts = true, .builtin_host = true },
	{ "Qwen/Qwen2.5-VL-3B-Instruct", .tower = true, .clips = true },
	{ "Qwen/Qwen3.5-27B", .tower = true, .clips = true, .recurrent = true },
	{ "Qwen/Qwen3.5-35B-A3B", .tower = true, .clips = true,
	  .recurrent = true, .experts = true },
	{ "OpenGVLab/InternVL3-8B", .tower = true, .tiles = true },
	{ "google/gemma-3-4b-it", .tower = true, .tiles = true },
	{ "meta-llama/Llama-3.1-8B" },
	{ "Qwen/Qwen3-Next-80B-A3B-Instruct", .experts = true,
	  .recurrent = true, .large = true },
	{ "Qwen/Qwen3-32B-FP8" },
	{ "openai/gpt-oss-20b", .experts = true },
	{ "meta-llama/Llama-4-Scout-17B-16E-Instruct", .experts = true,
	  .large = true },
	{ "deepseek-ai/DeepSeek-V3.2", .experts = true, .large = true },
	{ "nvidia/Kimi-K2.5-NVFP4", .experts = true, .large = true },
};

/* What kernels are priced for. Predictions that share it compile sooner. */
struct setup {
	const struct sample_model *model;
	int backend;
	uint64_t seed; /* of the GPU, the types and the calibration */
};

/* A prediction being written, with the choices that several sections obey. */
struct draft {
	struct setup setup;
	struct random *random;
	struct buffer *out;
	bool split, images, pooled, unchunked, tokenizes;
};

static void put(struct draft *draft, const char *pattern)
{
	pattern_expand(draft->out, pattern, draft->random);
}

static bool one_in(struct draft *draft, int64_t n)
{
	return random_between(draft->random, 1, n) == 1;
}

static struct setup draw_setup(struct random *random)
{
	struct setup setup;

	setup.model = &sample_models[random_between(
		random, 0, COUNT_OF(sample_models) - 1)];
	setup.backend = (int)random_between(random, 0, BACKEND_TRTLLM);
	setup.seed = (uint64_t)random_between(random, 0, INT32_MAX);
	return setup;
}

static void put_setup(struct buffer *out, const struct setup *setup)
{
	static const char *const releases[] = {
		[BACKEND_VLLM] = "(|  backend_version: 0.(11|19|30|33|35).0\n)",
		[BACKEND_SGLANG] = "(|  backend_version: 0.5.(10|19|22)\n)",
		[BACKEND_TRTLLM] = "(|  backend_version: 1.(0|2).0\n)",
	};
	struct random random = random_stream(setup->seed, 0);

	buffer_printf(out, "engine:\n  model: %s\n  backend: %s\n",
		      setup->model->name, backend_names[setup->backend]);
	pattern_expand(
		out,
		setup->model->large
			? "  hardware: (h200_sxm|b200_sxm|gb300)\n"
			: "  hardware: (a100_sxm|h100_sxm|h200_sxm|"
			  "b200_sxm|b300_sxm|gb200|rtx_pro_6000_server)\n",
		&random);
	pattern_expand(
		out,
		"(|||  kvcache_quant_mode: fp8\n)"
		"(||||  gemm_quant_mode: (fp8|fp8_block|int4_wo|nvfp4)\n)"
		"(||||  database_mode: SOL\n)"
		"(|||  fit_context: (true|false)\n)"
		"(|||  allow_long_context: true\n)"
		"(|  calibration: {alone: (true|false), constants: [\n"
		"    {name: (arithmetic|gemm|experts|collective|tower|"
		"decode_attention|gemm_excess), value: #0-3.5},\n"
		"    {name: (pass_ms|row_us|launch_us|chunk_us), value: "
		"#0-50},\n"
		"    {name: (request_ms|accept_ms|token_us|handoff_ms), "
		"value: #0-50},\n"
		"    {name: (preprocess_us|feature_us|ipc_feature_us|"
		"broadcast_us|image_ms), value: #0-50}]}\n)",
		&random);
	pattern_expand(out, releases[setup->backend], &random);
	if (setup->model->experts && setup->backend == BACKEND_SGLANG)
		pattern_expand(out, "(|||  moe_backend: deepep_moe\n)",
			       &random);
}

/* SGLang takes context parallelism with far more models than the others. */
static bool draws_context(struct draft *draft)
{
	return one_in(draft, draft->setup.backend == BACKEND_SGLANG ? 2 : 6);
}

static void put_layout(struct draft *draft)
{
	const struct sample_model *model = draft->setup.model;

	put(draft, "      parallelism: {replicas: (1|1|#1-5|#1-5|#1-40), ");
	if (draws_context(draft))
		put(draft, model->large
				   ? "(tensor: 8, decode_context: (2|4|8)|"
				     "prefill_context: 8, moe_expert: 8)}\n"
				   : "(tensor: 8, decode_context: 2|tensor: 2, "
				     "prefill_context: 2)}\n");
	else if (model->large)
		put(draft, "(tensor: 8|attention_data: 8, moe_expert: 8|"
			   "tensor: 4, pipeline: 2)}\n");
	else if (model->experts && one_in(draft, 2))
		put(draft, "(attention_data: (2|4)|attention_data: 2, tensor: "
			   "2, moe_expert: 4|tensor: 2, moe_expert: 2)}\n");
	else
		put(draft,
		    "(tensor: 1|tensor: 2|tensor: 2|pipeline: (2|3))}\n");
}

static void put_scheduler(struct draft *draft)
{
	static const char *const own[] = {
		[BACKEND_VLLM] = "(|async_scheduling: false, )"
				 "(|||prefill_schedule_interval: #1-5)",
		[BACKEND_SGLANG] = "policy: (fcfs|lpm|lof), "
				   "(|skip_finishing_rows: (true|false), )"
				   "(|||prefill_decode_interval: #0-5, )"
				   "(|||receive_interval: #1-10)",
		[BACKEND_TRTLLM] =
			"policy: (guaranteed_no_evict|max_utilization), "
			"(||batch_wait_passes: #0-9, batch_wait_ratio: 0.#1-9)",
	};

	put(draft, "      scheduler: {(|max_batched_tokens: #64-4096, )"
		   "(|max_sequences: #1-64, |max_sequences: #1-64, )"
		   "(|||cuda_graph_max_rows: #1-64, )"
		   "(|||prefill_graph_tokens: #0-2048, )");
	if (draft->setup.backend == BACKEND_SGLANG && !draft->unchunked)
		put(draft, "(||mixed_chunk: true, )");
	put(draft, own[draft->setup.backend]);
	put(draft, "}\n");
	if (draft->setup.backend != BACKEND_VLLM)
		put(draft, "(|      host_loop: (true|false)\n)");
	put(draft, "(|||||      cuda_graphs: false\n)"
		   "(||||      stream_interval: #1-9\n)");
}

static void put_offload(struct draft *draft)
{
	static const char *const own[] = {
		[BACKEND_VLLM] = "(|connector: lmcache, )",
		[BACKEND_SGLANG] = ("write_policy: (write_through|write_back|"
				    "write_through_selective), "),
		[BACKEND_TRTLLM] = "",
	};

	put(draft, "host_offload: {");
	put(draft, own[draft->setup.backend]);
	put(draft,
	    "(size_gib: #1-99|num_host_blocks: #500-9000)"
	    "(|, h2d_bandwidth_gbps: #1-64)(|, d2h_bandwidth_gbps: #1-64)"
	    "(|||, scope: cluster_shared)}, "
	    "(||g3_offload: {size_gib: #1-99(|, scope: cluster_shared)}, )");
}

/* A small cache makes for evictions, preemptions and rejections. */
static void put_cache(struct draft *draft, enum role_kind role)
{
	put(draft, "      kv_cache: {");
	if (role != ROLE_DECODE && one_in(draft, 5))
		put_offload(draft);
	else
		put(draft, "(|||prefix_caching: false, )");
	if (role == ROLE_DECODE && draft->setup.backend == BACKEND_SGLANG)
		put(draft, "(|decode_radix_cache: true, )");
	if (draft->setup.model->recurrent ||
	    (draft->images && draft->setup.model->tiles)) {
		put(draft, "(|block_size: 16, capacity: {type: fixed, blocks: "
			   "#300-3000})}\n");
		return;
	}
	put(draft, "(|capacity: {memory_fraction: 0.(8#0-9|9#0-5)}|"
		   "capacity: {max_tokens: #4000-40000}|"
		   "block_size: 1, capacity: {type: fixed, blocks: #400-6000}|"
		   "block_size: 16, capacity: {type: fixed, blocks: #25-400}|"
		   "bytes_per_token: 1000, capacity: {type: fixed, bytes: "
		   "#400000-9000000}|"
		   "block_size: #2-128, capacity: {type: fixed, blocks: "
		   "#20-400})}\n");
}

static bool has_host_table(const struct draft *draft)
{
	return draft->images && draft->setup.backend == BACKEND_SGLANG &&
	       draft->setup.model->builtin_host;
}

static void put_front(struct draft *draft)
{
	bool sglang = draft->setup.backend == BACKEND_SGLANG;

	if (has_host_table(draft) && !draft->pooled && !draft->tokenizes &&
	    one_in(draft, 3))
		put(draft, "      host_profile: builtin\n");
	else if (!draft->tokenizes && one_in(draft, 3))
		put(draft, "      frontend: {stages: [(|{service_ms: #0-9}, )"
			   "({workers: #1-4, service_ms: #0-50}|{workers: 2, "
			   "service_ms: #0-50, concurrency_scale: [1, "
			   "#1-3.5]})]}\n");
	if (draft->images && !draft->pooled) {
		put(draft, "      vision: {encoder_parallel: (tp|dp), ");
		put(draft,
		    sglang ? "cache_mib: #0-200(|, cuda_ipc: true)}\n" : "}\n");
	}
}

static void put_worker(struct draft *draft, enum role_kind role)
{
	buffer_printf(draft->out, "    %s:\n", role_names[role]);
	if (draft->split)
		put(draft, "(|||||||      hardware: b200_sxm\n)");
	put(draft, "(|||||||      context_length: #400-4000\n)");
	put_layout(draft);
	put_scheduler(draft);
	put_cache(draft, role);
	put(draft,
	    "(||||      timing: {type: polynomial}\n|"
	    "      timing: {type: fixed, prefill_ms: #0-40, decode_ms: "
	    "#0-9(|.5)(|, vision_ms: #0-20)}\n|"
	    "      timing: {type: fixed, prefill_ms: 2, decode_ms: 1}\n)");
	if (role != ROLE_DECODE)
		put_front(draft);
}

static void put_engine(struct draft *draft)
{
	put_setup(draft->out, &draft->setup);
	put(draft, "(||||  context_length: #200-4000\n)");
	if (draft->unchunked)
		put(draft, "  enable_chunked_prefill: false\n");
	else
		put(draft, "(|  enable_chunked_prefill: true\n)");
	if (draft->tokenizes)
		put(draft, "  tokenization: {workers: #1-3, base_ms: #0-5, "
			   "per_input_token_us: #0-30}\n");
	if (one_in(draft, 4))
		put(draft, "  speculation: {kind: "
			   "(eagle|eagle3|eagle3|dflash|ngram|mtp), "
			   "(num_speculative_tokens: #2-7(|, "
			   "acceptance_length: #1-2.#0-9)|"
			   "num_speculative_tokens: 3, acceptance_rates: "
			   "[0.#5-9, 1, 0.#0-9]|"
			   "num_speculative_tokens: 4, schedule: [{up_to: "
			   "#1-4, num_speculative_tokens: 4}, "
			   "{up_to: #5-9, num_speculative_tokens: #0-3}])}\n");
	if (draft->split)
		put(draft, "  mode: disaggregated\n"
			   "  kv_transfer: {(|bandwidth_gb_per_second: #1-99, )"
			   "(|||bytes_per_token: #1-999999, )"
			   "first_token: (decode|prefill), "
			   "timing_mode: (destination_missing|full_prompt)}\n");
	put(draft, "  workers:\n");
	if (draft->pooled && has_host_table(draft) && one_in(draft, 3))
		put(draft, "    encoder: {mode: native, replicas: #1-4, "
			   "host_profile: builtin, "
			   "transfer: {bandwidth_gb_per_second: #1-99}}\n");
	else if (draft->pooled)
		put(draft,
		    "    encoder: {replicas: #1-4, batch_size: #1-8, "
		    "(|||tensor: 2, )(|||hardware: l40s, )"
		    "(||timing: {type: fixed, forward_ms: #0-20, vision_ms: "
		    "#0-9}, )\n      (mode: analytical|mode: native, "
		    "transfer: {bandwidth_gb_per_second: #1-99}, "
		    "frontend: {stages: [{service_ms: #0-30}]}|mode: native, "
		    "transfer: {bandwidth_gb_per_second: 1}, "
		    "frontend: {stages: [{service_ms: 1}]})}\n");
	put_worker(draft, draft->split ? ROLE_PREFILL : ROLE_AGGREGATED);
	if (draft->split)
		put_worker(draft, ROLE_DECODE);
	put(draft,
	    "router: {(|retries: #0-3, )"
	    "(|||rank_policy: (round_robin|least_loaded), )"
	    "(||health_check: {interval_seconds: 0.0#1-9, failures: #1-3}, )"
	    "(|policy: (round_robin|least_loaded|cache_aware)|"
	    "policy: (least_loaded|cache_aware)|"
	    "policy: kv_router(|, temperature: 0.#1-9)"
	    "(|, overlap_score_credit: #0-3)(|, prefill_load_scale: #0-3))}\n");
}

#define FAULT                                                             \
	"{at_seconds: (0.0#0-9|0.#1-9|#1-3)(|, node: 0|, replica: (0|1))" \
	"(|, detect_seconds: 0.#0-9)(|, restart_seconds: "                \
	"(0.0#0-9|0.#1-9|#1-3))}"

/* Runs are short, so faults come early and the autoscaler acts often. */
static void put_upkeep(struct draft *draft)
{
	if (one_in(draft, 4))
		put(draft, "faults: [" FAULT "(||, " FAULT ")]\n");
	if (one_in(draft, 4))
		put(draft,
		    "autoscaler: {interval_seconds: 1, max_replicas: #2-5"
		    ", compare: (true|false)"
		    "(|, min_replicas: 2)(|, grace_seconds: #0-1)"
		    "(|, startup_seconds: #0-2|, startup_seconds: 0.#1-9), "
		    "(metric: (queue|running|concurrency|kv_usage|rps|gpu)"
		    "(|, target: 0.#1-9)"
		    "(|, behavior: {scale_down: {window_seconds: #0-2}})|"
		    "policy: planner(|, predictor: constant)"
		    "(|, load_scaling: true, load_interval_seconds: 1))}\n");
}

#define PROMPT                                                \
	"(#1-600|(#1-600|#1-600|#1-20000)|{uniform: [#1-50, " \
	"#50-900]}|{lognormal: {mean: "                       \
	"#9-200, std: "                                       \
	"#0-99}})"
#define REPLY                                                                  \
	"(#1-60|#1-900|{uniform: [1, #1-120]}|{lognormal: {mean: #1-40, std: " \
	"#0-30}})"
#define SIZE "width: #28-700, height: #28-700"
#define HELD "(|||, max_concurrency: #1-9)"
#define WARMUP "(|||, warmup_requests: #1-4)"

/* The unit is what is counted: requests or sessions. */
static void put_load(struct draft *draft, const char *unit)
{
	struct buffer pattern = { 0 };

	buffer_printf(&pattern,
		      "  load: {(type: concurrency, concurrency: #1-24" WARMUP
		      "|"
		      "type: (poisson(|, burstiness: 0.#1-9), seed: #0-999|"
		      "constant_rate), %s_per_second: #1-999" HELD WARMUP ")}\n"
		      "  stop: {%s: #%s"
		      "(|||||, max_virtual_time_seconds: 0.#1-99)}\n",
		      unit, unit, *unit == 's' ? "1-10" : "3-40");
	/* A capacity load would grow too long for --check; traces have one. */
	if (one_in(draft, 25))
		put(draft,
		    "  load: {type: kv_capacity_fraction, fraction: 0.#1-9}\n");
	else
		put(draft, buffer_string(&pattern));
	if (!strstr(buffer_string(draft->out), "  stop:"))
		buffer_printf(draft->out, "  stop: {%s: 12}\n", unit);
	buffer_release(&pattern);
}

static void put_synthetic(struct draft *draft)
{
	put(draft, "    output_tokens: " REPLY "\n"
		   "(    input_tokens: " PROMPT "\n|"
		   "    input_tokens: {uniform: [128, #128-900]}\n"
		   "    cached_prefix_tokens: #1-128\n)");
	if (draft->images && draft->setup.model->clips && one_in(draft, 2)) {
		put(draft, "    video: {width: #64-320, height: #64-240, "
			   "(seconds: #1-9|frames: #2-40), fps: #1-30"
			   "(|, identity: {pool: #1-3})}\n");
	} else if (draft->images) {
		put(draft, "    images: {(" SIZE ", count: #1-4|sizes: [{" SIZE
			   "}, {" SIZE ", count: 2}]|mix: [{count: "
			   "0}, {" SIZE "}, {" SIZE ", count: #1-5}])"
			   "(|, identity: {pool: #1-9})");
		put(draft, draft->setup.model->tiles
				   ? "}\n"
				   : "(|||, max_pixels: #70000-300000)}\n");
	}
	put(draft, "(|||    image_position: (first|after_prefix|last)\n)"
		   "(|||    add_template: true\n)");
	if (one_in(draft, 6))
		put(draft, "  load: {schedule: [[0, #0-20], [0.#1-9, #9-60], "
			   "[#1-3, #0-9]]}\n");
	else
		put_load(draft, "requests");
}

static void put_sessions(struct draft *draft)
{
	put(draft, "    type: synthetic-session\n"
		   "    new_input_tokens_per_turn: " PROMPT "\n"
		   "    output_tokens_per_turn: " REPLY "\n"
		   "    session: {turns: #2-5, inter_turn_delay_ms: #0-500"
		   "(|, shared_prefix_ratio: 0.#1-9, prefix_groups: #1-3)}\n");
	put_load(draft, "sessions");
}

/* Writes a trace as request lines, the only format that can cancel one. */
static void put_requests(struct draft *draft)
{
	int64_t count = random_between(draft->random, 2, 30);

	for (int64_t i = 0, ms = 0, session = 0; i < count; i++) {
		bool follows = i > 1 && one_in(draft, 4);

		if (!follows)
			session++;
		if (i == 1 || one_in(draft, 2)) /* or they have no rate */
			ms += random_between(draft->random, 1, 40);
		buffer_printf(draft->out,
			      "{\"type\":\"request\",\"session_id\":%d,",
			      (int)session);
		if (follows)
			put(draft, "\"delay_ms\":#0-99,(|\"extends\":true,)");
		else
			buffer_printf(draft->out, "\"arrival_ms\":%d,",
				      (int)ms);
		if (!follows)
			put(draft, "(|\"block_size\":256,\"hash_ids\":[#0-2,"
				   "#3-9,#10-40],)");
		if (draft->images)
			put(draft, "(|\"images\":[(|{\"id\":1,\"width\":300,"
				   "\"height\":200},){\"width\":#28-700,"
				   "\"height\":#28-700}],)");
		put(draft, "(||\"cancel_ms\":#0-400,)\"input_tokens\":#1-768,"
			   "\"output_tokens\":#1-90}\n");
	}
}

/* Writes the tasks of agents, whose requests wait for each other. */
static void put_tasks(struct draft *draft)
{
	for (int64_t i = random_between(draft->random, 1, 6); i > 0; i--)
		put(draft, "{\"num_turns\":2,\"input_prompt_length\":#1-600,"
			   "\"assistant_response_length\":[#1-40,#1-40],"
			   "\"tool_call_output_length\":[#1-200,#1-200],"
			   "\"tool_call_latency\":[0.#0-9,#0-2],"
			   "\"final_assistant_response_length\":#1-40}\n");
}

static void put_trace(struct draft *draft, struct buffer *trace)
{
	struct draft rows = *draft;

	rows.out = trace;
	put(draft, "    type: trace\n    paths: [" TRACE_PATH "]\n");
	if (!draft->images && one_in(draft, 3)) {
		put_tasks(&rows);
		put(draft, "    format: applied_compute_agentic\n"
			   "  load: {type: concurrency, concurrency: #1-4}\n");
		return;
	}
	put_requests(&rows);

	/* Replay refuses to find the capacity of passes that take no time. */
	bool takes_time = !strstr(buffer_string(draft->out), "prefill_ms: 0,");

	put(draft, "  load: {");
	put(draft, one_in(draft, 25) && takes_time
			   ? "type: capacity}\n"
			   : "(type: trace_timestamps(|, speedup: #1-9)" HELD
			     "|type: concurrency, concurrency: #1-16)}\n");
}

/* Appends to both buffers; to the second only if the traffic is a trace. */
static void draw_prediction(struct buffer *yaml, struct buffer *trace,
			    struct setup setup, struct random *random)
{
	struct draft draft = { .setup = setup, .random = random, .out = yaml };

	draft.split = one_in(&draft, 3);
	draft.images = setup.model->tower && !one_in(&draft, 4);
	draft.pooled = draft.images && one_in(&draft, 3);
	draft.unchunked = one_in(&draft, 7);
	draft.tokenizes = one_in(&draft, 8);
	put_engine(&draft);
	put_upkeep(&draft);
	put(&draft,
	    "evaluation:\n  sla: {(e2e_ms: #50-5000|ttft_ms: #20-999, "
	    "itl_ms: #2-99(|, max_itl_ms: #9-999))(|, attainment: 0.#5-9)}\n"
	    "(||  cost: {gpu_hour: #1-9}\n)traffic:\n  source:\n");
	if (one_in(&draft, 3))
		put_trace(&draft, trace);
	else if (!draft.images && one_in(&draft, 2))
		put_sessions(&draft);
	else
		put_synthetic(&draft);
	put(&draft, "(|||||  scale: {(input_tokens|output_tokens|reuse|rate): "
		    "(0.#5-9|1.#1-9)}\n)");
}

#endif
