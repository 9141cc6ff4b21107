#include "replay/scheduler/list.h"

const struct scheduler_ops *scheduler_for(enum backend backend)
{
	static const struct scheduler_ops *const schedulers[BACKENDS] = {
		[BACKEND_VLLM] = &vllm_scheduler,
		[BACKEND_SGLANG] = &sglang_scheduler,
		[BACKEND_TRTLLM] = &trtllm_scheduler,
	};

	return schedulers[backend];
}
