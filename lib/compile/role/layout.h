/* A role's layout over its GPUs, and the errors for one that cannot be. */
#ifndef COMPILE_ROLE_LAYOUT_H
#define COMPILE_ROLE_LAYOUT_H

#include "compile/role/role.h"

/*
 * The role's own layout, but for its tensor size. Keys in errors start inside
 * the role.
 */
bool layout_make(struct layout *layout, const struct role *role, int64_t tensor,
		 struct error *error);

#endif
