/* What the files that describe a forward pass share. */
#ifndef COMPILE_FORWARD_BUILDER_H
#define COMPILE_FORWARD_BUILDER_H

#include "compile/forward/forward.h"

/* Adds operations to one list, each called the same number of times. */
struct builder {
	struct forward *forward;
	const struct layout *layout;
	enum list list;
	int64_t calls;
	int64_t gpus;  /* that the matrices are split over */
	double merged; /* these two as in struct op */
	bool beside;
};

/* No layer kind, and no tower, adds more than this to a list. */
enum {
	LAYER_OPS_MAX = 32
};

/* An op that is in the list already gets more calls. */
void build_op(const struct builder *builder, struct op op);

/* Its weights count towards memory. */
void build_gemm(const struct builder *builder, enum dtype dtype,
		int64_t outputs, int64_t inputs);

/* The width counts the values read and written for a row. */
void build_memory_op(const struct builder *builder, int64_t width);

/* Each is nothing on one GPU. */
void build_collective(const struct builder *builder, enum kernel_kind kind,
		      int64_t gpus, int64_t width);
void build_all_reduce(const struct builder *builder, int64_t width);

/* Up to the all-reduce that must follow it. */
void build_mlp(const struct builder *builder, enum dtype in, enum dtype out,
	       int64_t hidden, int64_t width, bool gated);

/* The two parts of a model. Each adds its ops and its bytes to the pass. */
void build_layers(struct forward *forward, const struct model *model,
		  const struct layout *layout);
void build_tower(struct forward *forward, const struct model *model,
		 const struct layout *layout);

static inline struct builder builder_on(const struct builder *builder,
					enum list list)
{
	struct builder other = *builder;

	other.list = list;
	return other;
}

#endif
