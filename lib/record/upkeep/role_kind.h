/* This header lists the roles: the jobs that a worker can have. */
#ifndef RECORD_UPKEEP_ROLE_KIND_H
#define RECORD_UPKEEP_ROLE_KIND_H

/*
 * The aggregated, prefill and decode roles run the language model, and are
 * called language roles. The encoder role only encodes images.
 */
enum role_kind {
	ROLE_AGGREGATED,
	ROLE_PREFILL,
	ROLE_DECODE,
	LANGUAGE_ROLES,
	ROLE_ENCODER = LANGUAGE_ROLES,
	ROLES
};

/* Users' names for the roles, indexed by value. The list ends with NULL. */
extern const char *const role_names[];

#endif
