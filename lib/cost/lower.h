/* From settled roles to the engine part of a spec. */
#ifndef COST_LOWER_H
#define COST_LOWER_H

#include "cost/memory.h"

/*
 * Adds a role, with all that belongs to it, to an engine. The spec points into
 * the role's arena and its configuration; its cost model, only into the
 * catalog.
 */
bool lower_role(struct engine_spec *engine, const struct role *role,
		const struct memory *memory, struct error *error);

#endif
