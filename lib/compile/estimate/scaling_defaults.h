/*
 * This module chooses those defaults of an autoscaled deployment that depend on
 * how much one worker can serve: the target of an HPA's metric, and the workers
 * that the run starts with. That depends on the model, the GPUs, the traffic
 * and the SLA, so it comes from the closed-form estimate (estimate.h).
 */
#ifndef COMPILE_ESTIMATE_SCALING_DEFAULTS_H
#define COMPILE_ESTIMATE_SCALING_DEFAULTS_H

#include "compile/role/role_set.h"

/*
 * Sets each unset target of the set's autoscaler. Where root, the parsed YAML,
 * gives a role no replicas, it also sets those to what the load of the first
 * minute needs, and resolves the set again in its own arena. It says what it
 * chose in context->notes.
 *
 * It does nothing without an autoscaler, or unless every role fits. It fails if
 * a trace cannot be read, or a role cannot be priced.
 */
bool scaling_defaults_settle(struct role_set *set, const json_t *root,
			     struct compile_cache *cache,
			     const struct field_context *context);

#endif
