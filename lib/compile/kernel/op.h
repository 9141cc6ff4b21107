/* One kernel of a forward pass, and what it costs on a batch. */
#ifndef COMPILE_KERNEL_OP_H
#define COMPILE_KERNEL_OP_H

#include "compile/kernel/fit.h"
#include "compile/kernel/gpu.h"

enum {
	ACTIVATION_BYTES = 2,
	/* No table has these. */
	OP_MEMORY = KERNEL_KINDS, /* a norm, RoPE or an activation */
	OP_HOP,			  /* to the next pipeline stage */
};

/* Sequences of one length. Only attention tells them from single rows. */
struct batch {
	double sequences;
	double tokens; /* new ones in each */
	double prefix; /* cached before those */
};

/* A fit, and what carries it from where it was measured to where it is used. */
struct kernel {
	const struct fit *fit;	 /* NULL for the roofline */
	const struct fit *rival; /* or NULL; on each batch the faster counts */
	const char *hardware;
	double multiprocessors;
	double scales[TERMS];
	bool borrowed;
};

/* From a kernel timed alone to one inside a server. */
struct factors {
	double ideal;  /* on the part of its time that the roofline explains */
	double excess; /* and on the rest */
	double arithmetic; /* first, on the roofline's time for FLOPs */
};

struct op {
	int kind; /* a kernel_kind, OP_MEMORY or OP_HOP */
	int64_t calls;
	enum dtype dtype;

	/*
	 * All but the batch. For those two and collectives, width is the values
	 * in a row.
	 */
	struct shape shape;
	double merged;	/* tokens to one of its rows; 0 for one */
	bool on_prefix; /* it has rows for the cached tokens too */

	bool beside;	/* it runs on a second stream, beside the experts */
	double weights; /* values, for one call */
	struct kernel kernel;
	struct factors factors;
};

struct ops {
	struct op *items;
	size_t count;
};

/* Every call of every op. */
double ops_ms(const struct ops *ops, const struct gpu *gpu, struct batch batch);

#endif
