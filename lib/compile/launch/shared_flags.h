/*
 * This header declares the programs that aisim knows, and holds the rows that
 * their flag tables have in common and the reasons that they give the user for
 * flags that are not modelled.
 *
 * A row initializes a struct flag: the flag's spellings, the kind of value that
 * it takes, the knob (engine-neutral setting) that it sets and, for a choice,
 * its values. A flag goes into the prediction unless it is IRRELEVANT (it
 * cannot change the result) or UNSUPPORTED (it may, but is left out). In the
 * reasons, to price something is to compute how long it takes.
 */
#ifndef COMPILE_LAUNCH_SHARED_FLAGS_H
#define COMPILE_LAUNCH_SHARED_FLAGS_H

#include "compile/launch/flags.h"

extern const struct program vllm_server_program, vllm_router_program,
	vllm_client_program, lmcache_program;
extern const struct program sglang_server_program, sglang_router_program;

/* SGLang's benchmark client under each of its names, the newest first. */
extern const struct program sglang_client_program,
	sglang_serving_client_program, sglang_first_client_program;

extern const struct program trtllm_server_program, trtllm_encoder_program,
	trtllm_proxy_program, trtllm_client_program;
extern const struct program dynamo_vllm, dynamo_sglang, dynamo_trtllm,
	dynamo_frontend;

/* The words of a variable that an engine reads as a switch. */
#define VARIABLE_SWITCH "0|false|False|no|n 1|true|True|yes|y"

#define WHY_CACHE "the cache is sized and reused by the engine's usual rules"
#define WHY_QUEUE_LIMIT "no request is refused for a full queue"
#define WHY_TASK "only text generation is modelled"
#define WHY_SPECULATION "the drafter is priced in its usual form"
#define WHY_ACCEPTANCE \
	"its effect belongs in engine.speculation.acceptance_length"
#define WHY_OFFLOAD "this use of host memory is not modelled"
#define WHY_TIERS "the tiers store, load and evict by the usual rules"
#define WHY_LORA "LoRA adapters are not modelled"
#define WHY_CONTEXT_PARALLEL "context parallelism is priced in its usual form"
#define WHY_KERNELS "the usual kernels and CUDA graphs are priced"
#define WHY_BATCH_OVERLAP "overlap inside a pass is not modelled"
#define WHY_EXPERT_BALANCING "experts are priced under a skewed load"
#define WHY_SCHEDULER "the scheduler is simulated with its usual rules"
#define WHY_MODEL_OVERRIDE "the model is read from its config.json"
#define WHY_IMAGE_LIMIT "only the numbers of images and clips are limited"
#define WHY_FRONTEND "the frontend is priced in its usual form"
#define WHY_REPLIES "replies stream, to their full length"

// clang-format off
/* Lets a checkpoint's own Python code run. */
#define TRUST_FLAG(name) \
	{ name, FLAG_SWITCH, KNOB_TRUSTS_CODE, .effect = IRRELEVANT }

/* Where a server or a router listens, or where a client connects. */
#define ADDRESS_FLAGS \
	{ "--host", FLAG_ANY, KNOB_HOST, .effect = IRRELEVANT }, \
	{ "--port", FLAG_ANY, KNOB_PORT, .effect = IRRELEVANT }

/*
 * vLLM's router began as a copy of SGLang's. Their rows differ only in the name
 * of the switch for split prefill and decode, which is the argument.
 */
#define ROUTER_FLAGS(disaggregation) \
	ADDRESS_FLAGS, \
	{ "--policy", FLAG_CHOICE, KNOB_ROUTING, \
	  "round_robin - cache_aware - random power_of_two" }, \
	{ "--balance-abs-threshold", FLAG_WHOLE, KNOB_BALANCE_REQUESTS }, \
	{ "--balance-rel-threshold", FLAG_NUMBER, KNOB_BALANCE_RATIO }, \
	{ "--worker-urls", FLAG_LIST, KNOB_AGGREGATED_SERVERS }, \
	{ disaggregation, FLAG_SWITCH, KNOB_DISAGGREGATED }, \
	{ "--prefill", FLAG_REPEATED, KNOB_PREFILL_SERVERS }, \
	{ "--decode", FLAG_REPEATED, KNOB_DECODE_SERVERS }, \
	{ "--worker-startup-timeout-secs", FLAG_ANY, KNOB_STARTUP_TIMEOUT, \
	  .effect = IRRELEVANT }, \
	{ "--retry-max-retries", FLAG_WHOLE, KNOB_ATTEMPTS }, \
	{ "--disable-retries", FLAG_SWITCH, KNOB_NO_RETRIES }, \
	{ "--health-check-interval-secs", FLAG_COUNT, KNOB_CHECK_SECONDS }, \
	{ "--health-failure-threshold", FLAG_COUNT, KNOB_CHECK_FAILURES }, \
	{ "--worker-startup-* --prometheus-* --health-* --retry-* --cb-* " \
	  "--disable-circuit-breaker --request-* " \
	  "--max-payload-size --cors-* --model-path --tokenizer-path " \
	  "--kv-connector --mini-lb --service-discovery* --selector " \
	  "--prefill-selector --decode-selector", .effect = IRRELEVANT }, \
	{ "--cache-threshold", .words = "0.3", .effect = UNSUPPORTED, \
	  .why = "the router's default thresholds are modelled" }, \
	{ "--prefill-policy --decode-policy", .effect = UNSUPPORTED, \
	  .why = "one policy places requests in both pools" }

/* The flags of every benchmark client. */
#define CLIENT_FLAGS \
	ADDRESS_FLAGS, \
	{ "--model", FLAG_ANY, KNOB_MODEL, .effect = IRRELEVANT, \
	  .why = "the server names the model" }, \
	{ "--backend --endpoint-type", FLAG_ANY, KNOB_PROTOCOL, \
	  .may_be_unknown = true }, \
	{ "--num-prompts", FLAG_SIZE, KNOB_REQUESTS }, \
	{ "--request-rate", FLAG_NUMBER, KNOB_RATE }, \
	{ "--max-concurrency", FLAG_COUNT, KNOB_CONCURRENCY }, \
	{ "--random-range-ratio", FLAG_NUMBER, KNOB_RANGE_RATIO }, \
	{ "OPENAI_API_KEY", FLAG_ANY, KNOB_API_KEY, .effect = IRRELEVANT }, \
	{ "--base-url --header --disable-tqdm " \
	  "--ready-check-timeout-sec --temperature --top-p --top-k --min-p " \
	  "--profile* --plot-*", .effect = IRRELEVANT }, \
	{ "--lora-*", .effect = UNSUPPORTED, .why = WHY_LORA }

/* The flags of vLLM's client that TensorRT-LLM's copy of it has too. */
#define VLLM_CLIENT_FLAGS \
	TRUST_FLAG("--trust-remote-code"), \
	{ "--endpoint", FLAG_ANY, KNOB_ENDPOINT, .may_be_unknown = true }, \
	{ "--random-prefix-len", FLAG_WHOLE, KNOB_PREFIX }, \
	{ "--burstiness", FLAG_NUMBER, KNOB_BURSTINESS }, \
	{ "--ignore-eos", FLAG_SWITCH, KNOB_IGNORE_EOS }, \
	{ "--goodput", FLAG_LIST, KNOB_GOODPUT }, \
	{ "--save-* --result-* --append-result --metadata --label " \
	  "--percentile-metrics --metric-percentiles --request-id-prefix", \
	  .effect = IRRELEVANT }
// clang-format on

#endif
