/* From a prediction's YAML to its roles. */
#ifndef COMPILE_RESOLVE_H
#define COMPILE_RESOLVE_H

#include "compile/role/role_set.h"

/*
 * Reads a prediction and the files that it names, and turns a load that is a
 * share of the KV into clients. The roles may not fit. They are large, so they
 * have an arena of their own, which the configuration can outlive.
 */
bool resolve_prediction(struct config *config, struct role_set *set,
			struct arena *role_set_arena, const json_t *root,
			struct compile_cache *cache,
			const struct field_context *context);

#endif
