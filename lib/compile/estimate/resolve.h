/*
 * This module takes a prediction (the configuration of one deployment and its
 * traffic) from its parsed YAML to its resolved roles. A role is a set of like
 * workers (aggregated, prefill, decode or encoder), and resolving it finds its
 * model, GPU, layout (how the model is split over GPUs) and division of GPU
 * memory. This is the first step of compiling a prediction, whatever is to be
 * written.
 */
#ifndef COMPILE_ESTIMATE_RESOLVE_H
#define COMPILE_ESTIMATE_RESOLVE_H

#include "compile/role/role_set.h"

/*
 * Reads root, the parsed YAML, into *config, loads the files that it names, and
 * resolves its roles into *set. The cache keeps loaded files from one call to
 * the next, and the context takes remarks for the user and the error. A
 * kv_capacity_fraction load becomes the concurrency that fills that share of
 * the decoding workers' KV cache. A model that does not fit in memory is no
 * error here: role_set_check_fit() tells.
 *
 * The configuration lives in the context's arena. The roles are large, so they
 * go in role_set_arena, which may be another one that is freed sooner.
 */
bool resolve_prediction(struct config *config, struct role_set *set,
			struct arena *role_set_arena, const json_t *root,
			struct compile_cache *cache,
			const struct field_context *context);

#endif
