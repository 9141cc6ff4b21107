#include "backend/engines.h"

const char trtllm_name[] = "trtllm";

static const bool own_settings[ENGINE_SETTINGS] = {
	[SETTING_CAPACITY_POLICY] = true,
	[SETTING_BATCH_WAIT] = true,
};

const struct backend_traits trtllm_traits = {
	.title = "TensorRT-LLM",
	.release = "1.3.0",
	.scheduling = {
		.limits_sequences_per_stage = true,
		.mixes_prefill_and_decode = true,
		.streams_by_steps = true,
	},
	.kernels = {
		.fp8_prefill_attention = true,
		.mxfp8_expert_activations = true,
	},
	.frontend = {
		.intake_workers = 1,
		.decode_threads = 8,
		.processor_threads = 8,
		.feature_value_bytes = 2,
	},
	.offload = { .default_ratio = 1,
		     .moves_blocks = true,
		     .idles_without_reuse = true },
	.video = { .fixed_frames = (const struct release_row[]){ { .value = 10 } },
 .fixed_fps = 30 },
	.context = { .merges_all_to_all = true, .repeats_queries = true },
	.defaults = &trtllm_default_rules,
	.memory = &trtllm_memory_rules,
	.settings = own_settings,
};
