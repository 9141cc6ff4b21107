/*
 * Lowering is compile's last step. It turns a resolved role into the plain
 * numbers of a spec (record/engine_spec.h), so that replay needs to know
 * nothing of models, GPUs or YAML.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. It is resolved once role_resolve() has looked up its model and GPU.
 * A spec is the file of plain numbers that aisim-compile writes and the
 * simulator, aisim-replay, runs.
 */
#ifndef COMPILE_ROLE_LOWER_H
#define COMPILE_ROLE_LOWER_H

#include "compile/role/memory.h"

/*
 * Adds a role to the engine. A prefill role also adds the KV transfer. Call it
 * after role_find_kernels(), with the role's account of memory. It fails if the
 * KV cache has no block that a request could use.
 *
 * The spec points into the role's arena and its configuration. The curves of
 * its cost model point only into the role's compile cache.
 */
bool lower_role(struct engine_spec *engine, const struct role *role,
		const struct memory *memory, struct error *error);

/*
 * Returns the most tokens that one request may have, or UNSET for no limit. A
 * context_length in the configuration is returned as it is. Without one it is
 * the longest that starts: the model's own, which on an engine that must fit a
 * whole context, as vLLM must, is cut to what the cache can be relied on to
 * hold, and without chunking to one pass. With engine.fit_context off, nothing
 * is cut.
 */
int64_t lower_context(const struct role *role, const struct memory *memory);

#endif
