/*
 * This module estimates the forward passes that a language worker takes for the
 * workload's mean request, with the cost model that the simulation uses. Each
 * function needs a whole struct pricing, whose replica has its lengths and
 * stages.
 */
#ifndef COMPILE_ESTIMATE_PASS_TIMES_H
#define COMPILE_ESTIMATE_PASS_TIMES_H

#include "compile/estimate/pricing.h"

/*
 * Returns the passes that a reply takes after its first token, in a batch of
 * this many requests.
 */
double reply_passes(const struct pricing *pricing, double size);

/*
 * Returns the most requests that run at once if a number of decode passes must
 * follow each prefill pass, or INFINITY if none must.
 */
double paced_sequences(const struct pricing *pricing);

/*
 * Sets the replica's times for prompts: batch, batch_ms, lone_ms, stall_ms and
 * prefill_variation. Its limits on a batch must be set.
 */
void price_prompts(struct replica_model *replica,
		   const struct pricing *pricing);

/*
 * Likewise fills its table of batch times. prefills is whether the worker
 * computes the prompts too.
 */
void price_batches(struct replica_model *replica, const struct pricing *pricing,
		   bool prefills);

#endif
