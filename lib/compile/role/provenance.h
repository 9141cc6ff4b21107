/* What a spec says about itself, so that a report can be honest. */
#ifndef COMPILE_ROLE_PROVENANCE_H
#define COMPILE_ROLE_PROVENANCE_H

#include "compile/role/memory.h"

/* Where a role's numbers come from, as a new object. */
json_t *provenance_of(const struct role *role);

/* Whether each of its kernels has a fit, of its own or borrowed. */
bool provenance_is_fitted(const struct role *role);

/* Appends what a reader of the report must know, whatever the traffic. */
void provenance_warn(json_t *warnings, const struct role *role,
		     const struct memory *memory);

#endif
