/*
 * This module estimates how much of the workload's mean prompt a worker finds
 * cached, on its GPUs or in the tiers that it offloads KV to. A rank is one
 * scheduler with its own KV cache.
 */
#ifndef COMPILE_ESTIMATE_CACHE_HITS_H
#define COMPILE_ESTIMATE_CACHE_HITS_H

#include "compile/estimate/pricing.h"

/* What the mean request finds in its rank's caches. */
struct found {
	double prefix_tokens;  /* with which other prompts start, images too */
	double history_tokens; /* of its session's earlier turns */
	double logged_tokens;  /* that a log says were cached */
	double concurrent_tokens; /* held once for the requests of a batch */
	double image_share;	  /* of its images, that need no encoding */
};

/* Returns the prompt's tokens that need no computing. */
double found_tokens(const struct found *found);

/*
 * Returns what is found, given pricing's spec and images, and its replica's
 * lengths. It sets pricing->copies too, if the worker offloads.
 */
struct found found_in_caches(const struct role *role, struct pricing *pricing,
			     const struct demand_means *means);

#endif
