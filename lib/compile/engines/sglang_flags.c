/*
 * This file lists SGLang's programs, their flags, and the releases that have
 * them. sglang.c says what the flags that are modelled mean.
 */
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

static const struct flag server_flags[] = {
	{ "--model-path --model", FLAG_TEXT, KNOB_MODEL },
	{ "--json-model-override-args", FLAG_TEXT, KNOB_MODEL_OVERRIDES },
	{ "--config", FLAG_FILE, KNOB_FILE },
	TRUST_FLAG("--trust-remote-code"),
	ADDRESS_FLAGS,
	{ "--tensor-parallel-size --tp-size --tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size --pp-size --pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size --dp-size --dp", FLAG_COUNT, KNOB_DP },
	{ "--attn-dp-size --attention-data-parallel-size", FLAG_COUNT,
	  KNOB_RANKS },
	{ "--load-balance-method", FLAG_CHOICE, KNOB_ROUTING,
	  "round_robin total_requests|total_tokens "
	  "auto|follow_bootstrap_room" },
	{ "--enable-dp-attention", FLAG_SWITCH, KNOB_DP_ATTENTION },
	{ "--enable-dp-lm-head", FLAG_SWITCH, KNOB_RANK_HEADS },
	{ "--dcp-size --decode-context-parallel-size", FLAG_COUNT, KNOB_DCP },
	{ "--enable-prefill-cp --enable-prefill-context-parallel "
	  "--enable-nsa-prefill-context-parallel "
	  "--enable-dsa-prefill-context-parallel",
	  FLAG_SWITCH, KNOB_PREFILL_CP },
	{ "--attn-cp-size --attention-context-parallel-size", FLAG_COUNT,
	  KNOB_ATTENTION_CP },
	{ "--cp-strategy", FLAG_ANY, KNOB_CP_STRATEGY, .effect = IRRELEVANT,
	  .why = "both strategies balance the work" },
	{ "--expert-parallel-size --ep-size --ep", FLAG_COUNT, KNOB_EP },
	{ "--moe-a2a-backend", FLAG_CHOICE, KNOB_ALL_TO_ALL, "none deepep" },
	{ "--enable-deepep-moe", FLAG_SWITCH, KNOB_ALL_TO_ALL },
	{ "--enable-ep-moe", FLAG_SWITCH, KNOB_OLD_EP },
	{ "--moe-dense-tp-size", FLAG_COUNT, KNOB_DENSE_TP },
	{ "--nnodes", FLAG_ANY, KNOB_NODES, .effect = IRRELEVANT },
	{ "--node-rank", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--dist-init-addr --nccl-init-addr", FLAG_ANY, KNOB_LEADER,
	  .effect = IRRELEVANT },
	{ "--max-running-requests", FLAG_SIZE, KNOB_SEQUENCES },
	{ "--max-running-requests-cap", FLAG_SIZE, KNOB_ACTIVE_SEQUENCES },
	{ "--chunked-prefill-size", FLAG_LIMIT, KNOB_TOKENS, "-1" },
	{ "--max-prefill-tokens", FLAG_COUNT, KNOB_PREFILL_TOKENS },
	{ "--enable-mixed-chunk", FLAG_SWITCH, KNOB_MIXED_CHUNK },
	{ "--schedule-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs lpm lof" },
	{ "--prefill-decode-interval", FLAG_WHOLE, KNOB_INTERVAL },
	{ "--scheduler-recv-interval", FLAG_WHOLE, KNOB_RECEIVE_INTERVAL },
	{ "--disable-overlap-schedule", FLAG_SWITCH, KNOB_OVERLAP,
	  .inverted = true },
	{ "--context-length", FLAG_COUNT, KNOB_CONTEXT },
	{ "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", FLAG_CHOICE,
	  KNOB_LONG_CONTEXT, VARIABLE_SWITCH },
	{ "--disable-cuda-graph", FLAG_SWITCH, KNOB_EAGER },
	{ "--disable-decode-cuda-graph", FLAG_SWITCH, KNOB_DECODE_EAGER },
	{ "--disable-prefill-cuda-graph --disable-piecewise-cuda-graph",
	  FLAG_SWITCH, KNOB_PREFILL_EAGER },
	{ "--cuda-graph-max-bs-decode --cuda-graph-max-bs", FLAG_WHOLE,
	  KNOB_GRAPH_ROWS },
	{ "--cuda-graph-max-bs-prefill --piecewise-cuda-graph-max-tokens",
	  FLAG_WHOLE, KNOB_GRAPH_TOKENS },
	{ "--disable-cuda-graph-padding", FLAG_SWITCH, KNOB_GRAPH_PADDING,
	  .inverted = true },
	{ "--dtype", FLAG_CHOICE, KNOB_DTYPE,
	  "auto|bfloat16|float16|half float32|float" },
	{ "--quantization", FLAG_TEXT, KNOB_QUANTIZATION },
	{ "--kv-cache-dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "bfloat16|bf16 fp8_e4m3|fp8_e5m2 - auto" },
	{ "--page-size", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "--disable-radix-cache", FLAG_SWITCH, KNOB_PREFIX_CACHING,
	  .inverted = true },
	{ "--disaggregation-decode-enable-radix-cache", FLAG_SWITCH,
	  KNOB_DECODE_CACHING },
	{ "--mem-fraction-static", FLAG_NUMBER, KNOB_FRACTION },
	{ "--max-total-tokens", FLAG_SIZE, KNOB_CAPACITY },
	{ "--disable-hybrid-swa-memory", FLAG_SWITCH, KNOB_FULL_WINDOWS },
	{ "--swa-full-tokens-ratio", FLAG_NUMBER, KNOB_WINDOW_RATIO },
	{ "--mamba-full-memory-ratio", FLAG_NUMBER, KNOB_STATE_RATIO },
	{ "--max-mamba-cache-size", FLAG_COUNT, KNOB_STATE_SLOTS },
	{ "--mamba-radix-cache-strategy --mamba-scheduler-strategy",
	  FLAG_CHOICE, KNOB_STATE_STAGING, "no_buffer extra_buffer" },
	{ "--mamba-radix-cache-strategy --mamba-scheduler-strategy",
	  .words = "auto", .effect = UNSUPPORTED, .why = WHY_CACHE },
	{ "--mamba-ssm-dtype", FLAG_CHOICE, KNOB_STATE_DTYPE,
	  "- float16 float32 bfloat16" },
	{ "--speculative-algorithm", FLAG_CHOICE, KNOB_DRAFTER,
	  "NEXTN|nextn|FROZEN_KV_MTP EAGLE|eagle "
	  "EAGLE3|eagle3 STANDALONE|standalone "
	  "DFLASH|dflash DSPARK|dspark NGRAM|ngram" },
	{ "--speculative-draft-model-path --speculative-draft-model "
	  "--speculative-draft",
	  FLAG_TEXT, KNOB_DRAFT_MODEL },
	{ "--speculative-num-steps", FLAG_WHOLE, KNOB_DRAFTS },
	{ "--speculative-eagle-topk", FLAG_COUNT, KNOB_DRAFT_BRANCHES },
	{ "--speculative-num-draft-tokens", FLAG_COUNT, KNOB_DRAFT_TOKENS },
	{ "--speculative-dflash-block-size", FLAG_COUNT, KNOB_DFLASH_BLOCK },
	{ "--speculative-dspark-block-size", FLAG_COUNT, KNOB_DSPARK_BLOCK },
	{ "--speculative-ngram-max-bfs-breadth", FLAG_ANY, KNOB_LOOKUP_BRANCHES,
	  .effect = IRRELEVANT, .why = WHY_ACCEPTANCE },
	{ "--speculative-adaptive", FLAG_SWITCH, KNOB_DRAFT_ADAPTIVE },
	{ "SGLANG_ENABLE_SPEC_V2", FLAG_CHOICE, KNOB_DRAFT_OVERLAP,
	  VARIABLE_SWITCH },
	{ "SGLANG_SIMULATE_ACC_LEN", FLAG_SIGNED, KNOB_ACCEPTANCE },
	{ "--enable-hierarchical-cache --enable-hicache", FLAG_SWITCH,
	  KNOB_HICACHE },
	{ "--hicache-size", FLAG_WHOLE, KNOB_HOST_SIZE },
	{ "--hicache-ratio", FLAG_NUMBER, KNOB_HOST_RATIO },
	{ "--hicache-write-policy", FLAG_CHOICE, KNOB_WRITE_POLICY,
	  "write_through write_through_selective write_back" },
	{ "--hicache-storage-backend", FLAG_TEXT, KNOB_STORAGE },
	{ "--hicache-storage-prefetch-policy", FLAG_CHOICE,
	  KNOB_PREFETCH_POLICY, "wait_complete timeout best_effort" },
	{ "SGLANG_HICACHE_FILE_BACKEND_STORAGE_DIR", FLAG_ANY,
	  KNOB_STORAGE_FOLDER, .effect = IRRELEVANT },
	{ "--disaggregation-mode", FLAG_CHOICE, KNOB_ROLE,
	  "null prefill decode" },
	{ "--disaggregation-transfer-backend", FLAG_CHOICE, KNOB_CONNECTOR,
	  "nixl|mooncake|mori" },
	{ "--disaggregation-bootstrap-port", FLAG_ANY, KNOB_HANDSHAKE_PORT,
	  .effect = IRRELEVANT },
	{ "--encoder-only", FLAG_SWITCH, KNOB_ENCODER_ONLY },
	{ "--language-only", FLAG_SWITCH, KNOB_LANGUAGE_ONLY },
	{ "--encoder-urls", FLAG_LIST, KNOB_ENCODER_URLS },
	{ "--encoder-bootstrap-port", FLAG_ANY, KNOB_ENCODER_PORT,
	  .effect = IRRELEVANT },
	{ "--encoder-transfer-backend", FLAG_CHOICE, KNOB_EMBEDDING_CONNECTOR,
	  "auto|zmq_to_scheduler|zmq_to_tokenizer mooncake" },
	{ "SGLANG_ENCODER_MAX_BATCH_SIZE", FLAG_COUNT, KNOB_ENCODER_BATCH },
	{ "--enable-multimodal", FLAG_SWITCH, KNOB_MULTIMODAL },
	{ "--disable-multimodal", FLAG_SWITCH, KNOB_TEXT_ONLY },
	{ "--mm-enable-dp-encoder", FLAG_SWITCH, KNOB_ENCODER_DP },
	{ "SGLANG_VLM_CACHE_SIZE_MB", FLAG_WHOLE, KNOB_EMBEDDING_CACHE },
	{ "--mm-feature-transport", FLAG_CHOICE, KNOB_CUDA_IPC,
	  "cpu cuda_ipc" },
	{ "--keep-mm-feature-on-device", FLAG_SWITCH, KNOB_OLD_CUDA_IPC },
	{ "SGLANG_USE_CUDA_IPC_TRANSPORT", FLAG_CHOICE, KNOB_OLD_CUDA_IPC,
	  VARIABLE_SWITCH },
	{ "--mm-process-config.image.min_pixels", FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-process-config.image.max_pixels", FLAG_COUNT, KNOB_MAX_PIXELS },
	{ "--mm-process-config.video.fps", FLAG_NUMBER, KNOB_VIDEO_FPS },
	{ "--mm-process-config.video.max_frames", FLAG_COUNT,
	  KNOB_VIDEO_FRAMES },
	{ "--mm-process-config.video.max_pixels", FLAG_COUNT,
	  KNOB_VIDEO_PIXELS },
	{ "--image-processor-backend", FLAG_CHOICE, KNOB_PROCESSOR,
	  "pil torchvision|auto" },
	{ "--disable-fast-image-processor", FLAG_SWITCH, KNOB_OLD_PROCESSOR },
	{ "--tokenizer-worker-num", FLAG_COUNT, KNOB_API_SERVERS },
	{ "--mm-io-worker-num SGLANG_IO_WORKERS", FLAG_WHOLE,
	  KNOB_DECODE_THREADS },
	{ "--mm-processor-worker-num", FLAG_WHOLE, KNOB_PROCESSOR_THREADS },
	{ "--limit-mm-data-per-request.image", FLAG_WHOLE, KNOB_IMAGE_LIMIT },
	{ "--limit-mm-data-per-request.video", FLAG_WHOLE, KNOB_VIDEO_LIMIT },
	{ "--limit-mm-data-per-request.audio", .effect = IRRELEVANT },
	{ "SGLANG_RUST_SERVER", FLAG_ANY, KNOB_RUST_SERVER,
	  .effect = IRRELEVANT, .why = WHY_FRONTEND },

	/* What the API answers, how it is reached, and how it is watched. */
	{ "--enable-metrics", FLAG_SWITCH, KNOB_METRICS, .effect = IRRELEVANT },
	{ "--trust-* --admin-api-key --fastapi-root-path --grpc-* --smg-* "
	  "--sidecar* --enable-http* --http2-* --enable-ssl-refresh "
	  "--weight-version --hf-chat-template-name --completion-template "
	  "--file-storage-path --return-input-ids --return-output-ids "
	  "--sampling-defaults --grammar-backend --constrained-json-* "
	  "--disable-outlines-disk-cache --enable-strict-thinking "
	  "--enable-response-store --stream-output --stream-response-* "
	  "--incremental-streaming-output --media-url-* "
	  "--allow-local-media-files --allow-private-media-hosts "
	  "--enable-custom-logit-processor --enable-metrics* "
	  "--enable-mfu-metrics --enable-cache-report --enable-trace "
	  "--trace-modules --enable-request-time-stats-logging "
	  "--enable-forward-pass-metrics --forward-pass-metrics-* "
	  "--export-metrics-* --extra-metric-labels --tokenizer-metrics-* "
	  "--collect-tokens-histogram --bucket-* --prompt-tokens-buckets "
	  "--generation-tokens-buckets --load-snapshot-* "
	  "--load-publish-endpoint --uvicorn-* --decode-log-interval "
	  "--show-time-cost --crash-dump-folder --gc-warning-threshold-secs "
	  "--enable-expert-distribution-metrics",
	  .effect = IRRELEVANT },

	/* How it starts, and finds its GPUs and its peers. */
	{ "--tokenizer-path --model-checksum --weight-loader-* "
	  "--custom-weight-loader --remote-instance-* "
	  "--startup-weight-load-mode --weight-cache-* --modelexpress-config "
	  "--delete-ckpt-after-loading --skip-server-warmup --warmups "
	  "--pre-warm-nccl --random-seed --watchdog-timeout "
	  "--soft-watchdog-timeout --dist-timeout --nccl-port "
	  "--gated-launch-port --engine-info-bootstrap-port "
	  "--enable-p2p-check --base-gpu-id --gpu-id-step --numa-node "
	  "--use-ray --sleep-on-idle --enable-memory-saver "
	  "--enable-weights-cpu-backup --quantization-param-path "
	  "--prefill-round-robin-balance --disaggregation-ib-device "
	  "--mooncake-ib-device "
	  "--encoder-register-urls SGLANG_HOST_IP SGLANG_LOG* "
	  "SGLANG_CACHE_DIR SGLANG_DG_CACHE_DIR SGLANG_USE_MODELSCOPE "
	  "SGLANG_SET_CPU_AFFINITY SGLANG_TORCH_PROFILER_DIR "
	  "SGLANG_JIT_DEEPGEMM_PRECOMPILE "
	  "SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT "
	  "SGLANG_DISAGGREGATION_WAITING_TIMEOUT "
	  "SGLANG_DISAGGREGATION_HEARTBEAT_*",
	  .effect = IRRELEVANT },
	{ "--num-continuous-decode-steps", .effect = IRRELEVANT,
	  .why = "SGLang's scheduler does not read it" },

	{ "--speculative-draft-model-revision --speculative-draft-load-format "
	  "SGLANG_SIMULATE_ACC_*",
	  .effect = IRRELEVANT },
	{ "--speculative-accept-* --speculative-ngram-* --speculative-use-*",
	  .effect = IRRELEVANT, .why = WHY_ACCEPTANCE },
	{ "--speculative-token-map --speculative-attention-mode "
	  "--speculative-moe-* --speculative-draft-* --speculative-dspark-* "
	  "--speculative-adaptive-config --enable-multi-layer-eagle",
	  .effect = UNSUPPORTED, .why = WHY_SPECULATION },
	{ "--hicache-io-backend --hicache-mem-layout", .effect = IRRELEVANT,
	  .why = "the tier's bandwidths price the copies" },
	{ "--hicache-* SGLANG_HICACHE_*", .words = "cache",
	  .effect = UNSUPPORTED, .why = WHY_TIERS },
	{ "--enable-lmcache --lmcache-* --enable-flexkv --enable-hisparse "
	  "--cpu-offload-gb --offload-* --kt-* --enable-paged-experts "
	  "--disaggregation-decode-enable-offload-kvcache",
	  .words = "0|false", .effect = UNSUPPORTED, .why = WHY_OFFLOAD },
	{ "--enable-lora* --lora-* --max-lora* --max-host-loras "
	  "--max-device-loras",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_LORA },
	{ "--dcp-comm-backend --dcp-replicate-q-proj --cp-kv-layout "
	  "--moe-dp-size --moe-data-parallel-size --dwdp-size",
	  .words = "1|false", .effect = UNSUPPORTED,
	  .why = WHY_CONTEXT_PARALLEL },
	{ "--attention-backend", FLAG_CHOICE, KNOB_ATTENTION_KERNEL,
	  "auto triton" },
	{ "--attention-backend", .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--prefill-attention-backend "
	  "--decode-attention-backend --mm-attention-backend "
	  "--sampling-backend --moe-runner-backend --fp8-gemm-backend "
	  "--fp4-gemm-backend --bf16-gemm-backend --dsa-* --nsa-* "
	  "--mamba-backend --linear-attn-* --flashinfer-* --triton-* "
	  "--cuda-graph-* --piecewise-cuda-graph-* --enable-torch-compile "
	  "--torch-compile-* --deepep-* --disable-custom-all-reduce "
	  "--enable-flashinfer-allreduce-fusion --enable-symm-mem "
	  "--enable-nccl-nvls --enable-mscclpp --enable-fused-* "
	  "--disable-shared-experts-fusion --enable-deterministic-inference "
	  "--model-impl SGLANG_USE_AITER SGLANG_ROCM_* "
	  "SGLANG_ENABLE_JIT_DEEPGEMM",
	  .words = "auto|false", .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--enable-two-batch-overlap --enable-single-batch-overlap",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_BATCH_OVERLAP },
	{ "--ep-num-redundant-experts", FLAG_WHOLE, KNOB_REDUNDANT_EXPERTS },
	{ "--enable-eplb --eplb-* "
	  "--ep-dispatch-algorithm --init-expert-location",
	  .words = "0|false", .effect = UNSUPPORTED,
	  .why = WHY_EXPERT_BALANCING },
	{ "--schedule-conservativeness", .words = "1|1.0",
	  .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "--enable-priority-scheduling --retraction-policy "
	  "--prefill-max-requests --enable-dynamic-chunking "
	  "--enable-prefill-delayer --prefill-delayer-* "
	  "--prefill-decode-interval-min-bs --min-free-slots-delay "
	  "--pp-max-micro-batch-size --pp-async-batch-depth "
	  "--num-reserved-decode-tokens --disaggregation-decode-* "
	  "--allow-auto-truncate",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_SCHEDULER },
	{ "--radix-eviction-policy --enable-unified-memory --swa-* --mamba-* "
	  "--enable-int8-mamba-checkpoint",
	  .words = "false|lru|auto", .effect = UNSUPPORTED, .why = WHY_CACHE },
	{ "--max-queued-requests", .effect = UNSUPPORTED,
	  .why = WHY_QUEUE_LIMIT },
	{ "--stream-interval", FLAG_COUNT, KNOB_STREAM_INTERVAL },
	{ "--preferred-sampling-params.max_new_tokens", .effect = UNSUPPORTED,
	  .why = WHY_REPLIES },
	{ "--preferred-sampling-params.*", .effect = IRRELEVANT },
	{ "--is-embedding --dllm-*", .words = "false", .effect = UNSUPPORTED,
	  .why = WHY_TASK },
	{ "--device", .words = "cuda", .effect = UNSUPPORTED,
	  .why = "the hardware key names the device" },
	{ "--language-model-only", .words = "false", .effect = UNSUPPORTED,
	  .why = "SGLang refuses it for all but a few models" },
	{ "--detokenizer-worker-num "
	  "--skip-tokenizer-init --enable-dynamic-batch-tokenizer "
	  "--mm-preprocess-cache-size-mb",
	  .words = "1|false", .effect = UNSUPPORTED, .why = WHY_FRONTEND },
	{ NULL },
};

/*
 * These are the flags in common use. Not every release was read, so a bound may
 * be a few releases off; it is right for those that can be selected.
 */
static const struct flag_lifetime server_lifetimes[] = {
	{ "--enable-dp-attention", .until = "1.0",
	  .instead = "--attn-dp-size in place of --dp-size" },
	{ "--attn-dp-size --attention-data-parallel-size", .since = "0.5.22",
	  .instead = "--dp-size with --enable-dp-attention" },
	{ "--disable-cuda-graph", .until = "1.0",
	  .instead = "--disable-decode-cuda-graph and "
		     "--disable-prefill-cuda-graph" },
	{ "--cuda-graph-max-bs --cuda-graph-bs", .until = "0.5.22",
	  .instead = "the same name with -decode" },
	{ "--enable-ep-moe --enable-deepep-moe", .until = "0.5.10",
	  .instead = "--ep-size or --moe-a2a-backend" },
	{ "--keep-mm-feature-on-device", .until = "0.5.22",
	  .instead = "--mm-feature-transport" },
	{ "SGLANG_USE_CUDA_IPC_TRANSPORT", .until = "1.0",
	  .instead = "--mm-feature-transport" },
	{ "--enable-flashinfer-allreduce-fusion", .until = "1.0",
	  .instead = "--flashinfer-allreduce-fusion-backend" },
	{ "--disable-fast-image-processor", .until = "1.0",
	  .instead = "--image-processor-backend" },
	{ "--nsa-* --piecewise-cuda-graph-* --disable-piecewise-cuda-graph "
	  "--stream-output",
	  .until = "0.5.22" },
	{ "--show-time-cost --disable-outlines-disk-cache "
	  "--triton-attention-reduce-in-fp32 --collect-tokens-histogram "
	  "--enable-expert-distribution-metrics --mamba-scheduler-strategy "
	  "--prefill-round-robin-balance --smg-* --enable-pdmux "
	  "SGLANG_SCHEDULER_DECREASE_PREFILL_IDLE SGLANG_PREFILL_DELAYER_* "
	  "SGLANG_DISABLE_CONSECUTIVE_PREFILL_OVERLAP",
	  .until = "1.0" },
	{ "--prefill-decode-interval --mm-feature-transport "
	  "--image-processor-backend --language-model-only "
	  "--mm-io-worker-num --mm-processor-worker-num "
	  "--cuda-graph-max-bs-* --disable-decode-cuda-graph "
	  "--disable-prefill-cuda-graph",
	  .since = "0.5.11" },
	{ "--trust-request-chat-template --return-input-ids "
	  "--return-output-ids --enable-hicache --max-host-loras "
	  "--max-device-loras --swa-prefix-tails --enable-response-store "
	  "--enable-paged-experts --prefill-decode-interval-min-bs "
	  "--media-url-timeout --allow-local-media-files "
	  "--allow-private-media-hosts --allowed-local-media-paths "
	  "--otlp-service-name",
	  .since = "0.5.20" },
	{ "--dcp-size --decode-context-parallel-size --enable-prefill-cp "
	  "--cp-strategy --speculative-adaptive --speculative-dflash-* "
	  "--speculative-dspark-*",
	  .since = "0.5.11" },
	{ "--default-chat-template-kwargs --enable-strict-thinking "
	  "--allowed-media-domains",
	  .since = "0.5.11" },
	{ "--tool-call-parser=qwen25 --tool-call-parser=glm45", .until = "1.0",
	  .instead = "qwen or glm" },
	{ "--disable-multimodal --max-running-requests-cap", .since = "1.0" },
	{ NULL },
};

static const struct flag router_flags[] = {
	ROUTER_FLAGS("--pd-disaggregation"),
	{ NULL },
};

static const struct flag client_flags[] = {
	CLIENT_FLAGS,
	{ "--dataset-name", FLAG_CHOICE, KNOB_DATASET,
	  "random-ids|random image" },
	{ "--random-input-len", FLAG_COUNT, KNOB_INPUT },
	{ "--random-output-len", FLAG_COUNT, KNOB_OUTPUT },
	{ "--image-count", FLAG_WHOLE, KNOB_IMAGES },
	{ "--random-image-count", FLAG_SWITCH, KNOB_RANDOM_IMAGE_COUNT },
	{ "--image-resolution", FLAG_TEXT, KNOB_IMAGE_SIZES },
	{ "--image-format", FLAG_CHOICE, KNOB_ENCODING, "png jpeg" },
	{ "--warmup-requests", FLAG_WHOLE, KNOB_WARMUP },
	{ "--output-file --output-details --print-requests --tag "
	  "--cache-report --tokenize-prompt --pd-separated --flush-cache*",
	  .effect = IRRELEVANT },
	{ "--image-content", .words = "random", .effect = UNSUPPORTED,
	  .why = "every image is unique" },
	{ "--disable-ignore-eos --disable-stream", .effect = UNSUPPORTED,
	  .why = WHY_REPLIES },
	{ NULL },
};

const struct program sglang_server_program = {
	.name = "sglang.launch_server|sglang serve",
	.kind = PROGRAM_SERVER,
	.launcher = &sglang_launcher,
	.flags = server_flags,
	.lifetimes = server_lifetimes,
	.is_module = true,
};

const struct program sglang_router_program = {
	.name = "sglang_router.launch_router|sglang-router launch|smg launch",
	.kind = PROGRAM_ROUTER,
	.launcher = &sglang_launcher,
	.flags = router_flags,
	.is_module = true,
	.default_policy = ROUTER_CACHE_AWARE,
};

const struct program sglang_client_program = {
	.name = "sglang.benchmark.server_traffic",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .since = "1.0", .instead = "sglang.benchmark.serving" },
	.predecessor = &sglang_serving_client_program,
	.is_module = true,
};

const struct program sglang_serving_client_program = {
	.name = "sglang.benchmark.serving",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .since = "0.5.11", .instead = "sglang.bench_serving" },
	.predecessor = &sglang_first_client_program,
	.is_module = true,
};

const struct program sglang_first_client_program = {
	.name = "sglang.bench_serving",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .until = "1.0",
		      .instead = "sglang.benchmark.server_traffic" },
	.is_module = true,
};
