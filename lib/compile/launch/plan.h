/* The programs that a launch script starts, and where. */
#ifndef COMPILE_LAUNCH_PLAN_H
#define COMPILE_LAUNCH_PLAN_H

#include "compile/launch/hosts.h"
#include "compile/launch/invocation.h"

struct launch_plan {
	const struct role_set *set;
	enum backend backend;
	struct arena *arena;
	json_t *caveats;
	struct seating seating;

	struct invocation servers[ROLES]; /* as in the cast */
	struct invocation router; /* without a program if there is none */
	struct invocation client; /* likewise */
};

/* Fills in the last three members, but for what differs among replicas. */
bool launch_plan_make(struct launch_plan *plan, struct error *error);

static inline const struct role *role_of(const struct launch_plan *plan,
					 const struct seat *seat)
{
	return &plan->set->roles[seat->role];
}

static inline const char *host_code(const struct launch_plan *plan, size_t host)
{
	return arena_printf(plan->arena, "\"$HOST%zu\"", host);
}

#endif
