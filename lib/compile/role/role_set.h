/*
 * A role set holds all the roles of one deployment (see role.h), each with its
 * account of memory. It is the way from a configuration to a spec: call
 * role_set_resolve(), role_set_check_fit() and role_set_lower(), in that order.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. To resolve a role is to look up its model and GPU and split the one
 * over the other, and to lower it is to write it into the spec. A spec is the
 * file of plain numbers that aisim-compile writes and the simulator,
 * aisim-replay, runs.
 */
#ifndef COMPILE_ROLE_ROLE_SET_H
#define COMPILE_ROLE_ROLE_SET_H

#include "compile/role/memory.h"
#include "compile/upkeep/nodes.h"

struct role_set {
	const struct config *config;

	/* The first `count` are in use, in the order of enum role_kind. */
	struct role roles[ROLES];
	struct memory memories[ROLES]; /* memories[i] is that of roles[i] */
	size_t count;
};

/*
 * Resolves each role of a configuration that has been through
 * config_load_files(), and accounts for its memory. A role that does not fit is
 * no failure yet. Settings that have no effect are added to context->notes.
 * The configuration's autoscaler gets the defaults that depend on the roles.
 *
 * The set borrows the configuration and the cache, and allocates from
 * context->arena. On failure it sets context->error.
 */
bool role_set_resolve(struct role_set *set, const struct config *config,
		      struct compile_cache *cache,
		      const struct field_context *context);

/* Returns the sizes of a resolved set's roles, from which its nodes follow. */
struct fleet_shape role_set_shape(const struct role_set *set);

/*
 * Returns whether every role fits in the memory of its GPUs. If not, the error
 * is about the first that does not, with a hint on what to change.
 */
bool role_set_check_fit(const struct role_set *set, struct error *error);

/*
 * Finds each role's kernels, and fills in the engine part of a spec. It refuses
 * scheduler settings that belong to another backend. The engine points into the
 * set's arena, configuration and cache, which must outlive it.
 */
bool role_set_lower(struct role_set *set, struct engine_spec *engine,
		    struct error *error);

/*
 * Returns the set's configuration as new JSON, with the release and the
 * engine's defaults written out, so that it pins what was scored. A link whose
 * speed was assumed stays unset, so that a report of this configuration warns
 * of it too.
 */
json_t *role_set_config(const struct role_set *set);

#endif
