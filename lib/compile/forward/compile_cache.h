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

struct catalog {
	struct arena arena; /* of all that it holds */
	struct hash_table entries;
};

void catalog_release(struct catalog *catalog);

/* NULL on failure, with the errors of model_load() and gpu_load(). */
const struct model *catalog_model(struct catalog *catalog, const char *name,
				  struct error *error);
const struct gpu *catalog_gpu(struct catalog *catalog, const char *name,
			      struct error *error);

/* The built-in one. NULL on failure. */
const struct calibration *catalog_calibration(struct catalog *catalog,
					      struct error *error);

/*
 * For anything else, under a key that says all that it depends on. NULL if it
 * is not there.
 */
void *catalog_find(const struct catalog *catalog, const char *key);

/* Keeps a copy, and returns that. */
void *catalog_add(struct catalog *catalog, const char *key, const void *value,
		  size_t size);

#endif
