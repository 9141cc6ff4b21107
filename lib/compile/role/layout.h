/*
 * This module works out how a role's model is split over its GPUs: tensor,
 * pipeline, attention-data and expert parallelism, and the types that attention
 * computes in. It refuses a split that the engines could not run.
 */
#ifndef COMPILE_ROLE_LAYOUT_H
#define COMPILE_ROLE_LAYOUT_H

#include "compile/role/role.h"

/*
 * Fills in the layout that a loaded role's keys ask for, with `tensor` in place
 * of its own tensor size. An error's key is relative to the role, such as
 * "parallelism.tensor"; config_blame() completes it.
 */
bool layout_make(struct layout *layout, const struct role *role, int64_t tensor,
		 struct error *error);

#endif
