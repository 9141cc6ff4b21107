#include "backend/backend.h"

const struct backend_traits vllm_traits = {
	.scheduling = {
		.plans_before_polling = true,
		.chunks_end_anywhere = true,
	},
};
