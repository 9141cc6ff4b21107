/*
 * Lowering is compile's last step. It turns a resolved role into the plain
 * numbers of a spec (record/engine_spec.h), so that replay needs to know
 * nothing of models, GPUs or YAML.
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. It is resolved once role_resolve() has looked up its model and GPU.
 * A spec is the file of plain numbers that aisim-compile writes and the
 * simulator, aisim-replay, runs. A rank is one scheduler with its own KV cache,
 * on one GPU or several; a worker has several ranks only under data-parallel
 * attention.
 */
#ifndef COMPILE_ROLE_LOWER_H
#define COMPILE_ROLE_LOWER_H

#include "compile/role/memory.h"

/*
 * Adds a role to the engine. A prefill role also adds the KV transfer. Call it
 * after role_find_kernels(), with the role's account of memory. It fails if the
 * KV cache has no block that a request could use.
 *
 * The spec points into the role's arena and its configuration. The curves of
 * its cost model point only into the role's compile cache.
 */
bool lower_role(struct engine_spec *engine, const struct role *role,
		const struct memory *memory, struct error *error);

/*
 * Returns the cost of the role's passes, once its kernels are found. kv_tokens
 * is the size of one rank's cache, which matters only if timing.type is
 * polynomial: that prices passes by AISimulate's formulas, not by kernels.
 */
struct cost_model lower_timing(const struct role *role, int64_t kv_tokens);

/* Returns an encoder role's pool, once its kernels are found. */
struct encoder_spec lower_encoder(const struct role *role);

/*
 * Returns the KV transfer as a prefill or decode role would size it alone: by
 * one GPU's share of the KV. Only a prefill role knows the link's speed.
 */
struct transfer_spec lower_transfer(const struct role *role,
				    const struct memory *memory);

/*
 * Returns the transfer between two roles, given lower_transfer() of each. It is
 * sized by the role in which one GPU holds more of a token's KV, because each
 * GPU moves its own part over its own link.
 */
struct transfer_spec lower_joint_transfer(const struct transfer_spec *prefill,
					  const struct transfer_spec *decode);

/*
 * Returns the most tokens that one request may have, or UNSET for no limit.
 * That is the configuration's context_length if it has one, and otherwise the
 * model's own.
 *
 * Some engines, such as vLLM, do not start unless one such request fits. For
 * those, unless engine.fit_context is off, the model's own length is cut to:
 * - what the KV cache holds, less a tenth if its size is only predicted, as the
 *   real cache may be that much smaller;
 * - the tokens of one forward pass, if prompts are not split into chunks.
 */
int64_t lower_context(const struct role *role, const struct memory *memory);

#endif
