/*
 * This module cuts SGLang's KV memory into its pools, which are fixed at
 * start-up: one for full attention, one for windows and one for recurrent
 * state. Only sglang_memory.c uses it.
 */
#ifndef BACKEND_SGLANG_POOLS_H
#define BACKEND_SGLANG_POOLS_H

#include "backend/cache_plan.h"

/* This is plan_cache() of SGLang's memory rules; see memory.h. */
struct cache_plan sglang_plan_cache(const struct server_facts *facts,
				    const struct cache_budget *budget);

#endif
