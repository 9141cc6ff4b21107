/*
 * This module turns the parsed commands of a deployment (its servers, and at
 * most one router and one benchmark client) into keys of aisim's configuration.
 * It groups the servers into roles (aggregated, prefill, decode or encoder
 * workers), counts their replicas, and checks that the commands agree. It is
 * the last step in reading --from-launch.
 */
#ifndef COMPILE_FROM_LAUNCH_DEPLOYMENT_H
#define COMPILE_FROM_LAUNCH_DEPLOYMENT_H

#include "compile/launch/invocation.h"

#define LAUNCH_OPTION "--from-launch"

/*
 * Adds to the JSON object keys every setting that a non-empty list of
 * invocations (the parsed commands, from parse_text()) decides. Each member
 * is named by a dotted path, such as "engine.backend", and a null value means
 * that the key must be unset.
 *
 * The parameter `given` is the user's YAML file with command-line settings such
 * as --set applied. It supplies what no flag says, such as the GPU. The
 * parameter `model` is the model that those command-line settings name in place
 * of the one in the servers' commands, or "" if they name none.
 *
 * The parameter `autoscalers` is what parse_text() found of those.
 *
 * The function fails if the commands are not one deployment: for example, if
 * they run two engines, or have prefill servers and no decode servers.
 */
bool deployment_read(json_t *keys, struct invocation *invocations,
		     const json_t *autoscalers, const struct document *given,
		     const char *model, const struct field_context *context);

/*
 * Sets the release of each invocation of any_server's engine, or of all if that
 * is NULL, so that its flags are read as that release reads them. An image's
 * tag overrides the user's file, and an option such as --set overrides both. A
 * tag's release is also put in keys. deployment_read() calls this first.
 */
void deployment_settle_release(json_t *keys, struct invocation *invocations,
			       const struct invocation *any_server,
			       const struct document *given);

#endif
