/* From models, GPUs and kernels to the few numbers that replay needs. */
#ifndef COST_LOWER_H
#define COST_LOWER_H

#include "cost/memory.h"

/* The role must fit. The spec points into its configuration and the arena. */
struct worker_spec lower_role(const struct role *role,
			      const struct memory *memory, struct arena *arena);

#endif
