/*
 * This module computes how long the operations of a model's forward pass take
 * on a batch. An op is one GPU kernel with the dimensions that the model fixes,
 * such as a projection's width. Its time comes from a fit, which is a formula
 * fitted to measured timings of that kernel (fit.h). An op without a fit takes
 * the datasheet's time: the least that the GPU's peak FLOPs and bandwidth allow
 * (roofline.h).
 *
 * A row is one row of the activation matrix that an op works on. There is one
 * for each new token, unless the op's tokens_per_row or on_prefix says
 * otherwise.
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

/* Returns whether an op is the copying of tokens for their experts. */
static inline bool op_is_routing(int kind, const struct shape *shape)
{
	return kind == OP_MEMORY && shape->top_k > 0;
}

/*
 * A batch of sequences that all have the same lengths. Attention's time depends
 * on all three members. Any other op's depends only on its number of rows,
 * which is normally sequences times tokens.
 */
struct batch {
	double sequences;
	double tokens; /* new tokens in each sequence */
	double prefix; /* cached tokens before the new ones */
};

/*
 * A fit is borrowed if it stands in for a missing one. This is the greatest way
 * in which what it measured differs from what is predicted.
 */
enum loan {
	LOAN_NONE,
	LOAN_GPU,	 /* from another GPU of the same generation */
	LOAN_ENGINE,	 /* another engine's, or of another size or kind */
	LOAN_GENERATION, /* from a GPU of another generation */
	LOAN_DTYPE,	 /* in another number format */
	LOAN_VENDOR,	 /* from another maker's GPU */
	LOAN_PCIE,	 /* a collective over another machine's PCIe */
	LOANS,
};

/*
 * The fit that gives an op's time, and how to scale it from the GPU and number
 * format that were measured to those that are predicted.
 */
struct kernel {
	const struct fit *fit; /* NULL to take the datasheet's time */

	/*
	 * The fit of a second implementation of the same kernel, or NULL. For
	 * each batch, the lesser time of `fit` and `rival` is used.
	 */
	const struct fit *rival;

	const char *hardware;	  /* the GPU that the fit was measured on */
	const struct gpu *lender; /* its datasheet */
	double multiprocessors;	  /* how many SMs it has */

	/*
	 * Factors on the terms of a collective's fit, indexed by enum term,
	 * which carry it to other links. All are 1 for any other kernel.
	 */
	double scales[TERMS];

	enum loan loan;
};

/*
 * Calibrated factors turn the time of a kernel that was timed alone into its
 * time inside a server. If the datasheet gives C ms for the FLOPs and M ms for
 * moving the data, and the fit gives T ms, one call takes
 *
 * ideal * max(arithmetic * C, M) + excess * (T - max(C, M))
 *
 * If T is below max(C, M), C and M are first shrunk in proportion until the
 * larger equals T. Factors of 1 therefore give T. For a borrowed fit, C and M
 * are those of reach_roofline(), and the result never beats the datasheet.
 */
struct factors {
	double ideal;  /* multiplies the time that the datasheet explains */
	double excess; /* multiplies the rest of the measured time */

	/* Multiplies C, before `ideal` is applied. */
	double arithmetic;

	/*
	 * The share by which a short call on one token takes longer still. It
	 * fades with each doubling of the tokens, and is gone at 16.
	 */
	double surcharge;
};

struct op {
	int kind;      /* an enum kernel_kind, OP_MEMORY or OP_HOP */
	int64_t calls; /* how many times one forward pass runs it */
	enum dtype dtype;

	/* Whether fp8 experts have a scale for each row, not each matrix. */
	bool row_scales;

	/*
	 * Whether a latent prefill attends to the latents themselves, as a
	 * decode does, and not to keys and values expanded from them.
	 */
	bool absorbed;

	bool triton; /* the server is told to use Triton's attention kernels */

	/* Whether experts are sent only their own tokens, all-to-all. */
	bool exchanged;

	/* The empty rows that each expert computes besides its tokens. */
	double empty_rows;

	/* The type of a module's weights (sparse_module.h); else unused. */
	enum dtype projection_dtype;

	/*
	 * The dimensions that do not depend on the batch. For OP_MEMORY, OP_HOP
	 * and collectives, width is how many values each row moves. An
	 * OP_MEMORY with a top_k is the routing of tokens to their experts.
	 */
	struct shape shape;

	/*
	 * The batch's tokens are divided by this to give the op's rows, as when
	 * 4 image patches merge into one embedding. 0 means 1.
	 */
	double tokens_per_row;

	/*
	 * Whether the batch's cached tokens count as rows too, as when latent
	 * attention (MLA) expands the cached keys.
	 */
	bool on_prefix;

	bool needs_prefix; /* it runs only on a batch with cached tokens */

	/*
	 * Under context parallelism, how many GPUs share out each of a batch's
	 * three sizes. 0 means 1.
	 */
	struct batch split;

	/*
	 * Whether a server can run the op on a second CUDA stream during the
	 * routed experts, as it does a shared expert. This only selects the
	 * op's calibrated factors; ops_ms() does not read it.
	 */
	bool beside_experts;

	double weights; /* how many parameters one call has on one GPU */
	struct kernel kernel;
	struct factors factors;
};

struct ops {
	struct op *items;
	size_t count;
};

/*
 * Returns the time in ms that the ops take on one batch: the plain sum, over
 * the ops, of `calls` times the time of one call with its factors applied.
 * Nothing is subtracted for ops that overlap.
 */
double ops_ms(const struct ops *ops, const struct gpu *gpu, struct batch batch);

/* What all the calls of an op take on one batch. */
struct op_load {
	double ms;

	/*
	 * The parts of that time that its arithmetic, and its traffic with the
	 * GPU's memory, would take at the datasheet's rates. The two overlap.
	 * Both are 0 for an op that sends to other GPUs.
	 */
	double arithmetic_ms, memory_ms;
};

/* Returns an op's load. Its ms is the op's term in ops_ms(). */
struct op_load op_load_of(const struct op *op, const struct gpu *gpu,
			  struct batch batch);

#endif
