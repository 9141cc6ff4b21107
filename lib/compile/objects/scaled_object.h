/*
 * This module writes an HPA as a ScaledObject of KEDA. KEDA runs the HPA, and
 * feeds it from Prometheus queries; a bare HPA would need an adapter with rules
 * of its own for each metric.
 */
#ifndef COMPILE_OBJECTS_SCALED_OBJECT_H
#define COMPILE_OBJECTS_SCALED_OBJECT_H

#include "compile/config/upkeep_config.h"

/* Where the Prometheus Operator's usual installation answers. */
#define PROMETHEUS_ADDRESS "http://prometheus-operated.monitoring.svc:9090"

/* An engine's names for its Prometheus metrics. */
struct prometheus_names {
	const char *queued, *running, *kv_usage;
	const char *requests; /* the counter of those that have ended */
	const char *needs;    /* what makes its servers export them, or NULL */
};

/*
 * Returns a new ScaledObject for the workload, which is a Kubernetes object
 * such as a Deployment. The role's keys must have all their defaults.
 */
json_t *scaled_object_new(const json_t *workload,
			  struct scaling_config *scaling,
			  const struct prometheus_names *names,
			  struct arena *arena);

#endif
