/*
 * This module lists the layouts that a search tries for a role. A layout is how
 * one worker splits the model over its GPUs: its tensor, pipeline, attention
 * data and expert parallelism. The layouts come from the role's
 * parallelism.preset, or else are the powers of two for the keys that the file
 * leaves out.
 */
#ifndef COMPILE_SEARCH_LAYOUTS_H
#define COMPILE_SEARCH_LAYOUTS_H

#include "compile/search/space.h"

/*
 * Adds the role's layouts to the space as one variable, and removes the preset
 * from the space's base. If the file leaves the replicas open too, they range
 * from 1 up to what the budget of GPUs allows. experts says whether any model
 * of the search has experts, as only then are those split.
 *
 * Does nothing if the role's parallelism is itself a domain. Keys in errors are
 * paths from the root of the file.
 */
bool layouts_add(struct space *space, enum role_kind role, bool experts,
		 int64_t budget, struct error *error);

/* Returns a new JSON Schema for a role's parallelism.preset. */
json_t *layouts_preset_schema(void);

#endif
