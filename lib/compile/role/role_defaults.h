/*
 * This module gives the keys that a role's YAML leaves out the values that the
 * real engine would choose for its release, GPU, model and layout. A role is
 * one kind of worker in a deployment, and a key with a value is "settled".
 */
#ifndef COMPILE_ROLE_ROLE_DEFAULTS_H
#define COMPILE_ROLE_ROLE_DEFAULTS_H

#include "compile/role/role.h"

/*
 * Sets role->defaults for a tensor-parallel size of `tensor`. The role must
 * have its model and GPU.
 */
void role_find_defaults(struct role *role, int64_t tensor);

/*
 * Points role->worker at a copy of role->given, in the role's arena, whose
 * unset keys are settled from role->defaults. The context and the memory
 * fraction stay unset, as they depend on the account of memory.
 */
void role_take_defaults(struct role *role);

/* Returns the GPUs of all the replicas of a section of workers. */
int64_t worker_pool_gpus(const struct worker_config *worker);

/*
 * Sets role->link_gb_per_second. It fails if that depends on another role's
 * GPU, and the GPU cannot be loaded.
 */
bool role_find_link(struct role *role, struct error *error);

#endif
