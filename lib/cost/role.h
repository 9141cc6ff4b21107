/* A worker role, with its model and GPU found and its settings settled. */
#ifndef COST_ROLE_H
#define COST_ROLE_H

#include "config/config.h"
#include "cost/forward.h"

struct role {
	const char *name;
	const struct config *config;
	const struct worker_config *worker;
	struct arena *arena;
	struct estimator_config
		estimator;  /* the role's own settings over the engine's */
	struct model model; /* with the precisions that those ask for */
	struct gpu gpu;
	struct geometry
		geometry; /* the tower's, with the traffic's pixel budget */
	int kv_dtype;
	struct layout layout;
	struct forward forward;
};

/* Errors name a key of the configuration, unless they are inside another file.
 */
bool role_resolve(struct role *role, const struct config *config,
		  struct arena *arena, struct error *error);

/* Lays the role out with another tensor size. False if that cannot split the
 * model. */
bool role_split(struct role *role, int64_t tensor);

/* Gives the role's ops their fits, unless its timing needs none. */
bool role_find_kernels(struct role *role, struct error *error);

/* Puts "engine.workers.ROLE" in front of an error's key. Returns false. */
bool role_blame(const struct role *role, struct error *error);

/* SGLang's max_prefill_tokens: the default, or a larger chunk. */
int64_t role_prefill_tokens(const struct role *role);

/* The prompt tokens in a full pass: a chunk, or without chunking, the above. */
int64_t role_pass_tokens(const struct role *role);

/* The mean prompt, images included, and reply. UNSET for a trace. */
double role_mean_request_tokens(const struct role *role);

static inline int64_t role_gpus(const struct role *role)
{
	return role->layout.tensor * role->layout.ranks;
}

static inline bool role_uses_fits(const struct role *role)
{
	return role->worker->timing.type == TIMING_DEFAULT &&
	       role->estimator.database_mode != DATABASE_SOL;
}

#endif
