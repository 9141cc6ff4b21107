/*
 * This header has the helpers with which forward_layers.c and forward_tower.c
 * list a model's operations in a struct forward. It is private to this folder;
 * other code calls forward_build().
 */
#ifndef COMPILE_FORWARD_BUILDER_H
#define COMPILE_FORWARD_BUILDER_H

#include "compile/forward/forward.h"

/* A builder holds what a run of operations has in common. */
struct builder {
	struct forward *forward;
	const struct layout *layout;
	enum list list; /* the list of forward that ops are added to */
	int64_t calls;	/* how many layers run each op */
	int64_t gpus;	/* how many GPUs each matrix is split over */

	/* These two are copied to each struct op, which describes them. */
	double tokens_per_row;
	bool beside_experts;
};

/* No layer kind, and no tower, may add more ops than this to one list. */
enum {
	LAYER_OPS_MAX = 32
};

/* Adds an op. If the list has an equal one already, that gets more calls. */
void build_op(const struct builder *builder, struct op op);

/*
 * Adds a product with a matrix of weights, which count towards the model's
 * memory. The sizes are those of one GPU's shard.
 */
void build_gemm(const struct builder *builder, enum dtype dtype,
		int64_t outputs, int64_t inputs);

/*
 * Adds an op that is bound by memory, such as a norm. width is how many values
 * it reads and writes for each row.
 */
void build_memory_op(const struct builder *builder, int64_t width);

/* Adds a collective on width values for each row, unless gpus is 1. */
void build_collective(const struct builder *builder, enum kernel_kind kind,
		      int64_t gpus, int64_t width);

/* Adds an all-reduce over the builder's GPUs, unless there is only one. */
void build_all_reduce(const struct builder *builder, int64_t width);

/*
 * Adds an MLP from hidden to width and back, split over the builder's GPUs. in
 * and out are the types of its two matrices. The caller adds the all-reduce
 * that must follow.
 */
void build_mlp(const struct builder *builder, enum dtype in, enum dtype out,
	       int64_t hidden, int64_t width, bool gated);

/* Adds the language model's ops to forward, and the sizes of its caches. */
void build_layers(struct forward *forward, const struct model *model,
		  const struct layout *layout);

/* Adds the vision tower's ops to forward, and the size of its embeddings. */
void build_tower(struct forward *forward, const struct model *model,
		 const struct layout *layout);

/* Returns a copy of the builder that adds to another list. */
static inline struct builder builder_on(const struct builder *builder,
					enum list list)
{
	struct builder other = *builder;

	other.list = list;
	return other;
}

#endif
