/*
 * Some YAML settings exist on only one engine. This header names them, and each
 * engine's file lists those that it has. Compile refuses such a setting on
 * another engine, or notes that it has no effect there.
 */
#ifndef BACKEND_SETTINGS_H
#define BACKEND_SETTINGS_H

#include "backend/backend.h"

/* Each is named after its key, which is under a worker's role in the YAML. */
enum engine_setting {
	/* Under scheduler. */
	SETTING_QUEUE_POLICY,	 /* policy: lpm or lof */
	SETTING_CAPACITY_POLICY, /* policy: how much KV admission asks for */
	SETTING_MIXED_CHUNK,
	SETTING_SKIP_FINISHING_ROWS,
	SETTING_PREFILL_DECODE_INTERVAL,
	SETTING_RECEIVE_INTERVAL,
	SETTING_PREFILL_SCHEDULE_INTERVAL,
	SETTING_ASYNC_SCHEDULING, /* it decides the overlap, not host_loop */
	SETTING_BATCH_WAIT,	  /* batch_wait_passes and batch_wait_ratio */

	/* Under kv_cache. Without it, prefix_caching covers decode workers. */
	SETTING_DECODE_RADIX_CACHE,

	/* Under vision. */
	SETTING_CACHE_MIB,
	SETTING_CUDA_IPC,

	ENGINE_SETTINGS
};

/* Returns whether the backend has the setting. */
bool backend_has(enum backend backend, enum engine_setting setting);

/* Returns the first backend that has the setting, for messages to name. */
enum backend backend_with(enum engine_setting setting);

#endif
