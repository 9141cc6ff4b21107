/*
 * This module prices the operations of a forward pass on a batch. An op is one
 * GPU kernel with the dimensions that the model fixes, such as a projection's
 * width. Its time comes from a fit to measured timings (fit.h), or from the
 * GPU's datasheet (roofline.h) if there is none.
 */
#ifndef COMPILE_KERNEL_OP_H
#define COMPILE_KERNEL_OP_H

#include "compile/kernel/fit.h"
#include "compile/kernel/gpu.h"

enum {
	ACTIVATION_BYTES = 2, /* activations are in 16 bits */

	/* These two kinds of op have no fits, and take the datasheet's time. */
	OP_MEMORY = KERNEL_KINDS, /* a norm, RoPE or an activation function */
	OP_HOP, /* sending activations to the next pipeline stage */
};

/*
 * A batch of sequences that all have the same lengths. Every op but attention
 * sees only its rows, of which there are sequences times tokens.
 */
struct batch {
	double sequences;
	double tokens; /* new tokens in each sequence */
	double prefix; /* cached tokens before the new ones */
};

/* The fit that prices an op, scaled from what was measured to what is asked. */
struct kernel {
	const struct fit *fit; /* NULL to take the datasheet's time */

	/* Another implementation, or NULL. Each batch takes the faster. */
	const struct fit *rival;

	const char *hardware;	/* the GPU that the fit was measured on */
	double multiprocessors; /* how many SMs that GPU has */
	double scales[TERMS];	/* multiply the terms of the fit's formula */

	/* The fit was measured on another GPU, engine, type or size. */
	bool borrowed;
};

/*
 * Calibrated factors turn the time of a kernel that was timed alone into its
 * time inside a server. Factors of 1 change nothing.
 */
struct factors {
	double ideal;	   /* multiplies the time that the datasheet explains */
	double excess;	   /* multiplies the rest of the measured time */
	double arithmetic; /* first multiplies the datasheet's time for FLOPs */
};

struct op {
	int kind;      /* an enum kernel_kind, OP_MEMORY or OP_HOP */
	int64_t calls; /* how many times one forward pass runs it */
	enum dtype dtype;

	/*
	 * The dimensions that do not depend on the batch. For OP_MEMORY, OP_HOP
	 * and collectives, width is how many values each row moves.
	 */
	struct shape shape;

	/* How many of the batch's tokens make one row here; 0 means 1. */
	double tokens_per_row;

	/* Cached tokens make rows too, as when latent keys are expanded. */
	bool on_prefix;

	/* It runs on a second CUDA stream, while the routed experts run. */
	bool beside_experts;

	double weights; /* how many parameters one call has on one GPU */
	struct kernel kernel;
	struct factors factors;
};

struct ops {
	struct op *items;
	size_t count;
};

/* Returns the time in ms of all the calls of all the ops on one batch. */
double ops_ms(const struct ops *ops, const struct gpu *gpu, struct batch batch);

#endif
