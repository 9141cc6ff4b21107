/*
 * A forward pass on one GPU, as lists of operations. Time and memory both come
 * from this one description.
 */
#ifndef COST_FORWARD_H
#define COST_FORWARD_H

#include "cost/model.h"

enum {
	WEIGHT_BYTES = 2, /* weights and activations are bf16 */
	ACTIVATION_BYTES = 2,
	OPS_MAX = 24,
};

struct layout {
	int64_t tensor;
	int64_t tower_tensor; /* 1 when each GPU has a whole tower */
	int64_t kv_value_bytes;
};

enum op_kind {
	OP_GEMM,
	OP_MEMORY,
	OP_ALL_REDUCE,
	OP_ALL_GATHER
};

struct op {
	enum op_kind kind;
	int64_t calls;
	int64_t width;	/* values to a row: a GEMM's outputs, or those moved */
	int64_t inputs; /* a GEMM's */
	int64_t gpus;	/* a collective's */
	int64_t merged; /* rows of the list that make one row of the op */
};

struct ops {
	struct op items[OPS_MAX];
	size_t count;
};

struct attention {
	int64_t layers;
	int64_t heads, kv_heads, head_size; /* on one GPU */
	int64_t kv_value_bytes;
};

struct forward {
	struct ops tokens;   /* rows: a pass's new tokens */
	struct ops sampling; /* rows: the sequences that sample */
	struct attention attention;

	struct ops patches;	  /* rows: those of the busiest GPU */
	struct ops image_outputs; /* rows: all of a pass's embeddings */
	struct attention tower_attention;

	int64_t language_bytes, tower_bytes;
	int64_t kv_bytes_per_token;
	int64_t bytes_per_image_output; /* of an embedding, deepstack levels
					   included */
};

/* Whether tensor divides the query heads, and it and the KV heads one another.
 */
bool model_splits(const struct model *model, int64_t tensor);

/* The layout must split the model. */
void forward_build(struct forward *forward, const struct model *model,
		   const struct layout *layout);

#endif
