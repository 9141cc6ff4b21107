/*
 * This module finds the settings that make a refused server start. It tries
 * each value that it offers on a copy of the configuration, as if the user had
 * written it there.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. A refusal is the start-up rule that stops its server, and the
 * culprit is the setting that the rule blames (backend/startup.h). The texts
 * that these functions return are in the role's arena, or static.
 */
#ifndef COMPILE_ROLE_STARTUP_CURE_H
#define COMPILE_ROLE_STARTUP_CURE_H

#include "backend/startup.h"
#include "compile/role/role.h"

/* Returns the full path of the YAML key that sets the culprit for this role. */
const char *startup_culprit_key(const struct role *role, enum culprit culprit);

/* Returns a hint that says how to make a refused role start. */
const char *startup_cure(const struct role *role,
			 const struct refusal *refusal);

/*
 * Returns a hint that lists the tensor-parallel sizes at which the role starts,
 * such as "use 1, 2 or 4". The role need not have been laid out.
 */
const char *startup_tensor_cure(const struct role *role);

/*
 * Returns a hint to use fp8 weights, if the role's are wider and it would start
 * with those, or else NULL.
 */
const char *startup_fp8_cure(const struct role *role);

#endif
