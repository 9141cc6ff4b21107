/*
 * This module estimates a worker's frontend: the CPU stages that a request
 * crosses before the scheduler, and the event loops that stream its reply.
 */
#ifndef COMPILE_ESTIMATE_FRONTEND_TIMES_H
#define COMPILE_ESTIMATE_FRONTEND_TIMES_H

#include "compile/estimate/pricing.h"

/* Sets the replica's frontend_ms and frontend_rps, from its prompt_tokens. */
void price_frontend(struct replica_model *replica,
		    const struct pricing *pricing,
		    const struct traffic *traffic,
		    const struct demand_means *demand);

/*
 * Then caps frontend_rps at the rate of the event loops, under a full batch.
 * The replica's limits on that batch must be set.
 */
void price_event_loops(struct replica_model *replica,
		       const struct pricing *pricing);

#endif
