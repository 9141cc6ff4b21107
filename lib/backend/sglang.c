#include "backend/backend.h"

const struct backend_traits sglang_traits = {
	.scheduling = {
		.reserves_decode_kv_first = true,
		.runs_prompts_over_budget = true,
	},
};
