/*
 * This module lists the layouts that a search tries for a role. A layout is how
 * one worker splits the model over its GPUs: its tensor, pipeline, attention
 * data and expert parallelism. The layouts come from the role's
 * parallelism.preset, or else are the powers of two for the keys that the file
 * leaves out.
 *
 * A role is a group of identical workers (aggregated, prefill, decode or
 * encoder), and its replicas are how many there are. A space is a base
 * configuration and the variables, each a key with several values, along which
 * the search varies it.
 */
#ifndef COMPILE_SPACE_LAYOUTS_H
#define COMPILE_SPACE_LAYOUTS_H

#include "compile/space/space.h"

/*
 * Adds the role's layouts to the space as one variable, and removes the preset
 * from the space's base. If the file gives neither a list of layouts nor a
 * count of replicas, the replicas range from 1 up to what fits in budget, the
 * most GPUs that a deployment may have. experts says whether any model of the
 * search has experts, as only then is expert parallelism tried.
 *
 * Does nothing if the role's parallelism is itself written as a set of values
 * to try, such as {choices: [...]}. Keys in errors are paths from the root of
 * the file.
 */
bool layouts_add(struct space *space, enum role_kind role, bool experts,
		 int64_t budget, struct error *error);

/* Returns a new JSON Schema for a role's parallelism.preset. */
json_t *layouts_preset_schema(void);

#endif
