/*
 * Provenance says where a role's numbers come from: which kernels were timed by
 * a fit to measurements, which borrowed another fit, and which fell back on the
 * datasheet roofline. Compile writes it into the spec, with warnings, so that
 * the report can say how far to trust a prediction.
 *
 * Call these functions after role_find_kernels().
 *
 * A role is one kind of worker in a deployment: aggregated, prefill, decode or
 * encoder. A fit is a formula for one GPU kernel's time, fitted to measured
 * timings. A borrowed fit was measured on another GPU, engine, type or size.
 * The roofline is the least time that the GPU's peak rates allow. A spec is the
 * file of plain numbers that aisim-compile writes and the simulator,
 * aisim-replay, runs.
 */
#ifndef COMPILE_ROLE_PROVENANCE_H
#define COMPILE_ROLE_PROVENANCE_H

#include "compile/role/memory.h"

/* Returns the role's provenance as a new JSON object, which the caller owns. */
json_t *provenance_of(const struct role *role);

/* Returns whether every kernel of the role has a fit, its own or borrowed. */
bool provenance_is_fitted(const struct role *role);

/*
 * Appends to the JSON array `warnings` what a reader of the report must know
 * about the role, whatever the traffic: such as borrowed kernels, or times that
 * were measured on another version. A warning that is there is not repeated.
 */
void provenance_warn(json_t *warnings, const struct role *role,
		     const struct memory *memory);

#endif
