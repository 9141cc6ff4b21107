/*
 * This module warns of a link whose speed the user did not give: the one that
 * carries KV from prefill to decode workers, or embeddings from an encoder
 * pool. Compile then assumes the speed in the GPU's file, which a real cluster
 * may not have.
 */
#ifndef COMPILE_ROLE_LINK_WARNING_H
#define COMPILE_ROLE_LINK_WARNING_H

#include "compile/role/memory.h"

/*
 * Appends a warning to the JSON array if the role sends over an assumed link
 * that crosses nodes, or that is slow enough to shape the result. Call it after
 * role_find_kernels().
 */
void link_warn(json_t *warnings, const struct role *role,
	       const struct memory *memory);

#endif
