/*
 * This module works out how a role's model is split over its GPUs: tensor,
 * pipeline, attention-data and expert parallelism, and the types that attention
 * computes in. It refuses a split that the engines could not run.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder.
 */
#ifndef COMPILE_ROLE_LAYOUT_H
#define COMPILE_ROLE_LAYOUT_H

#include "compile/role/role.h"

/*
 * Fills in the layout that the role's YAML asks for, except that the
 * tensor-parallel size is `tensor` GPUs. role_load() must have succeeded on the
 * role. Returns false if the split cannot run. The error's key is then relative
 * to the role, such as "parallelism.tensor"; config_blame() completes it.
 */
bool layout_make(struct layout *layout, const struct role *role, int64_t tensor,
		 struct error *error);

/*
 * Returns whether a loaded role's model has the heads, layers and experts for
 * the parallel sizes that were asked for. If not, layout_make() fails, and no
 * engine would start.
 */
bool layout_divides_model(const struct role *role);

#endif
