/* The flags of the engines' routers and benchmark clients. */
#include "compile/launch/flags.h"

static const char thresholds[] = "the router's default thresholds are modelled";
static const char ramps[] = "the load is steady";
static const char replies[] = "replies stream, to their full length";
static const char adapters[] = "LoRA adapters are not modelled";

// clang-format off
#define ADDRESS_FLAGS \
	{ "--host", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT }, \
	{ "--port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT }

/* vLLM's router began as a copy of SGLang's. */
#define ROUTER_FLAGS(disaggregation) \
	ADDRESS_FLAGS, \
	{ "--policy", FLAG_CHOICE, KNOB_ROUTING, \
	  "round_robin - cache_aware - random power_of_two" }, \
	{ "--balance-abs-threshold", FLAG_WHOLE, KNOB_BALANCE_REQUESTS }, \
	{ "--balance-rel-threshold", FLAG_NUMBER, KNOB_BALANCE_RATIO }, \
	{ "--worker-urls", FLAG_LIST, KNOB_WORKERS }, \
	{ disaggregation, FLAG_SWITCH, KNOB_DISAGGREGATED }, \
	{ "--prefill", FLAG_REPEATED, KNOB_PREFILLS }, \
	{ "--decode", FLAG_REPEATED, KNOB_DECODES }, \
	{ "--worker-startup-timeout-secs", FLAG_ANY, KNOB_PATIENCE, \
	  .verdict = IRRELEVANT }, \
	{ "--worker-startup-* --prometheus-* --health-* --retry-* --cb-* " \
	  "--disable-retries --disable-circuit-breaker --request-* " \
	  "--max-payload-size --cors-* --model-path --tokenizer-path " \
	  "--kv-connector --mini-lb", .verdict = IRRELEVANT }, \
	{ "--cache-threshold", .words = "0.3", .verdict = UNSUPPORTED, \
	  thresholds }, \
	{ "--prefill-policy --decode-policy", .verdict = UNSUPPORTED, \
	  "one policy places requests in both pools" }

#define CLIENT_FLAGS \
	ADDRESS_FLAGS, \
	{ "--model", FLAG_ANY, KNOB_MODEL, .verdict = IRRELEVANT, \
	  "the server names the model" }, \
	{ "--backend", FLAG_ANY, KNOB_PROTOCOL, .verdict = IRRELEVANT }, \
	{ "--num-prompts", FLAG_SIZE, KNOB_REQUESTS }, \
	{ "--request-rate", FLAG_NUMBER, KNOB_RATE }, \
	{ "--max-concurrency", FLAG_COUNT, KNOB_CONCURRENCY }, \
	{ "--random-range-ratio", FLAG_NUMBER, KNOB_SPREAD }, \
	{ "--base-url --header --disable-tqdm --trust-remote-code " \
	  "--ready-check-timeout-sec --temperature --top-p --top-k --min-p " \
	  "--profile* --plot-*", .verdict = IRRELEVANT }, \
	{ "--lora-*", .verdict = UNSUPPORTED, adapters }

/* TensorRT-LLM's client began as a copy of vLLM's. */
#define VLLM_CLIENT_FLAGS \
	{ "--endpoint", FLAG_ANY, KNOB_ENDPOINT, .verdict = IRRELEVANT }, \
	{ "--random-prefix-len", FLAG_WHOLE, KNOB_PREFIX }, \
	{ "--burstiness", FLAG_NUMBER, KNOB_BURSTINESS }, \
	{ "--ignore-eos", FLAG_SWITCH, KNOB_IGNORE_EOS }, \
	{ "--goodput", FLAG_LIST, KNOB_GOODPUT }, \
	{ "--save-* --result-* --append-result --metadata --label " \
	  "--percentile-metrics --metric-percentiles --request-id-prefix", \
	  .verdict = IRRELEVANT }
// clang-format on

static const struct flag vllm_router_flags[] = {
	ROUTER_FLAGS("--vllm-pd-disaggregation"),
	{ NULL },
};

static const struct flag sglang_router_flags[] = {
	ROUTER_FLAGS("--pd-disaggregation"),
	{ NULL },
};

#define TRTLLM_ROUTING "round_robin load_balancing - kv_cache_aware"

static const struct flag trtllm_proxy_flags[] = {
	{ "-c --config --config_file", FLAG_FILE, KNOB_FILE },
	{ "--server_start_timeout -t", FLAG_ANY, KNOB_PATIENCE,
	  .verdict = IRRELEVANT },
	{ "hostname", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT },
	{ "port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT },
	{ "context_servers.num_instances", FLAG_COUNT, KNOB_PREFILLS },
	{ "context_servers.urls", FLAG_LIST, KNOB_PREFILL_URLS,
	  .verdict = IRRELEVANT },
	{ "context_servers.router.type", FLAG_CHOICE, KNOB_ROUTING,
	  TRTLLM_ROUTING },
	{ "generation_servers.num_instances", FLAG_COUNT, KNOB_DECODES },
	{ "generation_servers.urls", FLAG_LIST, KNOB_DECODE_URLS,
	  .verdict = IRRELEVANT },
	{ "generation_servers.router.type", FLAG_CHOICE, KNOB_DECODE_ROUTING,
	  TRTLLM_ROUTING },
	{ "--request_timeout -r -l backend model max_retries",
	  .verdict = IRRELEVANT },
	{ NULL },
};

static const struct flag vllm_client_flags[] = {
	CLIENT_FLAGS,
	{ "--dataset-name", FLAG_CHOICE, KNOB_DATASET, "random random-mm" },
	{ "--random-input-len --input-len", FLAG_COUNT, KNOB_INPUT },
	{ "--random-output-len --output-len", FLAG_COUNT, KNOB_OUTPUT },
	{ "--random-range-ratio.input", FLAG_NUMBER, KNOB_INPUT_SPREAD },
	{ "--random-range-ratio.output", FLAG_NUMBER, KNOB_OUTPUT_SPREAD },
	{ "--random-mm-base-items-per-request", FLAG_WHOLE, KNOB_IMAGES },
	{ "--random-mm-limit-mm-per-prompt.image", FLAG_WHOLE,
	  KNOB_IMAGE_LIMIT },
	{ "--random-mm-limit-mm-per-prompt.video", FLAG_ANY, KNOB_VIDEO_LIMIT,
	  .verdict = IRRELEVANT },
	{ "--random-mm-bucket-config", FLAG_TEXT, KNOB_IMAGE_SIZES },
	{ "--num-warmups", FLAG_WHOLE, KNOB_WARMUP },
	VLLM_CLIENT_FLAGS,
	{ "--random-mm-num-mm-items-range-ratio", .words = "0|0.0",
	  .verdict = UNSUPPORTED,
	  "every request gets the base number of images" },
	{ "--ramp-up-*", .verdict = UNSUPPORTED, ramps },
	{ NULL },
};

static const struct flag sglang_client_flags[] = {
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
	  .verdict = IRRELEVANT },
	{ "--image-content", .words = "random", .verdict = UNSUPPORTED,
	  "every image is unique" },
	{ "--disable-ignore-eos --disable-stream", .verdict = UNSUPPORTED,
	  replies },
	{ NULL },
};

static const struct flag trtllm_client_flags[] = {
	CLIENT_FLAGS,
	{ "--dataset-name", FLAG_CHOICE, KNOB_DATASET, "random random_image" },
	{ "--random-ids", FLAG_SWITCH, KNOB_RANDOM_IDS, .verdict = IRRELEVANT },
	{ "--random-input-len", FLAG_COUNT, KNOB_INPUT },
	{ "--random-output-len", FLAG_COUNT, KNOB_OUTPUT },
	{ "--random-num-images", FLAG_WHOLE, KNOB_IMAGES },
	{ "--random-image-width", FLAG_COUNT, KNOB_WIDTH },
	{ "--random-image-height", FLAG_COUNT, KNOB_HEIGHT },
	{ "--random-image-size", FLAG_COUNT, KNOB_SIDE },
	VLLM_CLIENT_FLAGS,
	{ "--tokenize-on-client --no-test-input --download-*",
	  .verdict = IRRELEVANT },
	{ "--non-streaming", .verdict = UNSUPPORTED, replies },
	{ NULL },
};

const struct program launch_routers[] = {
	[BACKEND_VLLM] = { "vllm-router|vllm_router.launch_router", false,
			   PROGRAM_ROUTER, BACKEND_VLLM, vllm_router_flags },
	[BACKEND_SGLANG] = { "sglang_router.launch_router|sglang-router "
			     "launch|smg launch",
			     true, PROGRAM_ROUTER, BACKEND_SGLANG,
			     sglang_router_flags },
};

const struct program trtllm_proxy = { "trtllm-serve disaggregated", false,
				      PROGRAM_ROUTER, BACKEND_TRTLLM,
				      trtllm_proxy_flags };

const struct program launch_clients[] = {
	[BACKEND_VLLM] = { "vllm bench serve", false, PROGRAM_CLIENT,
			   BACKEND_VLLM, vllm_client_flags },
	[BACKEND_SGLANG] = { "sglang.bench_serving|sglang.benchmark.serving",
			     true, PROGRAM_CLIENT, BACKEND_SGLANG,
			     sglang_client_flags },
	[BACKEND_TRTLLM] = { "tensorrt_llm.serve.scripts.benchmark_serving",
			     true, PROGRAM_CLIENT, BACKEND_TRTLLM,
			     trtllm_client_flags },
};
