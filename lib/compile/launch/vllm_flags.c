/*
 * This file lists vLLM's programs, their flags, and the releases that have
 * them. vllm.c says what the flags that are modelled mean.
 */
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

static const struct flag server_flags[] = {
	{ "--model", FLAG_TEXT, KNOB_MODEL },
	{ "--config", FLAG_FILE, KNOB_FILE },
	ADDRESS_FLAGS,
	{ "--tensor-parallel-size -tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size -pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size -dp", FLAG_COUNT, KNOB_DP },
	{ "--enable-expert-parallel -ep", FLAG_SWITCH, KNOB_EP },
	{ "--all2all-backend", FLAG_CHOICE, KNOB_ALL_TO_ALL,
	  "allgather_reducescatter deepep_high_throughput deepep_low_latency" },
	{ "--nnodes -n", FLAG_ANY, KNOB_NODES, .effect = IRRELEVANT },
	{ "--node-rank -r", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--headless", FLAG_SWITCH, KNOB_HEADLESS },
	{ "--master-addr", FLAG_ANY, KNOB_LEADER, .effect = IRRELEVANT },
	{ "--master-port", FLAG_ANY, KNOB_LEADER_PORT, .effect = IRRELEVANT },
	{ "--data-parallel-address -dpa", FLAG_ANY, KNOB_DP_LEADER,
	  .effect = IRRELEVANT },
	{ "--max-num-seqs", FLAG_COUNT, KNOB_SEQUENCES },
	{ "--max-num-batched-tokens", FLAG_COUNT, KNOB_TOKENS },
	{ "--enable-chunked-prefill", FLAG_SWITCH, KNOB_CHUNKING },
	{ "--scheduling-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs" },
	{ "--prefill-schedule-interval", FLAG_COUNT, KNOB_INTERVAL },
	{ "--async-scheduling", FLAG_SWITCH, KNOB_OVERLAP },
	{ "--max-model-len", FLAG_LIMIT, KNOB_CONTEXT, "auto" },
	{ "--enforce-eager", FLAG_SWITCH, KNOB_EAGER },
	{ "--quantization -q", FLAG_TEXT, KNOB_QUANTIZATION },
	{ "--kv-cache-dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "bfloat16|float16 fp8|fp8_e4m3|fp8_e5m2 int8_per_token_head auto" },
	{ "--block-size", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "--enable-prefix-caching", FLAG_SWITCH, KNOB_PREFIX_CACHING },
	{ "--gpu-memory-utilization", FLAG_NUMBER, KNOB_FRACTION },
	{ "--num-gpu-blocks-override", FLAG_SIZE, KNOB_CAPACITY },
	{ "--kv-cache-memory-bytes", FLAG_SIZE, KNOB_CAPACITY_BYTES },
	{ "--kv-transfer-config.kv_connector", FLAG_CHOICE, KNOB_CONNECTOR,
	  "NixlConnector|MooncakeConnector|P2pNcclConnector" },
	{ "--kv-transfer-config.kv_role", FLAG_CHOICE, KNOB_ROLE,
	  "kv_both kv_producer kv_consumer" },
	{ "VLLM_NIXL_SIDE_CHANNEL_HOST", FLAG_ANY, KNOB_HANDSHAKE_HOST,
	  .effect = IRRELEVANT },
	{ "VLLM_NIXL_SIDE_CHANNEL_PORT", FLAG_ANY, KNOB_HANDSHAKE_PORT,
	  .effect = IRRELEVANT },
	{ "--mm-encoder-only", FLAG_SWITCH, KNOB_ENCODER_ONLY },
	{ "--ec-transfer-config.ec_connector", FLAG_ANY,
	  KNOB_EMBEDDING_CONNECTOR, .effect = IRRELEVANT },
	{ "--ec-transfer-config.ec_role", FLAG_CHOICE, KNOB_EMBEDDING_ROLE,
	  "ec_consumer ec_producer" },
	{ "--ec-transfer-config.ec_connector_extra_config.shared_storage_path",
	  FLAG_ANY, KNOB_EMBEDDING_FOLDER, .effect = IRRELEVANT },
	{ "--mm-encoder-tp-mode", FLAG_CHOICE, KNOB_ENCODER_DP,
	  "weights data" },
	{ "--mm-processor-kwargs.min_pixels", FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-processor-kwargs.max_pixels", FLAG_COUNT, KNOB_MAX_PIXELS },

	{ "--trust-remote-code --enable-auto-tool-choice --enable-log-* "
	  "--disable-log-* --disable-uvicorn-access-log --disable-fastapi-docs "
	  "--enable-prompt-tokens-details --enable-request-id-headers "
	  "--enable-force-include-usage --enable-server-load-tracking "
	  "--allow-credentials --use-tqdm-on-load --enable-sleep-mode",
	  FLAG_SWITCH, .effect = IRRELEVANT },
	{ "--uds --root-path --allowed-* --middleware --uvicorn-log-level "
	  "--max-log-len --response-role --generation-config "
	  "--override-generation-config --code-revision --tokenizer-revision "
	  "--config-format --hf-token --safetensors-load-strategy "
	  "--distributed-executor-backend --data-parallel-size-local -dpl "
	  "--data-parallel-start-rank -dpr --data-parallel-rpc-port -dpp "
	  "--data-parallel-backend -dpb --prefix-caching-hash-algo "
	  "--kv-events-config* --kv-transfer-config.* --ec-transfer-config.* "
	  "--max-logprobs --swap-space "
	  "VLLM_LOGGING_* VLLM_API_KEY VLLM_HOST_IP VLLM_USE_V1 "
	  "VLLM_CACHE_ROOT "
	  "VLLM_WORKER_MULTIPROC_METHOD VLLM_ALLOW_LONG_MAX_MODEL_LEN "
	  "VLLM_NO_USAGE_STATS VLLM_ENGINE_READY_TIMEOUT_S",
	  .effect = IRRELEVANT },
	{ "--dtype", .words = "auto|bfloat16|float16|half",
	  .effect = UNSUPPORTED, .why = WHY_DTYPE },
	{ "--speculative-config* -sc --spec-*", .effect = UNSUPPORTED,
	  .why = WHY_SPECULATION },
	{ "--cpu-offload-* --kv-offloading-* --offload-*", .words = "0",
	  .effect = UNSUPPORTED, .why = WHY_OFFLOAD },
	{ "--enable-lora --lora-* --max-lora* --max-cpu-loras",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_LORA },
	{ "--decode-context-parallel-size -dcp --prefill-context-parallel-size "
	  "-pcp",
	  .words = "1", .effect = UNSUPPORTED, .why = WHY_CONTEXT_PARALLEL },
	{ "--compilation-config* -cc* -O* --attention-* --moe-backend "
	  "--cudagraph-* --max-cudagraph-capture-size "
	  "--disable-custom-all-reduce",
	  .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--enable-dbo --dbo-*", .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_BATCH_OVERLAP },
	{ "--enable-eplb --eplb-*", .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_EXPERT_BALANCING },
	{ "--long-prefill-token-threshold --scheduler-cls "
	  "--disable-chunked-mm-input",
	  .words = "0|false", .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "--hf-overrides* --hf-config-path --language-model-only",
	  .effect = UNSUPPORTED, .why = WHY_MODEL_OVERRIDE },
	{ "--limit-mm-per-prompt*", .effect = UNSUPPORTED,
	  .why = WHY_IMAGE_LIMIT },
	{ "--api-server-count -asc --mm-processor-cache-*",
	  .effect = UNSUPPORTED, .why = WHY_FRONTEND },
	{ NULL },
};

static const struct flag router_flags[] = {
	ROUTER_FLAGS("--vllm-pd-disaggregation"),
	{ NULL },
};

static const struct flag client_flags[] = {
	CLIENT_FLAGS,
	{ "--dataset-name", FLAG_CHOICE, KNOB_DATASET, "random random-mm" },
	{ "--random-input-len --input-len", FLAG_COUNT, KNOB_INPUT },
	{ "--random-output-len --output-len", FLAG_COUNT, KNOB_OUTPUT },
	{ "--random-range-ratio.input", FLAG_NUMBER, KNOB_INPUT_RANGE_RATIO },
	{ "--random-range-ratio.output", FLAG_NUMBER, KNOB_OUTPUT_RANGE_RATIO },
	{ "--random-mm-base-items-per-request", FLAG_WHOLE, KNOB_IMAGES },
	{ "--random-mm-limit-mm-per-prompt.image", FLAG_WHOLE,
	  KNOB_IMAGE_LIMIT },
	{ "--random-mm-limit-mm-per-prompt.video", FLAG_ANY, KNOB_VIDEO_LIMIT,
	  .effect = IRRELEVANT },
	{ "--random-mm-bucket-config", FLAG_TEXT, KNOB_IMAGE_SIZES },
	{ "--num-warmups", FLAG_WHOLE, KNOB_WARMUP },
	VLLM_CLIENT_FLAGS,
	{ "--random-mm-num-mm-items-range-ratio", .words = "0|0.0",
	  .effect = UNSUPPORTED,
	  .why = "every request gets the base number of images" },
	{ "--ramp-up-*", .effect = UNSUPPORTED, .why = "the load is steady" },
	{ NULL },
};

const struct program vllm_server = {
	.name = "vllm serve|vllm.entrypoints.openai.api_server",
	.kind = PROGRAM_SERVER,
	.launcher = &vllm_launcher,
	.flags = server_flags,
	.model_first = true,
	.negates = true,
};

const struct program vllm_router = {
	.name = "vllm-router|vllm_router.launch_router",
	.kind = PROGRAM_ROUTER,
	.launcher = &vllm_launcher,
	.flags = router_flags,
	.default_policy = ROUTER_CACHE_AWARE,
};

const struct program vllm_client = {
	.name = "vllm bench serve",
	.kind = PROGRAM_CLIENT,
	.launcher = &vllm_launcher,
	.flags = client_flags,
};
