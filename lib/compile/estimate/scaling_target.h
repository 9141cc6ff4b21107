/*
 * This module chooses the target of an HPA's metric where the YAML gives none.
 * Kubernetes has no default, and the right number of requests for a worker
 * depends on the model, the GPUs, the traffic and the SLA. So the closed-form
 * estimate (estimate.h) says what one worker can serve.
 */
#ifndef COMPILE_ESTIMATE_SCALING_TARGET_H
#define COMPILE_ESTIMATE_SCALING_TARGET_H

#include "compile/role/role_set.h"

/*
 * Sets each unset target of the set's autoscaler, and says so in
 * context->notes. It does nothing without an autoscaler, or unless every role
 * fits. It fails if a trace cannot be read, or a role cannot be priced.
 */
bool scaling_targets_settle(struct role_set *set, struct compile_cache *cache,
			    const struct field_context *context);

#endif
