/* The roles of one prediction, each with its memory accounted for. */
#ifndef COMPILE_ROLE_ROLE_SET_H
#define COMPILE_ROLE_ROLE_SET_H

#include "compile/role/memory.h"

struct cast {
	const struct config *config;
	struct role roles[ROLES]; /* those that it has, by kind */
	struct memory memories[ROLES];
	size_t count;
};

/*
 * The configuration is borrowed, and has its hosts loaded. Idle settings are
 * noted.
 */
bool cast_resolve(struct cast *cast, const struct config *config,
		  struct catalog *catalog, const struct field_context *context);

/* The error for the first role that does not fit. */
bool cast_check_fit(const struct cast *cast, struct error *error);

/* Finds each role's kernels. The engine borrows as lower_role() says. */
bool cast_lower(struct cast *cast, struct engine_spec *engine,
		struct error *error);

#endif
