/* What a deployment's servers, router and client decide together. */
#ifndef COMPILE_LAUNCH_DEPLOYMENT_H
#define COMPILE_LAUNCH_DEPLOYMENT_H

#include "compile/launch/invocation.h"

#define LAUNCH_OPTION "--from-launch"

/*
 * Adds to keys, by dotted path, what one or more invocations decide; a null
 * unsets a key. Given is the file with the settings, for what no flag says. The
 * model is one that the settings name in place of the servers', or "".
 */
bool launch_decide(json_t *keys, struct invocation *invocations,
		   const struct document *given, const char *model,
		   struct error *error);

#endif
