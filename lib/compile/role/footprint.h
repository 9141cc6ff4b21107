/*
 * This module estimates what a role uses of one GPU's memory besides its KV
 * cache. memory.c passes the result to the backend's memory rule, which says
 * how much is left for KV.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder.
 */
#ifndef COMPILE_ROLE_FOOTPRINT_H
#define COMPILE_ROLE_FOOTPRINT_H

#include "backend/memory.h"
#include "compile/role/role.h"

/*
 * Returns the footprint of a role on which role_lay_out() has succeeded.
 * `loaded_bytes` is what one GPU holds of the weights, the vision encoder and
 * the cache of image embeddings. The sizes of activations, NCCL and the runtime
 * are AIConfigurator's estimates.
 */
struct footprint footprint_of_role(const struct role *role,
				   int64_t loaded_bytes);

#endif
