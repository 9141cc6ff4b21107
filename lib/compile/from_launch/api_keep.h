/*
 * This module makes the key engine.api from the flags for clients that
 * api_read.h has recorded in each of a deployment's commands.
 */
#ifndef COMPILE_FROM_LAUNCH_API_KEEP_H
#define COMPILE_FROM_LAUNCH_API_KEEP_H

#include "compile/launch/invocation.h"

/*
 * Puts engine.api in the JSON object keys, if any of a list of invocations has
 * such flags or may ask for a key, and says in the JSON array notes what was
 * kept. `model` is the model that the user names in place of the servers', or
 * "".
 */
void api_keep(json_t *keys, const struct invocation *list, const char *model,
	      json_t *notes);

#endif
