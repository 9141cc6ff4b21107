/*
 * This is the list of schedulers. Each follows the batching rules of one
 * serving engine, behind the interface of replay/rank/scheduler.h. A worker
 * looks up its backend's scheduler here when it sets up its ranks.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. A
 * backend is a serving engine: vLLM, SGLang or TensorRT-LLM.
 */
#ifndef REPLAY_SCHEDULER_LIST_H
#define REPLAY_SCHEDULER_LIST_H

#include "backend/backend.h"
#include "replay/rank/scheduler.h"

/* These are defined in sglang.c, trtllm.c and vllm.c. */
extern const struct scheduler_ops sglang_scheduler, trtllm_scheduler,
	vllm_scheduler;

/* Returns the scheduling rules of a backend. It never returns NULL. */
const struct scheduler_ops *scheduler_for(enum backend backend);

#endif
