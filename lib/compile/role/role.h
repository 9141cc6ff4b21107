/* A worker role, with its model and GPU found and its settings settled. */
#ifndef COMPILE_ROLE_ROLE_H
#define COMPILE_ROLE_ROLE_H

#include "backend/defaults.h"
#include "compile/config/config.h"
#include "compile/forward/calibrated.h"
#include "compile/forward/compile_cache.h"

struct role {
	enum role_kind kind;
	const struct config *config;
	const struct worker_config *worker; /* an encoder's is made up */
	struct arena *arena;
	struct compile_cache *cache;

	struct estimator_config estimator; /* its own over the engine's */
	/* In the precisions asked for, and only the parts that it loads. */
	struct model model;
	struct gpu gpu;
	struct image_geometry geometry; /* with the traffic's pixel budget */
	int kv_dtype;
	struct calibrated serving; /* neutral, unless it uses fits */

	struct layout layout;
	struct forward forward;
	const struct cost_model *curves; /* see role_find_kernels() */
};

/*
 * The role borrows the configuration and the catalog. Errors name a key of the
 * configuration, unless they are inside another file.
 */
bool role_resolve(struct role *role, const struct config *config,
		  enum role_kind kind, struct compile_cache *cache,
		  struct arena *arena, struct error *error);

/*
 * Its two halves: what the names in the configuration mean, and the layout over
 * the GPUs. The second may be tried again with another tensor size.
 */
bool role_load(struct role *role, const struct config *config,
	       enum role_kind kind, struct compile_cache *cache,
	       struct arena *arena, struct error *error);
bool role_lay_out(struct role *role, int64_t tensor, struct error *error);

/* Under default timing, gives its ops their fits, and the role its curves. */
bool role_find_kernels(struct role *role, struct error *error);

/* As the configuration names it. */
const char *role_hardware(const struct role *role);

/* What chooses its calibrated constants. */
struct platform role_platform(const struct role *role);

/* The type of its cache, an enum kv_dtype, if none is asked for. */
int role_default_kv_dtype(const struct role *role);

/* Of one replica for an hour, or UNSET without prices. */
double role_price(const struct role *role);

/* Its own context_length, or else the engine's; UNSET if neither is given. */
int64_t role_context_asked(const struct role *role);

/* Whether its scheduler chooses a pass while the one before it runs. */
bool role_overlaps(const struct role *role);

/* vLLM's encoder budget and cache, in outputs of the tower; else 0. */
int64_t role_encoder_budget(const struct role *role);

/* What the role sets aside for embeddings on each GPU. */
int64_t role_embedding_bytes(const struct role *role);

/* SGLang's max_prefill_tokens: the default, or a larger chunk. */
int64_t role_prefill_tokens(const struct role *role);

/* The prompt tokens in a full pass: a chunk, or without chunking, the above. */
int64_t role_pass_tokens(const struct role *role);

/* The placeholder tokens of a mean request's images. */
double role_mean_image_tokens(const struct role *role);

/* The mean prompt, images included, and reply. UNSET for a trace. */
double role_mean_request_tokens(const struct role *role);

static inline int64_t role_gpus(const struct role *role)
{
	return role->layout.tensor * role->layout.ranks * role->layout.stages;
}

static inline bool role_uses_fits(const struct role *role)
{
	return role->worker->timing.type == TIMING_DEFAULT &&
	       role->estimator.database_mode != DATABASE_SOL;
}

#endif
