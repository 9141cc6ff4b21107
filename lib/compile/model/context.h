/*
 * This module works out a model's longest context. A config.json states a
 * length, and may stretch the rotary position embedding (RoPE) beyond it by a
 * factor, under the key rope_parameters or the older rope_scaling.
 */
#ifndef COMPILE_MODEL_CONTEXT_H
#define COMPILE_MODEL_CONTEXT_H

#include "backend/loading.h"
#include "settings/field.h"

enum rope_kind {
	ROPE_UNSCALED, /* no factor, or one that the stated length includes */
	ROPE_YARN,
	ROPE_STRETCHED, /* any other kind, such as linear or dynamic */
};

/* A zeroed struct stretches nothing. */
struct rope_scaling {
	enum rope_kind kind;
	double factor;
	bool factor_included; /* the stated length has it, whatever the kind */
	bool multimodal; /* positions have three axes, as Qwen's images need */

	/* The length before stretching, or UNSET if that is not stated. */
	int64_t original_max_position_embeddings;
};

/*
 * Fills in *rope from the language model's section of a config.json. On failure
 * it returns false and sets context->error, whose key is relative to config.
 */
bool rope_scaling_read(struct rope_scaling *rope, const json_t *config,
		       const struct field_context *context);

/*
 * Returns the longest context in tokens under a rule. `stated` is the config's
 * max_position_embeddings; if that is UNSET, so is the result.
 */
int64_t context_derive(int64_t stated, const struct rope_scaling *rope,
		       enum context_rule rule);

#endif
