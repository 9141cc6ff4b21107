#include "backend/backend.h"

const struct backend_traits trtllm_traits = {
	.scheduling = {
		.limits_sequences_per_stage = true,
	},
};
