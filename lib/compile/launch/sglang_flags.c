/*
 * This file lists SGLang's programs, their flags, and the releases that have
 * them. sglang.c says what the flags that are modelled mean.
 */
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

static const struct flag server_flags[] = {
	{ "--model-path --model", FLAG_TEXT, KNOB_MODEL },
	{ "--config", FLAG_FILE, KNOB_FILE },
	ADDRESS_FLAGS,
	{ "--tensor-parallel-size --tp-size --tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size --pp-size --pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size --dp-size --dp", FLAG_COUNT, KNOB_DP },
	{ "--enable-dp-attention", FLAG_SWITCH, KNOB_DP_ATTENTION },
	{ "--expert-parallel-size --ep-size --ep", FLAG_COUNT, KNOB_EP },
	{ "--moe-a2a-backend", FLAG_CHOICE, KNOB_ALL_TO_ALL, "none deepep" },
	{ "--nnodes", FLAG_ANY, KNOB_NODES, .effect = IRRELEVANT },
	{ "--node-rank", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--dist-init-addr --nccl-init-addr", FLAG_ANY, KNOB_LEADER,
	  .effect = IRRELEVANT },
	{ "--max-running-requests", FLAG_SIZE, KNOB_SEQUENCES },
	{ "--chunked-prefill-size", FLAG_LIMIT, KNOB_TOKENS, "-1" },
	{ "--max-prefill-tokens", FLAG_COUNT, KNOB_PREFILL_TOKENS },
	{ "--enable-mixed-chunk", FLAG_SWITCH, KNOB_MIXED_CHUNK },
	{ "--schedule-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs lpm lof" },
	{ "--prefill-decode-interval", FLAG_WHOLE, KNOB_INTERVAL },
	{ "--scheduler-recv-interval", FLAG_WHOLE, KNOB_RECEIVE_INTERVAL },
	{ "--disable-overlap-schedule", FLAG_SWITCH, KNOB_OVERLAP,
	  .inverted = true },
	{ "--context-length", FLAG_COUNT, KNOB_CONTEXT },
	{ "--disable-cuda-graph", FLAG_SWITCH, KNOB_EAGER },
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
	{ "SGLANG_ENCODER_MAX_BATCH_SIZE", FLAG_COUNT, KNOB_ENCODER_BATCH },
	{ "--mm-enable-dp-encoder", FLAG_SWITCH, KNOB_ENCODER_DP },
	{ "SGLANG_VLM_CACHE_SIZE_MB", FLAG_WHOLE, KNOB_EMBEDDING_CACHE },
	{ "--mm-feature-transport", FLAG_CHOICE, KNOB_CUDA_IPC,
	  "cpu cuda_ipc" },
	{ "--keep-mm-feature-on-device", FLAG_SWITCH, KNOB_OLD_CUDA_IPC },
	{ "SGLANG_USE_CUDA_IPC_TRANSPORT", FLAG_CHOICE, KNOB_OLD_CUDA_IPC,
	  "0|false|False|no|n 1|true|True|yes|y" },
	{ "--mm-process-config.image.min_pixels", FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-process-config.image.max_pixels", FLAG_COUNT, KNOB_MAX_PIXELS },
	{ "--image-processor-backend", FLAG_ANY, KNOB_PROCESSOR,
	  .effect = IRRELEVANT, .why = WHY_FRONTEND },
	{ "SGLANG_RUST_SERVER", FLAG_ANY, KNOB_RUST_SERVER,
	  .effect = IRRELEVANT, .why = WHY_FRONTEND },

	{ "--trust-remote-code --enable-metrics* --enable-cache-report "
	  "--enable-multimodal --enable-p2p-check --skip-server-warmup "
	  "--warmups "
	  "--random-seed --watchdog-timeout --dist-timeout --nccl-port "
	  "--base-gpu-id --gpu-id-step --admin-api-key --decode-log-interval "
	  "--show-time-cost --crash-dump-folder --sleep-on-idle "
	  "--sampling-defaults --grammar-backend --kv-events-config "
	  "--disaggregation-ib-device --encoder-transfer-backend "
	  "--tokenizer-path "
	  "SGLANG_HOST_IP SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN "
	  "SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT "
	  "SGLANG_DISAGGREGATION_WAITING_TIMEOUT",
	  .effect = IRRELEVANT },
	{ "--dtype", .words = "auto|bfloat16|float16|half",
	  .effect = UNSUPPORTED, .why = WHY_DTYPE },
	{ "--speculative-*", .effect = UNSUPPORTED, .why = WHY_SPECULATION },
	{ "--enable-hierarchical-cache --hicache-* --enable-lmcache "
	  "--cpu-offload-gb",
	  .words = "0|false", .effect = UNSUPPORTED, .why = WHY_OFFLOAD },
	{ "--enable-lora --lora-* --max-lora*", .words = "false",
	  .effect = UNSUPPORTED, .why = WHY_LORA },
	{ "--attention-context-parallel-size --attn-cp-size "
	  "--decode-context-parallel-size --dcp-size",
	  .words = "1", .effect = UNSUPPORTED, .why = WHY_CONTEXT_PARALLEL },
	{ "--attention-backend --prefill-attention-backend "
	  "--decode-attention-backend --mm-attention-backend "
	  "--moe-runner-backend "
	  "--cuda-graph-* --enable-torch-compile --torch-compile-* --deepep-* "
	  "--disable-custom-all-reduce --enable-dp-lm-head --moe-dense-tp-size",
	  .effect = UNSUPPORTED, .why = WHY_KERNELS },
	{ "--enable-two-batch-overlap --enable-single-batch-overlap",
	  .words = "false", .effect = UNSUPPORTED, .why = WHY_BATCH_OVERLAP },
	{ "--enable-eplb --eplb-* --ep-num-redundant-experts",
	  .words = "0|false", .effect = UNSUPPORTED,
	  .why = WHY_EXPERT_BALANCING },
	{ "--schedule-conservativeness --enable-priority-scheduling "
	  "--radix-eviction-policy --load-balance-method "
	  "--num-continuous-decode-steps",
	  .words = "1|1.0|false|lru|auto|round_robin", .effect = UNSUPPORTED,
	  .why = WHY_SCHEDULER },
	{ "--json-model-override-args", .effect = UNSUPPORTED,
	  .why = WHY_MODEL_OVERRIDE },
	{ "--limit-mm-data-per-request", .effect = UNSUPPORTED,
	  .why = WHY_IMAGE_LIMIT },
	{ "--tokenizer-worker-num", .words = "1", .effect = UNSUPPORTED,
	  .why = WHY_FRONTEND },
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
	{ "--image-resolution", FLAG_TEXT, KNOB_IMAGE_SIZES },
	{ "--image-format", FLAG_CHOICE, KNOB_ENCODING, "png jpeg" },
	{ "--warmup-requests", FLAG_WHOLE, KNOB_WARMUP },
	{ "--output-file --output-details --print-requests --tag "
	  "--cache-report "
	  "--tokenize-prompt --pd-separated --flush-cache*",
	  .effect = IRRELEVANT },
	{ "--image-content", .words = "random", .effect = UNSUPPORTED,
	  .why = "every image is unique" },
	{ "--disable-ignore-eos --disable-stream", .effect = UNSUPPORTED,
	  .why = WHY_REPLIES },
	{ NULL },
};

const struct program sglang_server = {
	.name = "sglang.launch_server|sglang serve",
	.kind = PROGRAM_SERVER,
	.launcher = &sglang_launcher,
	.flags = server_flags,
	.is_module = true,
};

const struct program sglang_router = {
	.name = "sglang_router.launch_router|sglang-router launch|smg launch",
	.kind = PROGRAM_ROUTER,
	.launcher = &sglang_launcher,
	.flags = router_flags,
	.is_module = true,
	.default_policy = ROUTER_CACHE_AWARE,
};

const struct program sglang_client = {
	.name = "sglang.benchmark.server_traffic",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .since = "1.0", .instead = "sglang.benchmark.serving" },
	.predecessor = &sglang_serving_client,
	.is_module = true,
};

const struct program sglang_serving_client = {
	.name = "sglang.benchmark.serving",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .since = "0.5.11", .instead = "sglang.bench_serving" },
	.predecessor = &sglang_first_client,
	.is_module = true,
};

const struct program sglang_first_client = {
	.name = "sglang.bench_serving",
	.kind = PROGRAM_CLIENT,
	.launcher = &sglang_launcher,
	.flags = client_flags,
	.lifetime = { .until = "1.0",
		      .instead = "sglang.benchmark.server_traffic" },
	.is_module = true,
};
