/*
 * This module estimates the times of an encoder: a server that turns images
 * into embeddings for the language workers.
 */
#ifndef COMPILE_ESTIMATE_ENCODER_TIMES_H
#define COMPILE_ESTIMATE_ENCODER_TIMES_H

#include "compile/estimate/replica_model.h"

/*
 * Sets the members of a replica model that apply to an encoder, for the mean
 * request. spec is the simulator's description of that role.
 */
void encoder_times_fill(struct replica_model *replica, const struct role *role,
			struct encoder_spec spec,
			const struct demand_means *means);

#endif
