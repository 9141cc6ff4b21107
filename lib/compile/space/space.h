/*
 * A space holds all the candidates of a search that have one topology, that is,
 * one set of roles. A role is a group of identical workers (aggregated,
 * prefill, decode or encoder), and a replica is one of those workers. A space
 * is a base configuration, and the variables along which that varies. A
 * variable is a configuration key with its domain, the set of values to try. A
 * candidate, which is one concrete deployment with its load, is one value for
 * each variable, and a count of replicas for each role. The candidates are
 * never listed.
 *
 * Variables are grouped by scope: the part of the deployment that they can
 * change. A point is a number that selects one value for each variable of a
 * scope. The number has one digit for each variable, in the radix of that
 * variable's count of values.
 */
#ifndef COMPILE_SPACE_SPACE_H
#define COMPILE_SPACE_SPACE_H

#include "compile/config/config.h"
#include "compile/space/domain.h"

/* The scopes below SCOPE_LOAD are the roles, by their enum role_kind. */
enum scope {
	/*
	 * The load, the rule that ends the run (traffic.stop), the router and
	 * the autoscaler, which change no worker's costs.
	 */
	SCOPE_LOAD = ROLES,

	/* Any other key, such as the model, which may change every role. */
	SCOPE_ALL,

	SCOPES
};

struct variable {
	const char *path; /* dotted, from the root of the configuration */
	struct domain domain;

	/*
	 * If true, each value is a mapping whose keys are set below the path,
	 * beside those already there. Otherwise the value replaces what is at
	 * the path.
	 */
	bool merges;
};

struct space {
	json_t *base; /* the configuration with its domains taken out; owned */
	bool has_role[ROLES];
	VECTOR(struct variable) variables[SCOPES];
	int64_t sizes[SCOPES]; /* how many points each scope has; at least 1 */

	/*
	 * The counts of replicas to try for each role. They are no variable, as
	 * they change nothing about a worker. Where the domain is empty, the
	 * count comes from the base, or from a variable that sets the whole of
	 * the role's parallelism (a layout).
	 */
	struct domain replicas[ROLES];

	/*
	 * If true, the search file left that role's replicas open, so they go
	 * from 1 up to what the budget of GPUs allows.
	 */
	bool fills_budget[ROLES];

	/* The file left the router's policy open, so all are tried. */
	bool tries_routers;

	struct arena arena; /* holds the paths */
};

struct candidate {
	int64_t points[SCOPES];	 /* each is below its scope's size */
	int64_t replicas[ROLES]; /* 0 keeps the count of the base or layout */
};

/* Frees what the space owns, but not the struct itself. */
void space_release(struct space *space);

/*
 * Adds a variable to the scope of its path. merges becomes the variable's
 * member of that name. The function copies the path, and takes over the domain
 * even on failure. Fails if the scope would have too many points.
 */
bool space_add_variable(struct space *space, const char *path,
			struct domain domain, bool merges, struct error *error);

/*
 * Returns how many candidates the space has, whether or not they can be
 * deployed.
 */
double space_size(const struct space *space);

/* Returns a new copy of the base, with the candidate's values set in it. */
json_t *space_config(const struct space *space,
		     const struct candidate *candidate);

/*
 * Appends the candidate's values for a person to read, as KEY=VALUE with spaces
 * between. KEY is the last part of the path, after its role if it has one.
 */
void space_describe(struct buffer *out, const struct space *space,
		    const struct candidate *candidate);

/*
 * Returns whether a variable with several values can change the key at a dotted
 * path, or any key inside it.
 */
bool space_varies(const struct space *space, const char *path);

/* Returns whether the variable at a dotted path has this among its choices. */
bool space_lists(const struct space *space, const char *path, int64_t value);

/* Returns the path of a role's count of replicas, inside the role's section. */
const char *replicas_key(enum role_kind role);

#endif
