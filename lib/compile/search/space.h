/*
 * The candidates of one topology: a configuration, and the variables along
 * which it varies. A blueprint is a point on all of them but the replicas; its
 * number has a digit for each variable. Nothing is ever listed but each
 * variable's own values.
 */
#ifndef COMPILE_SEARCH_SPACE_H
#define COMPILE_SEARCH_SPACE_H

#include "compile/config/config.h"
#include "compile/search/domain.h"

/* What a variable can change. The first are the roles. */
enum scope {
	SCOPE_LOAD = ROLES, /* and the router, which no worker's pricing sees */
	SCOPE_ALL,
	SCOPES
};

struct variable {
	const char *path;
	struct domain domain;
	bool merges; /* each value is a mapping of keys to set at the path */
};

struct space {
	json_t *base;
	bool has_role[ROLES];
	VECTOR(struct variable) variables[SCOPES];
	int64_t sizes[SCOPES]; /* the product of each one's counts */

	/* Without a count, the blueprint has that role's replicas. */
	struct domain replicas[ROLES];
	bool fills_budget[ROLES]; /* they were left to the search: 1, 2, ... */
	struct arena arena;
};

struct candidate {
	int64_t points[SCOPES]; /* each below its scope's size */
	int64_t replicas[ROLES];
};

void space_release(struct space *space);

/* Takes over the domain. False if its scope would have too many points. */
bool space_add_variable(struct space *space, const char *path,
			struct domain domain, bool merges, struct error *error);

/* How many candidates it has, legal or not. */
double space_size(const struct space *space);

/* A new configuration. Replicas of 0 are left as the blueprint has them. */
json_t *space_config(const struct space *space,
		     const struct candidate *candidate);

/* Appends the candidate's own settings, as KEY=VALUE. */
void space_describe(struct buffer *out, const struct space *space,
		    const struct candidate *candidate);

/* Whether candidates can differ in the key at a path, or inside it. */
bool space_varies(const struct space *space, const char *path);

/* The next value below a point's own at a key of a role, or 0. */
double space_next_lower(const struct space *space, enum role_kind role,
			int64_t point, const char *key);

/* Below role_path(). */
const char *replicas_key(enum role_kind role);

#endif
