/*
 * These are the keys of speculative decoding, the YAML's engine.speculation. A
 * cheap drafter guesses a request's next tokens, which are its drafts, and the
 * model itself (the target) verifies them all in one pass. The acceptance
 * length is the mean number of tokens that such a pass gives a request: the
 * drafts that were right, and one more.
 *
 * AISimulate spells the same things in other ways, such as engine.nextn. They
 * are rewritten as they are read, so later code sees only aisim's own keys.
 * A number that was not given is UNSET, which is -1.
 */
#ifndef COMPILE_CONFIG_SPECULATION_CONFIG_H
#define COMPILE_CONFIG_SPECULATION_CONFIG_H

#include "pricing/speculation.h"

/* What makes the drafts. */
enum drafter {
	DRAFTER_MTP,	/* a layer of the target's own checkpoint */
	DRAFTER_EAGLE,	/* a trained layer that reads the target's last state */
	DRAFTER_EAGLE3, /* one that reads the states of three layers */
	DRAFTER_MODEL,	/* a smaller model with the same vocabulary */
	DRAFTER_DFLASH, /* a few layers that draft a whole block in one pass */
	DRAFTER_DSPARK, /* the same, with a small head that chains the drafts */
	DRAFTER_NGRAM,	/* a search of the request's own text */
	DRAFTERS,
	DRAFTER_NONE = DRAFTERS /* only while the YAML is being read */
};

/* The YAML's words for enum drafter. The list ends in NULL. */
extern const char *const drafter_names[];

/* The keys of a draft's config.json that decide its cost. */
struct draft_shape {
	int64_t num_hidden_layers, hidden_size, intermediate_size;
	int64_t num_attention_heads, num_key_value_heads, head_dim;
	int64_t draft_vocab_size; /* the tokens that its own head scores */
	int64_t block_size;	  /* a block's drafts, and the token before */
};

/* The keys of a struct draft_shape. */
extern const struct field draft_shape_fields[];

/* Drafts that branch. num_speculative_tokens is then the tree's depth. */
struct draft_tree {
	int64_t branches;	 /* the tokens that each draft pass follows */
	int64_t verified_tokens; /* the best drafts, and the token before */
};

/* One entry of a schedule, which drafts less as the batch grows. */
struct draft_band {
	int64_t up_to; /* the most requests in a batch that it applies to */
	int64_t num_speculative_tokens;
};

/* AISimulate's `params`. */
struct draft_params {
	int64_t depth, num_speculative_tokens, num_draft_tokens;
	int64_t draft_tp_size, num_draft_layers, verify_token_budget;
	ARRAY(int64_t) tree_shape;
};

struct speculation_config {
	int kind; /* an enum drafter */

	/* It is above 0, or UNSET for a block as long as the checkpoint's. */
	int64_t num_speculative_tokens;

	/* At most one of acceptance_length and acceptance_rates is given. */
	double acceptance_length;
	int64_t acceptance_drafts; /* the drafts that gave that length */
	ARRAY(double) acceptance_rates;

	const char *draft_model_path;
	struct draft_shape *draft_config; /* it overrides the checkpoint's */
	int64_t draft_tensor;		  /* the GPUs that split the drafter */
	struct draft_tree *tree;	  /* NULL for a chain of drafts */

	/* By rising up_to. A batch above the last has no drafts. */
	ARRAY(struct draft_band) schedule;
	bool adaptive; /* SGLang's own schedule, in place of that one */

	/* AISimulate's keys, which speculation_settle() leaves unset. */
	double expected_accepted_tokens;
	struct draft_params *params;

	bool from_nextn; /* no key: the section was made from engine.nextn */
};

/* The keys of a struct speculation_config. */
extern const struct field speculation_config_fields[];

struct engine_config;

/*
 * Rewrites AISimulate's keys of an engine section that has been read, and
 * checks the keys against one another. Afterwards engine->speculation is NULL
 * unless something is drafted. An error's key starts below "engine".
 */
bool speculation_settle(struct engine_config *engine,
			const struct field_context *context);

/* Returns whether a kind of drafter makes all its drafts in one pass. */
static inline bool drafter_makes_blocks(int kind)
{
	return kind == DRAFTER_DFLASH || kind == DRAFTER_DSPARK;
}

#endif
