/*
 * This module keeps an autoscaler within a search's budget of GPUs. A ceiling
 * is the most replicas that it may give each role, where the file sets no
 * limit.
 */
#ifndef COMPILE_SPACE_CEILING_H
#define COMPILE_SPACE_CEILING_H

#include "compile/upkeep/nodes.h"
#include "io/json.h"

/* All zeros is no ceiling. */
struct ceiling {
	int64_t replicas[LANGUAGE_ROLES];
};

/* Returns whether a configuration has an autoscaler with no upper limit. */
bool ceiling_is_needed(const json_t *config);

/* Shares a budget among the roles, in the proportions at which they start. */
struct ceiling ceiling_of(const struct fleet_shape *shape, int64_t budget_gpus);

/* Writes a ceiling into a configuration's autoscaler, as its max_replicas. */
void ceiling_apply(const struct ceiling *ceiling, json_t *config);

#endif
