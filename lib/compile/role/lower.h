/* From settled roles to the engine part of a spec. */
#ifndef COMPILE_ROLE_LOWER_H
#define COMPILE_ROLE_LOWER_H

#include "compile/role/memory.h"

/*
 * Adds a role, with all that belongs to it, to an engine. The spec points into
 * the role's arena and its configuration; its cost model, only into the
 * catalog.
 */
bool lower_role(struct engine_spec *engine, const struct role *role,
		const struct memory *memory, struct error *error);

/*
 * The most tokens of a request, or UNSET. vLLM does not start with a context
 * that its cache cannot hold, so there the model's own may be cut.
 */
int64_t lower_context(const struct role *role, const struct memory *memory);

#endif
