/* The roles of one prediction, each with its memory accounted for. */
#ifndef COMPILE_ROLE_ROLE_SET_H
#define COMPILE_ROLE_ROLE_SET_H

#include "compile/role/memory.h"

struct role_set {
	const struct config *config;
	struct role roles[ROLES]; /* those that it has, by kind */
	struct memory memories[ROLES];
	size_t count;
};

/*
 * The configuration is borrowed, and has its hosts loaded. Idle settings are
 * noted.
 */
bool role_set_resolve(struct role_set *set, const struct config *config,
		      struct compile_cache *cache,
		      const struct field_context *context);

/* The error for the first role that does not fit. */
bool role_set_check_fit(const struct role_set *set, struct error *error);

/* Finds each role's kernels. The engine borrows as lower_role() says. */
bool role_set_lower(struct role_set *set, struct engine_spec *engine,
		    struct error *error);

#endif
