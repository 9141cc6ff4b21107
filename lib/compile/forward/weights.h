/*
 * This module counts the bytes that an engine loads onto one GPU: the matrices
 * of the ops (kernels) in a struct forward, and what the engine adds to them,
 * such as padding, scales and tables. It is private to this folder; other code
 * reads the results in struct forward.
 */
#ifndef COMPILE_FORWARD_WEIGHTS_H
#define COMPILE_FORWARD_WEIGHTS_H

#include "compile/forward/forward.h"

/* Returns how many parameters forward's lists and the embeddings have. */
double weights_parameters(const struct forward *forward,
			  const struct model *model);

/*
 * Returns the language model's bytes on one GPU of a pipeline stage, counted
 * from 0. The model's kinds of layer must count only that stage's layers, and
 * forward's lists must have been built from them.
 */
int64_t weights_of_language(const struct forward *forward,
			    const struct model *model,
			    const struct layout *layout, int64_t stage);

/* Returns the vision tower's bytes on one GPU, or 0 if there is no tower. */
int64_t weights_of_tower(const struct forward *forward,
			 const struct model *model,
			 const struct layout *layout);

#endif
