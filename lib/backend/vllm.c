#include "backend/engines.h"

const char vllm_name[] = "vllm";

static const bool own_settings[ENGINE_SETTINGS] = {
	[SETTING_PREFILL_SCHEDULE_INTERVAL] = true,
	[SETTING_PREFIX_MATCH_UNIT] = true,
	[SETTING_CONNECTOR] = true,
	[SETTING_ASYNC_SCHEDULING] = true,
};

const struct backend_traits vllm_traits = {
	.title = "vLLM",
	.release = "0.36.0",
	.older_release = "0.30.0",
	.scheduling = {
		.plans_before_polling = true,
		.chunks_end_anywhere = true,
		.mixes_prefill_and_decode = true,
	},
	.kernels = {
		.unpacks_missing_types = true,
		.exchanges_with_deepep = true,
	},
	.frontend = {
		.intake_workers = 1,
		.holds_bursts = true,
		.decode_threads = 8,
		.processor_threads = 1,
		.processor_threads_since = "0.19",
		.feature_value_bytes = 2,
		.tower_normalizes_since = "0.33",
		.processor_cache_gib = 4,
		.api_server_per_rank = true,
		.every_server_preprocesses = true,
		.budgets_encoder_outputs = true,
		.passes_embeddings_in_files = true,
		.encoder_prepares_ahead = true,
	},
	.video = { .fixed_frames = (const struct release_row[]){ { .since = "0.30", .value = 0 }, { .value = 32 } },
 .shares_pixel_budget = true },
	.context = { .deals_decodes = true },
	.defaults = &vllm_default_rules,
	.memory = &vllm_memory_rules,
	.settings = own_settings,
};
