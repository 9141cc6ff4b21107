/* This is the list of schedulers: one for each backend. */
#ifndef REPLAY_SCHEDULER_LIST_H
#define REPLAY_SCHEDULER_LIST_H

#include "backend/backend.h"
#include "replay/rank/scheduler.h"

extern const struct scheduler_ops sglang_scheduler, trtllm_scheduler,
	vllm_scheduler;

/* Returns the scheduling rules of a backend. It never returns NULL. */
const struct scheduler_ops *scheduler_for(enum backend backend);

#endif
