/*
 * A forward pass on one GPU, as lists of operations. Time and memory both come
 * from this one description.
 */
#ifndef COMPILE_FORWARD_FORWARD_H
#define COMPILE_FORWARD_FORWARD_H

#include "compile/kernel/op.h"
#include "compile/model/model.h"

enum exchange {
	EXCHANGE_GATHER, /* every GPU's experts see all the ranks' tokens */
	EXCHANGE_DEEPEP, /* wide EP: each token goes only to its experts */
	EXCHANGE_ALL_TO_ALL,
};

/* A stage has tensor x ranks GPUs, and for experts, moe_tensor x moe_expert. */
struct layout {
	int64_t tensor, ranks, stages;
	int64_t moe_tensor, moe_expert;
	int64_t tower_tensor; /* 1 when each GPU has a whole tower */
	int64_t linked_gpus;  /* the most that are joined as in one node */
	enum exchange exchange;
	/* Of attention, and so of the cache. */
	enum dtype prefill_dtype, decode_dtype;
};

enum list {
	LIST_TOKENS,   /* on a rank's new tokens */
	LIST_SHARED,   /* on those of all the ranks together */
	LIST_SAMPLING, /* on the rows that sample */
	LIST_PREFILL,  /* on a rank's chunks */
	LIST_DECODE,   /* on its decode rows */
	/* From here on, the tower's. */
	LIST_PATCHES,	      /* of the busiest GPU */
	LIST_PATCH_ATTENTION, /* on its sequences of patches */
	LIST_IMAGE_OUTPUTS,   /* all of a pass's embeddings */
	LISTS,
};

struct forward {
	struct ops lists[LISTS];

	double parameters; /* of all the stages and the tower, on one GPU */

	/* On a GPU of the fullest stage. */
	int64_t language_bytes, tower_bytes;
	int64_t kv_bytes_per_token; /* in the layers that keep every token */
	int64_t window_bytes_per_token; /* in those that keep a window */
	int64_t window;			/* the longest, in tokens */
	int64_t state_bytes; /* of one request, in recurrent layers */
	int64_t bytes_per_image_output; /* with its deepstack levels */
};

/* Whether tensor divides the query heads, and suits the KV and linear ones. */
bool model_splits(const struct model *model, int64_t tensor);

/* The layout must split the model. Every op is left to the roofline. */
void forward_build(struct forward *forward, const struct model *model,
		   const struct layout *layout, struct arena *arena);

#endif
