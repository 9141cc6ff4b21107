/*
 * This module prices a simulated run. The prices are in its spec, the JSON line
 * in which aisim-compile describes the run: each role's provenance there has
 * the cost for an hour of the workers that the role starts with.
 */
#ifndef SCORE_METRICS_COSTS_H
#define SCORE_METRICS_COSTS_H

#include "record/totals.h"

/*
 * Sets the costs among a run's otherwise finished metrics, unless the spec has
 * no prices. Under an autoscaler the cost for an hour is the run's mean, and
 * both the run and its fixed fleet get a total.
 */
void costs_put(json_t *metrics, const json_t *spec,
	       const struct totals *totals);

#endif
