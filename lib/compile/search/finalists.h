/*
 * The finalists of a search are the candidates that it writes as specs, for the
 * pipeline to replay and rank. This module picks them from the trials, which
 * are the candidates that were replayed in memory.
 */
#ifndef COMPILE_SEARCH_FINALISTS_H
#define COMPILE_SEARCH_FINALISTS_H

#include "compile/search/tuning.h"

/*
 * Returns at most `most` trials of these fleets, in this order: the winner, or
 * a Pareto front; the best trial of each distinct fleet, with a few places kept
 * for cheaper fleets that narrowly miss; and other knobs for the best fleets.
 * Where the fewest GPUs or the lowest cost is sought, no runner-up needs more
 * than twice the winner's. No two trials of one fleet ran alike. The caller
 * frees the items.
 */
struct trials finalists_of(const struct fleets *fleets, const struct bar *bar,
			   size_t most);

#endif
