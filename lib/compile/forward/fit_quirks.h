/*
 * This module tells which of an engine's kernels a fit was timed with, and
 * whether a server would run it, where the tables of timings do not say. A fit
 * is a formula for one kernel's time, and an op is a kernel of a forward pass;
 * fit_lookup.h chooses a fit for each op with these answers. A layout is the
 * name of a shape that was timed, from fit_layout().
 */
#ifndef COMPILE_FORWARD_FIT_QUIRKS_H
#define COMPILE_FORWARD_FIT_QUIRKS_H

#include "compile/kernel/op.h"

/* One file of fits, and how near its GPU is to the one that is predicted. */
struct fit_source {
	const char *path;
	struct fit_header header;
	const struct gpu *gpu; /* the one that was measured */
	double distance;       /* INFINITY until it is known */
	struct fit_file file;  /* its path is NULL until the file is read */
};

/*
 * Returns whether the fit is of a stopgap that the predicted engine does not
 * run: a very slow kernel that stood in where a GPU had no real one.
 * own_backend is whether it was timed with that engine.
 */
bool fit_is_stopgap(const struct fit_source *source, const struct fit *fit,
		    bool own_backend);

/*
 * Returns whether the op spreads whole experts over GPUs, and the fit's timings
 * of that cannot be a server's.
 */
bool fit_ignores_spread(const struct op *op, const struct fit_source *source,
			const struct fit *fit);

/* Returns whether a latent prefill was timed on the latents themselves. */
bool fit_is_absorbed(const struct fit_source *source, const struct fit *fit);

/* Returns whether the layout is among those that the fit was timed on. */
bool fit_lists_layout(const struct fit *fit, const char *layout);

/* Returns whether the fit is of a kernel that is written in Triton. */
bool fit_is_triton(const struct fit_source *source, const struct fit *fit);

/* Returns whether the kernel has a fit, and it is of experts in Triton. */
bool fit_is_triton_experts(const struct kernel *kernel);

/*
 * Returns whether the fit is of FlashInfer's CUTLASS kernel for fp8 experts,
 * which is slow on small batches, and vLLM would not run the op with it.
 */
bool fit_is_unchosen(const struct op *op, const char *layout,
		     const struct fit *fit);

/* Returns whether the fit is of a kernel that the op's tokens cannot reach. */
bool fit_is_bypassed(const struct op *op, const struct fit *fit);

#endif
