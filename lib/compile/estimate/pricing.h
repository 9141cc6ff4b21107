/*
 * This is what the modules that fill in a replica model (replica_model.h) share
 * about one language worker and the workload's mean request. To price is to
 * find a time; it has nothing to do with money.
 */
#ifndef COMPILE_ESTIMATE_PRICING_H
#define COMPILE_ESTIMATE_PRICING_H

#include "compile/estimate/copies.h"
#include "compile/estimate/image_means.h"
#include "compile/estimate/replica_model.h"

/* What it takes to price the passes of one language worker. It borrows spec and
 * replica. */
struct pricing {
	const struct worker_spec *spec;
	const struct replica_model *replica;
	double cached, fresh;	   /* a prompt's tokens: reused, and computed */
	double variance;	   /* of a prompt's length */
	struct image_means images; /* all that a request has */
	struct image_means encoded; /* those that no cache supplies */
	struct copy_times copies;   /* of KV offload */
};

#endif
