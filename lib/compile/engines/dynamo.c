/*
 * This file lists the programs of NVIDIA Dynamo, which are read and never
 * written. A worker wraps an engine's server and takes that server's flags too.
 * The frontend is the router for all of them.
 */
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"

// clang-format off
/* The flags by which any of Dynamo's programs joins the others. */
#define RUNTIME_FLAGS \
	{ "--namespace --endpoint --endpoint-types --store-kv " \
	  "--discovery-backend --request-plane --event-plane --dyn-* " \
	  "--custom-jinja-template --dump-config-to " \
	  "--enable-local-indexer --durable-kv-events --use-kv-events " \
	  "DYN_LOG* DYN_NAMESPACE* DYN_SYSTEM_* DYN_COMPONENT DYN_HTTP_* " \
	  "DYN_HEALTH_* DYN_DISCOVERY_* DYN_REQUEST_PLANE DYN_EVENT_PLANE " \
	  "DYN_VLLM_KV_EVENT_PORT ETCD_* NATS_*", .effect = IRRELEVANT }, \
	{ "--migration-limit DYN_MIGRATION_LIMIT", FLAG_WHOLE, KNOB_MIGRATIONS }, \
	{ "DYN_KVBM_*", .effect = UNSUPPORTED, .why = WHY_OFFLOAD }

#define ROLE_FLAG(variable) \
	{ "--disaggregation-mode" variable, FLAG_CHOICE, KNOB_ROLE, \
	  "agg|aggregated|pd|prefill_and_decode|null prefill decode encode" }

#define ENCODER_FLAG \
	{ "--multimodal-encode-worker", FLAG_SWITCH, KNOB_ENCODER_ONLY }
// clang-format on

static const struct flag vllm_flags[] = {
	ROLE_FLAG(" DYN_VLLM_DISAGGREGATION_MODE"),
	ENCODER_FLAG,
	{ "--is-prefill-worker", FLAG_SWITCH, KNOB_PREFILLS },
	{ "--is-decode-worker", FLAG_SWITCH, KNOB_DECODES },
	{ "--kv-transfer-config.kv_role", .effect = IRRELEVANT,
	  .why = "Dynamo's own flags give the role" },
	{ "--connector", FLAG_ANY, KNOB_WRAPPER_CONNECTORS },
	{ "--enable-multimodal --use-vllm-tokenizer", FLAG_SWITCH,
	  .effect = IRRELEVANT },
	RUNTIME_FLAGS,
	{ NULL },
};

static const struct flag sglang_flags[] = {
	ROLE_FLAG(""),
	ENCODER_FLAG,
	{ "--use-sglang-tokenizer --skip-tokenizer-init", FLAG_SWITCH,
	  .effect = IRRELEVANT },
	RUNTIME_FLAGS,
	{ NULL },
};

static const struct flag trtllm_flags[] = {
	{ "--model --model-path DYN_TRTLLM_MODEL", FLAG_TEXT, KNOB_MODEL },
	{ "--extra-engine-args DYN_TRTLLM_EXTRA_ENGINE_ARGS", FLAG_FILE,
	  KNOB_FILE },
	{ "--override-engine-args DYN_TRTLLM_OVERRIDE_ENGINE_ARGS", FLAG_TEXT,
	  KNOB_OVERRIDES },
	{ "--expert-parallel-size DYN_TRTLLM_EXPERT_PARALLEL_SIZE", FLAG_COUNT,
	  KNOB_EP },
	{ "--kv-block-size DYN_TRTLLM_KV_BLOCK_SIZE", FLAG_COUNT,
	  KNOB_BLOCK_SIZE },
	ROLE_FLAG(" DYN_TRTLLM_DISAGGREGATION_MODE"),
	{ "--tensor-parallel-size DYN_TRTLLM_TENSOR_PARALLEL_SIZE", FLAG_COUNT,
	  KNOB_TP },
	{ "--pipeline-parallel-size DYN_TRTLLM_PIPELINE_PARALLEL_SIZE",
	  FLAG_COUNT, KNOB_PP },
	{ "--max-batch-size DYN_TRTLLM_MAX_BATCH_SIZE", FLAG_COUNT,
	  KNOB_SEQUENCES },
	{ "--max-num-tokens DYN_TRTLLM_MAX_NUM_TOKENS", FLAG_COUNT,
	  KNOB_TOKENS },
	{ "--max-seq-len DYN_TRTLLM_MAX_SEQ_LEN", FLAG_COUNT, KNOB_CONTEXT },
	{ "--free-gpu-memory-fraction DYN_TRTLLM_FREE_GPU_MEMORY_FRACTION",
	  FLAG_NUMBER, KNOB_FRACTION },
	{ "--publish-events-and-metrics --modality --encode-endpoint "
	  "--max-file-size-mb --guided-decoding-backend",
	  .effect = IRRELEVANT },
	RUNTIME_FLAGS,
	{ NULL },
};

static const struct flag frontend_flags[] = {
	{ "--router-mode DYN_ROUTER_MODE", FLAG_CHOICE, KNOB_ROUTING,
	  "round-robin least-loaded - kv random power-of-two" },
	{ "--http-host --http-port --tls-* --model-name --model-path "
	  "--kv-cache-block-size --router-reset-states --router-replica-sync "
	  "--enforce-disagg --metrics-prefix",
	  .effect = IRRELEVANT },
	{ "--kv-overlap-score-weight --router-kv-overlap-score-weight "
	  "--router-kv-overlap-score-credit --router-prefill-load-scale",
	  .words = "1|1.0", .effect = UNSUPPORTED,
	  .why = "the router's default weights are modelled" },
	{ "--router-temperature", .words = "0|0.0", .effect = UNSUPPORTED,
	  .why = "the router always takes the best worker" },
	RUNTIME_FLAGS,
	{ NULL },
};

const struct program dynamo_vllm = {
	.name = "dynamo.vllm",
	.kind = PROGRAM_SERVER,
	.launcher = &vllm_launcher,
	.flags = vllm_flags,
	.wraps = &vllm_server_program,
	.is_module = true,
	.negates = true,
	.discovers_peers = true,
};

const struct program dynamo_sglang = {
	.name = "dynamo.sglang",
	.kind = PROGRAM_SERVER,
	.launcher = &sglang_launcher,
	.flags = sglang_flags,
	.wraps = &sglang_server_program,
	.is_module = true,
	.discovers_peers = true,
};

const struct program dynamo_trtllm = {
	.name = "dynamo.trtllm",
	.kind = PROGRAM_SERVER,
	.launcher = &trtllm_launcher,
	.flags = trtllm_flags,
	.wraps = &trtllm_server_program,
	.is_module = true,
	.negates = true,
	.file_wins = true,
	.file_has_keys = true,
	.discovers_peers = true,
};

/* It stands before any engine, so its launcher is never asked. */
const struct program dynamo_frontend = {
	.name = "dynamo.frontend",
	.kind = PROGRAM_ROUTER,
	.launcher = &vllm_launcher,
	.flags = frontend_flags,
	.is_module = true,
	.negates = true,
	.discovers_peers = true,
	.default_policy = ROUTER_ROUND_ROBIN,
};
