/* The price of a forward pass: a pure function of a cost model and a few sums.
 */
#ifndef RECORD_COST_H
#define RECORD_COST_H

#include "record/surface.h"

/* What one pass computes on one rank. */
struct step {
	int64_t prompt_tokens; /* new ones, of all prefill chunks */
	int64_t prompt_keys;   /* the chunks' contexts, cached and new */
	double prompt_pairs;   /* of a query and a key it attends to */
	int64_t decode_rows;
	int64_t decode_keys; /* the rows' contexts, each with its new token */
	int64_t sampled_rows;

	/* The images encoded first; patches are those of the busiest GPU. */
	int64_t images, image_outputs;
	int64_t patches;
	double patch_pairs;
};

enum cost_kind {
	COST_CURVES,
	COST_FIXED,
	COST_POLYNOMIAL
};

struct cost_model {
	int kind;

	/* COST_CURVES: a pass costs the sum of those whose x is above 0. */
	struct surface tokens;		 /* x: prompt tokens + decode rows */
	struct surface sampling;	 /* x: sampled rows */
	struct surface prompt_attention; /* x: keys; y: pairs to a key */
	struct surface decode_attention; /* x: rows; y: keys to a row */
	struct surface patches;		 /* x: patches */
	struct surface patch_attention;	 /* x: patches; y: pairs to a patch */
	struct surface image_outputs;	 /* x: outputs */

	/* COST_FIXED: a pass with any prompt work, and any other. */
	double prefill_ms, decode_ms;

	/*
	 * COST_POLYNOMIAL, constant term first: in the pass's tokens, and in
	 * the share of kv_tokens that the decode rows' contexts fill.
	 */
	ARRAY(double) prefill, decode;
	double decode_floor_ms;
	int64_t kv_tokens;

	double image_ms; /* both of these: for each image encoded */
};

extern const struct field cost_model_fields[];

/* No pass takes longer, so that a clock can add many without overflow. */
#define STEP_MAX_NS INT64_C(1000000000000000)

/* Adds a chunk of tokens that follows computed ones in its sequence. */
void step_add_chunk(struct step *step, int64_t computed, int64_t tokens);

int64_t cost_step_ns(const struct cost_model *model, const struct step *step);

/*
 * Prices count decode steps in a row, each exactly as cost_step_ns() would. The
 * first has this many keys, and each one after it a key more for every row.
 */
void cost_decode_steps(const struct cost_model *model, int64_t rows,
		       int64_t keys, int64_t *step_ns, size_t count);

#endif
