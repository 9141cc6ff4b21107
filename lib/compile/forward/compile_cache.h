/*
 * Models, GPUs and priced passes, each made once however many candidates need
 * it. All zeros is empty.
 */
#ifndef COMPILE_FORWARD_COMPILE_CACHE_H
#define COMPILE_FORWARD_COMPILE_CACHE_H

#include "base/hash.h"
#include "compile/config/calibration.h"
#include "compile/forward/forward.h"
#include "pricing/step_cost.h"

struct compile_cache {
	struct arena arena; /* of all that it holds */
	struct hash_table entries;
};

void compile_cache_release(struct compile_cache *cache);

/* NULL on failure, with the errors of model_load() and gpu_load(). */
const struct model *compile_cache_model(struct compile_cache *cache,
					const char *name, struct error *error);
const struct gpu *compile_cache_gpu(struct compile_cache *cache,
				    const char *name, struct error *error);

/* The built-in one. NULL on failure. */
const struct calibration *compile_cache_calibration(struct compile_cache *cache,
						    struct error *error);

/*
 * For anything else, under a key that says all that it depends on. NULL if it
 * is not there.
 */
void *compile_cache_find(const struct compile_cache *cache, const char *key);

/* Keeps a copy, and returns that. */
void *compile_cache_add(struct compile_cache *cache, const char *key,
			const void *value, size_t size);

#endif
