/* The keys of `faults`, `autoscaler` and `planner`. */
#include "compile/config/upkeep_config.h"
#include "record/engine_spec.h"

#define SECONDS .max = UPKEEP_SECONDS_MAX
#define INTERVAL .min = 1, SECONDS
#define POSITIVE .min = 1e-6, .max = 1e9

static const struct field fault_fields[] = {
	{ FIELD(REAL, fault_config, at_seconds), SECONDS, .default_text = "60",
	  .help = "When it is lost, from the start of the run." },
	{ FIELD(CHOICE, fault_config, role), .choices = role_names,
	  .help = "Whose replica is lost; unset, the role that decodes. With "
		  "`node`, only the nodes that hold this role are counted." },
	{ FIELD(INT, fault_config, replica), .max = REPLICAS_MAX - 1,
	  .help = "The worker that is lost, from 0. Unset is 0." },
	{ FIELD(INT, fault_config, node),
	  .help = "In place of `replica`, the node that is lost with all its "
		  "workers, from 0. Workers fill the nodes in order." },
	{ FIELD(REAL, fault_config, detect_seconds), SECONDS,
	  .help = "The router goes on using it for this long. Unset, until "
		  "`router.health_check` or the router's own breaker "
		  "notices." },
	{ FIELD(REAL, fault_config, restart_seconds), SECONDS,
	  .help = "It serves again this long after the loss, with empty "
		  "caches. Unset, never; but under an autoscaler, once it is "
		  "replaced." },
	{ .key = NULL },
};

static bool check_fault(void *section, const json_t *given, struct error *error)
{
	const struct fault_config *fault = section;

	(void)given;
	if (fault->replica == UNSET || fault->node == UNSET)
		return true;
	error_key(error, "node", "does not go with replica");
	return error_hint(error, "remove one of the two, or list two faults");
}

const struct field fault_config_field = { .type = FIELD_SECTION,
					  .fields = fault_fields,
					  .check = check_fault };

static const struct field metric_fields[] = {
	{ FIELD(STRING, metric_config, metric), .required = true,
	  .help = "As the autoscaler's own `metric`." },
	{ FIELD(REAL, metric_config, target), POSITIVE,
	  .help = "As the autoscaler's own `target`." },
	{ .key = NULL },
};

static const struct field metric_field = { .type = FIELD_SECTION,
					   .fields = metric_fields };

/*
 * The rows of a struct scaling_config that lies at `base` in its owner. `hpa`
 * and `planner` are the `only` masks of the rows for one policy.
 */
// clang-format off
#define SCALING_FIELD(base, kind, name, member) \
	.key = (name), .type = FIELD_##kind, \
	.offset = (base) + offsetof(struct scaling_config, member)
#define SCALING_FIELDS(base, hpa, planner) \
	{ SCALING_FIELD(base, STRING, "metric", first.metric), .only = (hpa), \
	  .help = "`concurrent_requests`, `queued_requests`, " \
		  "`running_requests`, `kv_cache_usage`, `request_rate`, " \
		  "`gpu_utilization`, or an engine's Prometheus name for " \
		  "one of them. Unset, the first; on prefill workers " \
		  "without a target, the last." }, \
	{ SCALING_FIELD(base, REAL, "target", first.target), POSITIVE, \
	  .only = (hpa), \
	  .help = "The metric's wanted mean for each worker. A usage is a " \
		  "share, or above 1 a percentage. Unset, 5 queued requests, " \
		  "a usage of 0.8 (0.6 of a prefill worker's GPUs), or what " \
		  "a worker has at 70% of the rate that it can serve within " \
		  "the SLA." }, \
	{ SCALING_FIELD(base, LIST, "other_metrics", other_metrics), \
	  .only = (hpa), .max = SCALING_METRICS - 1, .item = &metric_field, \
	  .size = sizeof(struct metric_config), \
	  .help = "The metric that asks for the most workers wins." }, \
	{ SCALING_FIELD(base, INT, "min_replicas", min_replicas), .min = 1, \
	  .max = REPLICAS_MAX, .help = "Of each role. Unset is 1." }, \
	{ SCALING_FIELD(base, INT, "max_replicas", max_replicas), .min = 1, \
	  .max = REPLICAS_MAX, \
	  .help = "Of each role. Unset is 100, as in KEDA, or what " \
		  "`max_gpus` allows." }, \
	{ SCALING_FIELD(base, REAL, "startup_seconds", startup_seconds), \
	  SECONDS, \
	  .help = "From when a worker is added, and paid for, until it " \
		  "serves. Unset, the time to load the model on a node that " \
		  "is ready." }, \
	{ SCALING_FIELD(base, OPTIONAL, "behavior", behavior), .only = (hpa), \
	  .fields = scaling_behavior_fields, \
	  .size = sizeof(struct scaling_behavior), \
	  .help = "The HPA's block of this name. Without it, a step grows a " \
		  "role to at most twice its workers, or 4." }, \
	{ SCALING_FIELD(base, REAL, "prefill_tokens_per_second", \
			prefill_tokens_per_second), POSITIVE, \
	  .only = (planner), \
	  .help = "The prompt tokens that the planner expects of a worker. " \
		  "Unset, what aisim predicts." }, \
	{ SCALING_FIELD(base, REAL, "decode_tokens_per_second", \
			decode_tokens_per_second), POSITIVE, \
	  .only = (planner), \
	  .help = "The same for output tokens, within `itl_ms`." }
// clang-format on

static const struct field role_fields[] = {
	SCALING_FIELDS(0, 0, 0),
	{ .key = NULL },
};

#define ROLE(member)                                \
	FIELD(OPTIONAL, autoscaler_config, member), \
		.fields = role_fields, .size = sizeof(struct scaling_config)
#define HPA VARIANT(AUTOSCALER_HPA)
#define PLANNER VARIANT(AUTOSCALER_PLANNER)

const struct field autoscaler_config_fields[] = {
	{ FIELD(CHOICE, autoscaler_config, policy),
	  .choices = autoscaler_policy_names, .default_text = "hpa",
	  .help = "Kubernetes's Horizontal Pod Autoscaler, which KEDA drives "
		  "too, or Dynamo's planner." },
	SCALING_FIELDS(offsetof(struct autoscaler_config, common), HPA,
		       PLANNER),
	{ ROLE(prefill),
	  .help = "In disaggregated mode, what differs for prefill workers." },
	{ ROLE(decode), .help = "The same for decode workers." },
	{ FIELD(REAL, autoscaler_config, interval_seconds), INTERVAL,
	  .help = "Between two decisions. Unset, 15 for `hpa` and 180 for "
		  "`planner`." },
	{ FIELD(REAL, autoscaler_config, grace_seconds), SECONDS,
	  .default_text = "30",
	  .help = "A worker that is removed has this long to end its "
		  "requests." },
	{ FIELD(BOOL, autoscaler_config, compare), .default_text = "true",
	  .help = "Also replay a fixed fleet that is sized for the peak." },
	{ FIELD(REAL, autoscaler_config, tolerance), .only = HPA, .max = 1,
	  .default_text = TEXT_OF(HPA_TOLERANCE),
	  .help = "Nothing changes while the metric is within this share of "
		  "its target." },
	{ FIELD(REAL, autoscaler_config, ttft_ms), .only = PLANNER, POSITIVE,
	  .help = "The planner's target. Unset, the SLA's, or else 500." },
	{ FIELD(REAL, autoscaler_config, itl_ms), .only = PLANNER, POSITIVE,
	  .help = "The planner's target. Unset, the SLA's, or else 50." },
	{ FIELD(INT, autoscaler_config, max_gpus), .only = PLANNER, .min = 1,
	  .help = "Of all roles together. With neither this nor "
		  "`max_replicas`, 8, or the GPUs at the start if those are "
		  "more." },
	{ FIELD(CHOICE, autoscaler_config, predictor), .only = PLANNER,
	  .choices = load_predictor_names, .default_text = "kalman",
	  .help = "The next interval is like the last, or follows the trend." },
	{ FIELD(BOOL, autoscaler_config, throughput_scaling), .only = PLANNER,
	  .default_text = "true",
	  .help = "Size each role for the forecast, in each interval." },
	{ FIELD(BOOL, autoscaler_config, load_scaling), .only = PLANNER,
	  .default_text = "false",
	  .help = "Add or remove one worker by the present load." },
	{ FIELD(REAL, autoscaler_config, load_interval_seconds),
	  .only = PLANNER, INTERVAL, .default_text = "5",
	  .help = "Between two decisions of `load_scaling`." },
	{ .key = NULL },
};

const struct field planner_config_fields[] = {
	{ FIELD(CHOICE, planner_config, policy),
	  .choices = (const char *const[]){ "disabled", "enabled", NULL },
	  .default_text = "disabled",
	  .help = "`enabled` is an `autoscaler` of policy `planner`." },
	{ FIELD(CHOICE, planner_config, target),
	  .choices = (const char *const[]){ "throughput", "latency", "load",
					    "sla", NULL },
	  .default_text = "throughput",
	  .help = "All but `sla` scale by load alone. Their fixed thresholds "
		  "are not modelled: the latency targets stand in." },
	{ FIELD(BOOL, planner_config, enable_throughput_scaling),
	  .help = "Its `throughput_scaling`. Unset, true for `sla`." },
	{ FIELD(BOOL, planner_config, enable_load_scaling),
	  .help = "Its `load_scaling`. Unset, true if the other is false." },
	{ FIELD(REAL, planner_config, throughput_adjustment_interval_seconds),
	  INTERVAL, .default_text = "180", .help = "Its `interval_seconds`." },
	{ FIELD(REAL, planner_config, load_adjustment_interval_seconds),
	  INTERVAL, .default_text = "5",
	  .help = "Its `load_interval_seconds`." },
	{ FIELD(CHOICE, planner_config, load_predictor),
	  .choices = (const char *const[]){ "constant", "kalman", "arima",
					    "prophet", NULL },
	  .default_text = "arima",
	  .help = "Its `predictor`. `kalman` stands in for the last two." },
	{ FIELD(INT, planner_config, max_num_gpus), .min = 1,
	  .help = "Its `max_gpus`." },
	{ FIELD(INT, planner_config, min_workers), .min = 1,
	  .max = REPLICAS_MAX, .default_text = "1",
	  .help = "Its `min_replicas`." },
	{ .key = NULL },
};

bool planner_config_check(void *section, const json_t *given,
			  struct error *error)
{
	struct planner_config *planner = section;

	(void)error;
	if (planner->target != PLANNER_SLA)
		planner->enable_throughput_scaling = false;
	else if (!json_at(given, "enable_throughput_scaling"))
		planner->enable_throughput_scaling = true;
	if (!planner->enable_throughput_scaling)
		planner->enable_load_scaling = true;
	return true;
}
