/*
 * The layouts that a search tries for a role: its preset, or what its keys
 * leave open.
 */
#ifndef COMPILE_SEARCH_LAYOUTS_H
#define COMPILE_SEARCH_LAYOUTS_H

#include "compile/search/space.h"

/*
 * Adds the variable, and takes the preset out of the base. Experts are split
 * only if a model has them. Keys in errors start from the root.
 */
bool layouts_add(struct space *space, enum role_kind role, bool experts,
		 int64_t budget, struct error *error);

/* The JSON Schema of a role's parallelism.preset. */
json_t *layouts_preset_schema(void);

#endif
