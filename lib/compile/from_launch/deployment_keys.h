/*
 * This module writes the keys of aisim's configuration that a deployment's
 * servers decide together, once deployment.c has read each server's command and
 * grouped the servers by role: aggregated, prefill, decode or encoder. Only
 * deployment.c uses it. Nothing here fails; a flag that cannot be followed is
 * marked as not modelled.
 */
#ifndef COMPILE_FROM_LAUNCH_DEPLOYMENT_KEYS_H
#define COMPILE_FROM_LAUNCH_DEPLOYMENT_KEYS_H

#include "compile/launch/launcher.h"

/* The servers of one role. */
struct server_pool {
	struct invocation *first; /* NULL if the role has no server */
	json_t *keys;		  /* what each of its servers decides */
	const char *gpu;	  /* the one that their pods chose, or NULL */
	int64_t servers;	  /* a server on several hosts counts once */
};

/* The state of deployment_read(). */
struct deployment_reader {
	struct invocation *invocations, *router, *client;
	struct invocation *cache_server; /* the first, or NULL */
	const struct invocation *any_server;
	struct server_pool pools[ROLES];
	const struct model *checkpoint; /* NULL if no model is known */

	const json_t
		*autoscalers; /* their keys, by the name of what they scale */
	const struct document *given; /* the user's file and settings */
	json_t *keys;  /* the result: what the commands decide, by path */
	json_t *notes; /* gets warnings */
	struct arena *arena;
	struct error *error;
};

/* Returns whether prefill and decode have servers of their own. */
static inline bool is_split(const struct deployment_reader *deployment)
{
	return deployment->pools[ROLE_PREFILL].first != NULL;
}

/* Returns the name of a server's engine, as engine.backend spells it. */
static inline const char *backend_name_of(const struct invocation *server)
{
	return backend_names[invocation_backend(server)];
}

/* Returns the model that a server's command names. */
static inline const char *model_of(const struct invocation *server)
{
	return server->knobs[KNOB_MODEL].text;
}

/*
 * Puts the engine's keys and each role's in deployment->keys. The pools must be
 * filled, and hold aggregated servers or both prefill and decode servers.
 */
void deployment_put_servers(struct deployment_reader *deployment);

/*
 * Puts the servers' rules for images, video, the context and balancing. Call it
 * last, as some of them replace keys of the router or the client.
 */
void deployment_put_overrides(struct deployment_reader *deployment);

/*
 * Puts what the commands and their pods say of retries, health checks and
 * autoscaling. Call it after deployment_put_servers(), if there are any.
 */
void deployment_put_upkeep(struct deployment_reader *deployment);

#endif
