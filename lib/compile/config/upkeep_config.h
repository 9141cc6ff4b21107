/*
 * This header describes the sections of the YAML that change a fleet during its
 * run: `faults`, `autoscaler`, and AISimulate's `planner`, which is read as an
 * autoscaler. config.h says how such structs mirror the YAML. compile/upkeep
 * settles the defaults that depend on the model and the GPUs.
 */
#ifndef COMPILE_CONFIG_UPKEEP_CONFIG_H
#define COMPILE_CONFIG_UPKEEP_CONFIG_H

#include "record/upkeep/autoscaler_spec.h"

struct config;

enum {
	FAULT_KEYS_MAX = 1000 /* the longest list under `faults` */
};

/* The defaults of Kubernetes's controller. */
#define HPA_INTERVAL_SECONDS 15
#define HPA_TOLERANCE 0.1

/* At most one of replica and node is set. With neither, replica 0 is lost. */
struct fault_config {
	double at_seconds;
	int role; /* an enum role_kind, or UNSET */
	int64_t replica, node;
	double detect_seconds, restart_seconds;
};

/* A metric, by any name that scaling_metric_find() knows, and its target. */
struct metric_config {
	const char *metric;
	double target;
};

/* The keys that the autoscaler has for all roles, and may have for each. */
struct scaling_config {
	struct metric_config first; /* the keys `metric` and `target` */
	ARRAY(struct metric_config) other_metrics;
	int64_t min_replicas, max_replicas;
	double startup_seconds;
	struct scaling_behavior *behavior;
	double prefill_tokens_per_second, decode_tokens_per_second;
};

struct autoscaler_config {
	int policy; /* an enum autoscaler_policy */

	/*
	 * Once config_read() is done, each role that the deployment has is
	 * complete in itself; get it from autoscaler_role(). Aggregated workers
	 * have `common`, and otherwise `common` is all unset.
	 */
	struct scaling_config common, *prefill, *decode;

	double interval_seconds, grace_seconds, tolerance;
	bool compare;

	double ttft_ms, itl_ms;
	int64_t max_gpus;
	int predictor; /* an enum load_predictor */
	bool throughput_scaling, load_scaling;
	double load_interval_seconds;
};

/* What AISimulate's planner aims for. Only the last has latency targets. */
enum planner_target {
	PLANNER_THROUGHPUT,
	PLANNER_LATENCY,
	PLANNER_LOAD,
	PLANNER_SLA
};

enum planner_policy {
	PLANNER_DISABLED,
	PLANNER_ENABLED
};

struct planner_config {
	int policy; /* an enum planner_policy */
	int target; /* an enum planner_target */
	bool enable_throughput_scaling, enable_load_scaling;
	double throughput_adjustment_interval_seconds;
	double load_adjustment_interval_seconds;
	int load_predictor; /* PREDICTOR_CONSTANT, or one that follows a trend
			     */
	int64_t max_num_gpus, min_workers;
};

/* These read the struct that their name says; see settings/field.h. */
extern const struct field fault_config_field;
extern const struct field autoscaler_config_fields[], planner_config_fields[];

/* Settles which of a struct planner_config's two modes are on. */
bool planner_config_check(void *section, const json_t *given,
			  struct error *error);

/*
 * Returns the enum scaling_metric that a name stands for, or UNSET. The name is
 * aisim's own, a usual word such as "queue", or an engine's Prometheus metric,
 * with its colon or with an underscore in its place.
 */
int scaling_metric_find(const char *name);

/*
 * Turns the configuration's `planner` into an autoscaler, gives each role its
 * own keys, and moves its replicas within their bounds, as a real autoscaler
 * does at once. It fails if the keys contradict one another or the deployment.
 * The roles must have passed config_check_roles().
 */
bool upkeep_settle(struct config *config, const struct field_context *context);

/* Returns the keys of one of the deployment's language roles. */
static inline struct scaling_config *
autoscaler_role(struct autoscaler_config *autoscaler, enum role_kind role)
{
	if (role == ROLE_AGGREGATED)
		return &autoscaler->common;
	return role == ROLE_PREFILL ? autoscaler->prefill : autoscaler->decode;
}

/* Returns one of a role's metrics, from 0, or NULL if it has no more. */
static inline struct metric_config *
scaling_metric_at(struct scaling_config *scaling, size_t index)
{
	if (!scaling->first.metric || index > scaling->other_metrics.count)
		return NULL;
	return index ? &scaling->other_metrics.items[index - 1]
		     : &scaling->first;
}

#endif
