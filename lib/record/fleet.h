/*
 * A fleet is what a person rents and starts: one engine, and for each role
 * (such as prefill or decode) a number of workers of one layout on one type of
 * GPU. Scheduler limits, the router and the load are settings of a fleet, so
 * many candidates of a search share one. This module names a fleet, and says
 * what it is billed for. aisim-compile's search and aisim-score both ask here.
 *
 * A spec is the JSON line in which aisim-compile describes one run, and a
 * report is the one with that run's metrics. Each has the run's YAML as its
 * "config".
 */
#ifndef RECORD_FLEET_H
#define RECORD_FLEET_H

#include "io/json.h"

/*
 * Appends the name of the fleet in a spec's or a report's "config", such as
 * "SGLang, 2 x TP4 prefill + 1 x TP2 decode on H200". Two configurations of one
 * model are the same fleet exactly if their names are equal.
 */
void fleet_describe(struct buffer *out, const json_t *config);

/* The GPUs of all workers of one role. */
struct fleet_share {
	const char *hardware; /* the type of GPU, by name */
	int64_t gpus;
	int64_t gpus_per_node; /* at least 1 */
	double gpu_hour;       /* the price of one GPU; NAN if it has none */
};

struct fleet_bill {
	int64_t gpus;
	double cost_per_hour; /* NAN if any GPU has no price */
};

/*
 * Returns what a fleet is billed for. With whole_nodes, the GPUs of each type
 * are rounded up to whole nodes; roles on the same type share their nodes.
 */
struct fleet_bill fleet_bill(const struct fleet_share *shares, size_t count,
			     bool whole_nodes);

/*
 * Returns a new JSON object with the bill's "gpus" and "cost_per_hour". A
 * search that rounds up to whole nodes stores it in each spec, as
 * search.billed.
 */
json_t *fleet_bill_json(struct fleet_bill bill);

#endif
