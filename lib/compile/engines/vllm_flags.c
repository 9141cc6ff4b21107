/*
 * This file lists vLLM's programs, their flags, and the releases that have
 * them. vllm.c says what the flags that are modelled mean.
 */
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

/* The spellings of a member of the flags that take the most JSON. */
#define SPECULATIVE(member) "--speculative-config." member " -sc." member
#define COMPILATION(member) "--compilation-config." member " -cc." member
#define EXTRA(member) "--kv-transfer-config.kv_connector_extra_config." member

#define ATTENTION_BACKEND                                 \
	"--attention-backend --attention-config.backend " \
	"VLLM_ATTENTION_BACKEND"

static const struct flag server_flags[] = {
	{ "--model", FLAG_TEXT, KNOB_MODEL },
	{ "--hf-overrides --hf-overrides*", FLAG_OBJECT, KNOB_MODEL_OVERRIDES },
	{ "--rope-scaling", FLAG_TEXT, KNOB_ROPE_SCALING },
	{ "--config", FLAG_FILE, KNOB_FILE },
	TRUST_FLAG("--trust-remote-code"),
	ADDRESS_FLAGS,
	{ "--tensor-parallel-size -tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size -pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size -dp", FLAG_COUNT, KNOB_DP },
	{ "--decode-context-parallel-size -dcp", FLAG_COUNT, KNOB_DCP },
	{ "--prefill-context-parallel-size -pcp", FLAG_COUNT, KNOB_CP },
	{ "--enable-expert-parallel -ep", FLAG_SWITCH, KNOB_EP },
	{ "--all2all-backend VLLM_ALL2ALL_BACKEND", FLAG_CHOICE,
	  KNOB_ALL_TO_ALL,
	  "allgather_reducescatter deepep_high_throughput deepep_low_latency" },
	{ "--nnodes -n", FLAG_ANY, KNOB_NODES, .effect = IRRELEVANT },
	{ "--node-rank -r", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--data-parallel-start-rank -dpr", FLAG_WHOLE, KNOB_FIRST_RANK },
	{ "--headless", FLAG_SWITCH, KNOB_HEADLESS },
	{ "--master-addr", FLAG_ANY, KNOB_LEADER, .effect = IRRELEVANT },
	{ "--master-port", FLAG_ANY, KNOB_LEADER_PORT, .effect = IRRELEVANT },
	{ "--data-parallel-address -dpa", FLAG_ANY, KNOB_DP_LEADER,
	  .effect = IRRELEVANT },
	{ "--max-num-seqs", FLAG_COUNT, KNOB_SEQUENCES },
	{ "--max-num-active-seqs", FLAG_COUNT, KNOB_ACTIVE_SEQUENCES },
	{ "--performance-mode", FLAG_CHOICE, KNOB_THROUGHPUT_MODE,
	  "balanced throughput" },
	{ "--max-num-batched-tokens", FLAG_COUNT, KNOB_TOKENS },
	{ "--enable-chunked-prefill", FLAG_SWITCH, KNOB_CHUNKING },
	{ "--scheduling-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs" },
	{ "--prefill-schedule-interval", FLAG_COUNT, KNOB_INTERVAL },
	{ "--async-scheduling", FLAG_SWITCH, KNOB_OVERLAP },
	{ "--max-model-len", FLAG_LIMIT, KNOB_CONTEXT, "auto" },
	{ "VLLM_ALLOW_LONG_MAX_MODEL_LEN", FLAG_CHOICE, KNOB_LONG_CONTEXT,
	  VARIABLE_SWITCH },
	{ "--enforce-eager", FLAG_SWITCH, KNOB_EAGER },
	{ COMPILATION("cudagraph_mode"), FLAG_CHOICE, KNOB_EAGER,
	  "- NONE|none|0" },
	{ COMPILATION("cudagraph_mode"), .words = "FULL_AND_PIECEWISE",
	  .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--max-cudagraph-capture-size " COMPILATION(
		  "max_cudagraph_capture_size"),
	  FLAG_WHOLE, KNOB_GRAPH_ROWS },
	{ "--dtype", FLAG_CHOICE, KNOB_DTYPE,
	  "auto|bfloat16|float16|half float32|float" },
	{ "--quantization -q", FLAG_TEXT, KNOB_QUANTIZATION },
	{ "--kv-cache-dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "bfloat16|float16 fp8|fp8_e4m3|fp8_e5m2|fp8_ds_mla "
	  "int8_per_token_head auto" },
	{ "--block-size", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "--enable-prefix-caching", FLAG_SWITCH, KNOB_PREFIX_CACHING },
	{ "--gpu-memory-utilization --device-memory-utilization", FLAG_NUMBER,
	  KNOB_FRACTION },
	{ "--num-gpu-blocks-override", FLAG_SIZE, KNOB_CAPACITY },
	{ "--kv-cache-memory-bytes", FLAG_SIZE, KNOB_CAPACITY_BYTES },
	{ "--disable-hybrid-kv-cache-manager", FLAG_SWITCH, KNOB_FULL_WINDOWS },
	{ "--mamba-ssm-cache-dtype --mamba-cache-dtype", FLAG_CHOICE,
	  KNOB_STATE_DTYPE, "auto float16 float32 bfloat16" },
	{ "--prefix-match-unit", FLAG_COUNT, KNOB_MATCH_UNIT },
	{ SPECULATIVE("method") " --spec-method", FLAG_CHOICE, KNOB_DRAFTER,
	  "mtp|*_mtp eagle eagle3 draft_model dflash dspark "
	  "ngram|ngram_gpu|[ngram]|suffix" },
	{ SPECULATIVE("model") " --spec-model --speculative-model", FLAG_TEXT,
	  KNOB_DRAFT_MODEL },
	{ SPECULATIVE("num_speculative_tokens") " --spec-tokens "
						"--num-speculative-tokens",
	  FLAG_COUNT, KNOB_DRAFTS },
	{ SPECULATIVE("draft_tensor_parallel_size") " --speculative-draft-"
						    "tensor-parallel-size",
	  FLAG_COUNT, KNOB_DRAFT_TENSOR },
	{ SPECULATIVE("num_speculative_tokens_per_batch_size"), FLAG_JSON,
	  KNOB_DRAFT_SCHEDULE },
	{ SPECULATIVE("rejection_sample_method"), FLAG_CHOICE,
	  KNOB_FORCES_ACCEPTANCE, "standard|strict|probabilistic synthetic" },
	{ SPECULATIVE("synthetic_acceptance_length"), FLAG_NUMBER,
	  KNOB_ACCEPTANCE },
	{ SPECULATIVE("synthetic_acceptance_rates"), FLAG_JSON,
	  KNOB_ACCEPTANCE_RATES },
	{ "--kv-offloading-size", FLAG_NUMBER, KNOB_HOST_SIZE },
	{ "--kv-offloading-backend", FLAG_CHOICE, KNOB_HOST_BACKEND,
	  "native lmcache" },
	{ "--kv-transfer-config.kv_connector", FLAG_CHOICE, KNOB_CONNECTOR,
	  "NixlConnector|MooncakeConnector|P2pNcclConnector" },
	{ "--kv-transfer-config.kv_connector", FLAG_CHOICE,
	  KNOB_JOINS_CONNECTORS, "MultiConnector|PdConnector" },
	{ "--kv-transfer-config.kv_connector", FLAG_CHOICE, KNOB_HOST_CONNECTOR,
	  "OffloadingConnector|SimpleCPUOffloadConnector LMCacheMPConnector "
	  "LMCacheConnectorV1|LMCacheConnectorV1Dynamic" },
	{ "--kv-transfer-config.kv_role", FLAG_CHOICE, KNOB_ROLE,
	  "- kv_producer kv_consumer" },
	{ "--kv-transfer-config.kv_role", FLAG_CHOICE, KNOB_BOTH_ROLES,
	  "kv_both" },
	{ "--kv-transfer-config.kv_connector_extra_config", FLAG_JSON,
	  KNOB_CONNECTOR_OPTIONS },
	{ EXTRA("connectors"), FLAG_PARTS, .words = "--kv-transfer-config" },
	{ EXTRA("cpu_bytes_to_use"), FLAG_BYTES, KNOB_HOST_BYTES },
	{ EXTRA("block_size"), FLAG_COUNT, KNOB_HOST_CHUNK },
	{ EXTRA("offload_prompt_only"), FLAG_SWITCH, KNOB_STORES_OUTPUTS,
	  .inverted = true },
	{ EXTRA("secondary_tiers"), FLAG_JSON, KNOB_STORAGE },
	{ "LMCACHE_LOCAL_CPU " EXTRA("lmcache.local_cpu"), FLAG_CHOICE,
	  KNOB_LMCACHE_KEEPS, VARIABLE_SWITCH },
	{ "LMCACHE_MAX_LOCAL_CPU_SIZE " EXTRA("lmcache.max_local_cpu_size"),
	  FLAG_NUMBER, KNOB_LMCACHE_SIZE },
	{ "LMCACHE_CHUNK_SIZE " EXTRA("lmcache.chunk_size"), FLAG_COUNT,
	  KNOB_LMCACHE_CHUNK },
	{ "LMCACHE_SAVE_DECODE_CACHE " EXTRA("lmcache.mp.save_decode_cache"),
	  FLAG_CHOICE, KNOB_LMCACHE_OUTPUTS, VARIABLE_SWITCH },
	{ "LMCACHE_LOCAL_DISK", FLAG_TEXT, KNOB_STORAGE_FOLDER },
	{ "LMCACHE_REMOTE_URL", FLAG_TEXT, KNOB_STORAGE_URL },
	{ "LMCACHE_LOG_LEVEL LMCACHE_USE_EXPERIMENTAL LMCACHE_TRACK_USAGE",
	  .effect = IRRELEVANT },
	{ "LMCACHE_CONFIG_FILE", .effect = UNSUPPORTED,
	  .why = "the file is not read; give its settings as variables" },
	{ EXTRA("eviction_policy") " " EXTRA("store_threshold") " " EXTRA(
		  "stor"
		  "e_"
		  "trig"
		  "ger") " " EXTRA("sync_load_budget_bytes") " " EXTRA("blocks_"
								       "per_"
								       "chunk") " LMC"
										"ACHE"
										"_*",
	  .words = "lru|0|1|false", .effect = UNSUPPORTED, .why = WHY_TIERS },
	{ "VLLM_NIXL_SIDE_CHANNEL_HOST", FLAG_ANY, KNOB_HANDSHAKE_HOST,
	  .effect = IRRELEVANT },
	{ "VLLM_NIXL_SIDE_CHANNEL_PORT", FLAG_ANY, KNOB_HANDSHAKE_PORT,
	  .effect = IRRELEVANT },
	{ "--mm-encoder-only", FLAG_SWITCH, KNOB_ENCODER_ONLY },
	{ "--ec-transfer-config.ec_connector", FLAG_CHOICE,
	  KNOB_EMBEDDING_CONNECTOR,
	  "ECExampleConnector|ECSharedStorageConnector|ECCPUConnector "
	  "ECMooncakeConnector" },
	{ "--ec-transfer-config.ec_role", FLAG_CHOICE, KNOB_EMBEDDING_ROLE,
	  "ec_consumer ec_producer" },
	{ "--ec-transfer-config.ec_connector_extra_config.shared_storage_path",
	  FLAG_ANY, KNOB_EMBEDDING_FOLDER, .effect = IRRELEVANT },
	{ "--language-model-only", FLAG_SWITCH, KNOB_TEXT_ONLY },
	{ "--limit-mm-per-prompt.image --limit-mm-per-prompt.image.count",
	  FLAG_WHOLE, KNOB_IMAGE_LIMIT },
	{ "--limit-mm-per-prompt.video --limit-mm-per-prompt.video.count",
	  FLAG_WHOLE, KNOB_VIDEO_LIMIT },
	{ "--limit-mm-per-prompt.audio*", .effect = IRRELEVANT },
	{ "--mm-encoder-tp-mode", FLAG_CHOICE, KNOB_ENCODER_DP,
	  "weights data" },
	{ "--mm-processor-kwargs.min_pixels "
	  "--mm-processor-kwargs.size.shortest_edge",
	  FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-processor-kwargs.max_pixels "
	  "--mm-processor-kwargs.size.longest_edge",
	  FLAG_COUNT, KNOB_MAX_PIXELS },
	{ "--media-io-kwargs.video.fps", FLAG_SIGNED, KNOB_VIDEO_FPS },
	{ "--media-io-kwargs.video.max_frames", FLAG_COUNT, KNOB_VIDEO_FRAMES },
	{ "--media-io-kwargs.video.num_frames", FLAG_LIMIT, KNOB_LOADER_FRAMES,
	  "-1" },
	{ "--api-server-count -asc", FLAG_WHOLE, KNOB_API_SERVERS },
	{ "--mm-processor-device", FLAG_CHOICE, KNOB_PROCESSOR,
	  "cpu|auto cuda" },
	{ "--mm-processor-cache-gb", FLAG_NUMBER, KNOB_PROCESSOR_CACHE },
	{ "--mm-processor-cache-type", FLAG_CHOICE, .words = "lru shm",
	  .effect = IRRELEVANT,
	  .why = "either kind is priced as a cache of the latest images" },
	{ "VLLM_MEDIA_LOADING_THREAD_COUNT", FLAG_COUNT, KNOB_DECODE_THREADS },
	{ "--disable-mm-preprocessor-cache", FLAG_SWITCH,
	  KNOB_NO_PROCESSOR_CACHE },

	/* What the API answers, how it is reached, and how it is watched. */
	{ "VLLM_API_KEY", FLAG_ANY, KNOB_API_KEY, .effect = IRRELEVANT },
	{ "--trust-* --enable-auto-tool-choice --enable-log-* --disable-log-* "
	  "--disable-uvicorn-access-log --disable-fastapi-docs "
	  "--enable-offline-docs --enable-prompt-tokens-details "
	  "--enable-prompt-token-ids --enable-request-id-headers "
	  "--enable-force-include-usage --enable-server-load-tracking "
	  "--enable-per-request-metrics --enable-tokenizer-info-endpoint "
	  "--enable-ssl-refresh --enable-mfu-metrics "
	  "--enable-logging-iteration-details --kv-cache-metrics "
	  "--cudagraph-metrics --aggregate-engine-logging --allow-credentials "
	  "--return-tokens-as-token-ids --exclude-tools-when-tool-choice-none "
	  "--interleave-mm-strings --grpc --enable-reasoning",
	  FLAG_SWITCH, .effect = IRRELEVANT },
	{ "--uds --grpc-port --root-path --middleware --h11-* "
	  "--sse-keep-alive-interval --fingerprint-* --uvicorn-log-level "
	  "--logging-config* --disable-access-log-for-endpoints --max-log-len "
	  "--show-hidden-metrics-for-version --collect-detailed-traces "
	  "--kv-cache-metrics-sample --custom-histogram-buckets "
	  "--profiler-config* --response-role --tool-parser-plugin "
	  "--tool-strict-level --reasoning-* --structured-outputs-config* "
	  "--guided-decoding-* --generation-config --max-logprobs "
	  "--logprobs-mode VLLM_LOGGING_* VLLM_CONFIGURE_LOGGING "
	  "VLLM_NO_USAGE_STATS VLLM_DO_NOT_TRACK VLLM_USAGE_SOURCE "
	  "VLLM_SERVER_DEV_MODE VLLM_TORCH_PROFILER_DIR "
	  "VLLM_HTTP_TIMEOUT_KEEP_ALIVE VLLM_IMAGE_FETCH_TIMEOUT",
	  .effect = IRRELEVANT },

	/* How it starts, and finds its GPUs and its peers. */
	{ "--use-tqdm-on-load --enable-sleep-mode --numa-bind "
	  "--enable-ep-weight-filter --release-weight-page-cache "
	  "--fail-on-environ-validation --allow-deprecated-quantization "
	  "--calculate-kv-scales --use-v2-block-manager",
	  FLAG_SWITCH, .effect = IRRELEVANT },
	{ "--cpu-distributed-timeout-seconds --all2all-timeout-seconds "
	  "--dp-supervisor-* --data-parallel-supervisor-port "
	  "--data-parallel-coordinator-startup-timeout-seconds "
	  "--pt-load-map-location --sleep-* --ec-events-config* "
	  "--code-revision --tokenizer-revision --config-format --hf-token "
	  "--safetensors-* --ignore-patterns --max-parallel-loading-workers "
	  "--device-ids --numa-bind-* --distributed-* --shutdown-timeout "
	  "--watchdog-config* --data-parallel-size-local -dpl "
	  "--data-parallel-rpc-port -dpp --data-parallel-backend -dpb "
	  "--prefix-caching-hash-algo --mm-hasher-algorithm "
	  "--kv-transfer-config.* --ec-transfer-config.* --swap-space "
	  "VLLM_HOST_IP VLLM_PORT VLLM_USE_V1 VLLM_USE_MODELSCOPE "
	  "VLLM_CACHE_ROOT VLLM_CONFIG_ROOT VLLM_DISABLE_COMPILE_CACHE "
	  "VLLM_WORKER_MULTIPROC_METHOD VLLM_SKIP_P2P_CHECK VLLM_RPC_TIMEOUT "
	  "VLLM_ENGINE_READY_TIMEOUT_S VLLM_ENGINE_ITERATION_TIMEOUT_S "
	  "VLLM_NIXL_ABORT_REQUEST_TIMEOUT",
	  .effect = IRRELEVANT },

	{ "--override-generation-config.max_new_tokens "
	  "--override-generation-config.max_tokens",
	  .effect = UNSUPPORTED, .why = WHY_REPLIES },
	{ "--override-generation-config.*", .effect = IRRELEVANT },
	{ SPECULATIVE("revision") " " SPECULATIVE("code_revision"),
	  .effect = IRRELEVANT },
	{ SPECULATIVE("prompt_lookup_*") " " SPECULATIVE(
		  "suffix_*") " " SPECULATIVE("draft_sample_method"),
	  .effect = IRRELEVANT, .why = WHY_ACCEPTANCE },
	{ "--ngram-prompt-lookup-*", .effect = IRRELEVANT,
	  .why = WHY_ACCEPTANCE },
	{ SPECULATIVE("*"), .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_SPECULATION },
	{ "--cpu-offload-* --offload-*", .words = "0", .effect = UNSUPPORTED,
	  .why = WHY_OFFLOAD },
	{ "--enable-lora --lora-* --max-lora* --max-cpu-loras "
	  "--fully-sharded-loras",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_LORA },
	{ "--dcp-* --cp-*", .words = "1|ag_rs", .effect = UNSUPPORTED,
	  .why = WHY_CONTEXT_PARALLEL },
	{ ATTENTION_BACKEND, FLAG_CHOICE, KNOB_ATTENTION_KERNEL,
	  "auto TRITON_ATTN|triton_attn|TRITON_ATTN_VLLM_V1" },
	{ ATTENTION_BACKEND, .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--compilation-config* -cc* -O* --optimization-level "
	  "--kernel-config* --attention-* --moe-backend --linear-backend "
	  "--mamba-backend --gdn-prefill-backend --mm-encoder-attn-* "
	  "--cudagraph-* --disable-custom-all-reduce --model-impl "
	  "VLLM_USE_FLASHINFER_* VLLM_USE_DEEP_GEMM "
	  "VLLM_ROCM_*",
	  .words = "auto|false", .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--enable-dbo --dbo-* --ubatch-size", .words = "false",
	  .effect = UNSUPPORTED, .why = WHY_BATCH_OVERLAP },
	{ "--enable-eplb --eplb-* --expert-placement-strategy",
	  .words = "false|linear", .effect = UNSUPPORTED,
	  .why = WHY_EXPERT_BALANCING },
	{ "--long-prefill-token-threshold* --scheduler-cls "
	  "--max-num-scheduled-tokens --disable-chunked-mm-input --watermark "
	  "--enable-prefill-hold --prefill-hold-* --cache-aware-admission-* "
	  "--pp-microbatch-min-tokens --async-scheduling-depth "
	  "--encoder-cache-size",
	  .words = "0|false", .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "--scheduler-reserve-full-isl", FLAG_SWITCH, .words = "true",
	  .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "--data-parallel-rank -dpn --data-parallel-external-lb -dpe "
	  "--data-parallel-hybrid-lb -dph",
	  .words = "false", .effect = UNSUPPORTED,
	  .why = "one command is taken to serve all of its ranks" },
	{ "--disable-sliding-window --kv-cache-dtype-skip-layers --mamba-* "
	  "--prefix-cache-retention-interval --skip-mm-profiling "
	  "--mm-ipc-gpu-memory-gb",
	  .words = "auto|false", .effect = UNSUPPORTED, .why = WHY_CACHE },
	{ "--enable-extensible-kv-cache", FLAG_SWITCH, .effect = UNSUPPORTED,
	  .why = WHY_CACHE },
	{ "--max-num-queued-*", .effect = UNSUPPORTED, .why = WHY_QUEUE_LIMIT },
	{ "--kv-sharing-fast-prefill --enable-prompt-embeds "
	  "--enable-mm-embeds --enable-mamba-shared-prefix-checkpoint "
	  "--use-replayssm",
	  FLAG_SWITCH, .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_CACHE },
	{ "--video-pruning-*", .effect = UNSUPPORTED,
	  .why = "every token of a clip is kept" },
	{ "--disable-cascade-attn", FLAG_SWITCH, .effect = IRRELEVANT },
	{ "--stream-interval", FLAG_COUNT, KNOB_STREAM_INTERVAL },
	{ "--runner --convert --task", .words = "auto|generate|none",
	  .effect = UNSUPPORTED, .why = WHY_TASK },
	{ "--rope-theta --hf-config-path", .effect = UNSUPPORTED,
	  .why = WHY_MODEL_OVERRIDE },
	{ "--limit-mm-per-prompt*", .effect = UNSUPPORTED,
	  .why = WHY_IMAGE_LIMIT },
	{ "--renderer-num-workers --skip-tokenizer-init "
	  "--mm-tensor-ipc --media-io-kwargs*",
	  .words = "1|false|direct_rpc", .effect = UNSUPPORTED,
	  .why = WHY_FRONTEND },
	{ NULL },
};

/*
 * These are the flags in common use. Not every release was read, so a bound may
 * be a few releases off; it is right for those that can be selected.
 */
static const struct flag_lifetime server_lifetimes[] = {
	{ "--device-memory-utilization", .since = "0.31",
	  .instead = "--gpu-memory-utilization" },
	{ "--max-num-active-seqs", .since = "0.31",
	  .instead = "--max-num-seqs" },
	{ "--disable-prefix-caching --disable-chunked-prefill "
	  "--disable-expert-parallel",
	  .since = "0.31", .instead = "its --no-enable form" },
	{ "--log-level --logging-config* --trust-request-mm-kwargs "
	  "--enable-prompt-token-ids --tool-strict-level --grpc-port "
	  "--watchdog-config* --enable-extensible-kv-cache "
	  "--encoder-cache-size --enable-prefill-hold --prefill-hold-* "
	  "--cache-aware-admission-* --pp-microbatch-min-tokens "
	  "--async-scheduling-depth",
	  .since = "0.31" },
	{ "--performance-mode --kv-offloading-* "
	  "--prefill-context-parallel-size -pcp",
	  .since = "0.12" },
	{ "--spec-method --spec-model --spec-tokens", .since = "0.20",
	  .instead = "--speculative-config" },
	{ SPECULATIVE("num_speculative_tokens_per_batch_size") " " SPECULATIVE(
		  "synthetic_acceptance_length"),
	  .since = "0.20" },
	{ "--speculative-model --num-speculative-tokens "
	  "--speculative-draft-tensor-parallel-size --ngram-prompt-lookup-*",
	  .until = "0.9", .instead = "--speculative-config" },
	{ "--enable-reasoning --use-v2-block-manager", .until = "0.11" },
	{ "VLLM_ATTENTION_BACKEND", .until = "0.19",
	  .instead = "--attention-backend" },
	{ "VLLM_ALL2ALL_BACKEND", .until = "0.19",
	  .instead = "--all2all-backend" },
	{ "--rope-scaling --rope-theta", .until = "0.19",
	  .instead = "--hf-overrides" },
	{ "--disable-mm-preprocessor-cache", .until = "0.19",
	  .instead = "--mm-processor-cache-gb 0" },
	{ "--default-chat-template-kwargs* --reasoning-config* "
	  "--reasoning-parser-plugin",
	  .since = "0.11.1" },
	{ "--mm-processor-device --enable-per-request-metrics "
	  "--sse-keep-alive-interval",
	  .since = "0.20" },
	{ "--reasoning-effort-map", .since = "0.31" },
	{ "--swap-space --task --guided-decoding-*", .until = "0.19" },
	{ "--calculate-kv-scales", .until = "0.30" },
	{ "--disable-cascade-attn --mamba-cache-mode --log-config-file",
	  .until = "0.35" },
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
	{ "--random-mm-limit-mm-per-prompt.video", FLAG_WHOLE,
	  KNOB_VIDEO_LIMIT },
	{ "--random-mm-num-mm-items-range-ratio", FLAG_NUMBER,
	  KNOB_IMAGES_RANGE_RATIO },
	{ "--random-mm-video-encode-fps", FLAG_NUMBER, KNOB_CLIP_FPS },
	{ "--random-mm-bucket-config", FLAG_TEXT, KNOB_IMAGE_SIZES },
	{ "--num-warmups", FLAG_WHOLE, KNOB_WARMUP },
	VLLM_CLIENT_FLAGS,
	{ "--ramp-up-*", .effect = UNSUPPORTED, .why = "the load is steady" },
	{ NULL },
};

static const struct flag_lifetime client_lifetimes[] = {
	{ "--random-mm-video-encode-fps", .since = "0.34" },
	{ NULL },
};

static const struct flag lmcache_flags[] = {
	ADDRESS_FLAGS,
	{ "--http-port", FLAG_ANY, KNOB_HANDSHAKE_PORT, .effect = IRRELEVANT },
	{ "--l1-size-gb", FLAG_NUMBER, KNOB_HOST_SIZE },
	{ "--chunk-size", FLAG_COUNT, KNOB_HOST_CHUNK },
	{ "--l2-adapter", FLAG_JSON, KNOB_STORAGE },
	{ "--eviction-policy", FLAG_ANY, KNOB_HOST_EVICTION, "LRU",
	  .effect = UNSUPPORTED, .why = WHY_TIERS },
	{ "--http-host --prometheus-* LMCACHE_LOG_LEVEL",
	  .effect = IRRELEVANT },
	{ NULL },
};

const struct program lmcache_program = {
	.name = "lmcache server|lmcache.v1.multiprocess.server",
	.kind = PROGRAM_CACHE,
	.launcher = &vllm_launcher,
	.flags = lmcache_flags,
};

const struct program vllm_server_program = {
	.name = "vllm serve|vllm.entrypoints.openai.api_server",
	.kind = PROGRAM_SERVER,
	.launcher = &vllm_launcher,
	.flags = server_flags,
	.lifetimes = server_lifetimes,
	.model_first = true,
	.negates = true,
};

const struct program vllm_router_program = {
	.name = "vllm-router|vllm_router.launch_router",
	.kind = PROGRAM_ROUTER,
	.launcher = &vllm_launcher,
	.flags = router_flags,
	.default_policy = ROUTER_CACHE_AWARE,
};

const struct program vllm_client_program = {
	.name = "vllm bench serve",
	.kind = PROGRAM_CLIENT,
	.launcher = &vllm_launcher,
	.flags = client_flags,
	.lifetimes = client_lifetimes,
};
