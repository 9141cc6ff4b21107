#include "record/upkeep/autoscaler_spec.h"

const char *const autoscaler_policy_names[] = { "hpa", "planner", NULL };
const char *const scaling_metric_names[] = { "queued_requests",
					     "running_requests",
					     "concurrent_requests",
					     "kv_cache_usage",
					     "request_rate",
					     "gpu_utilization",
					     NULL };
const char *const load_predictor_names[] = { "constant", "kalman", NULL };

static const struct field metric_target_fields[] = {
	{ FIELD(CHOICE, metric_target, metric), .required = true,
	  .choices = scaling_metric_names },
	{ FIELD(REAL, metric_target, target), .required = true, .min = 1e-6 },
	{ .key = NULL },
};

/* The bounds are those that Kubernetes sets. */
// clang-format off
#define PACE_FIELDS(window_default, pods_default) \
	{ FIELD(REAL, scaling_pace, window_seconds), .max = 3600, \
	  .default_text = (window_default), \
	  .help = "It follows its most cautious answer of this long." }, \
	{ FIELD(REAL, scaling_pace, period_seconds), .min = 1, .max = 1800, \
	  .default_text = "15", \
	  .help = "The time over which `pods` and `percent` count." }, \
	{ FIELD(INT, scaling_pace, pods), .min = 1, .word = "none", \
	  .default_text = (pods_default), \
	  .help = "So many workers may come or go in a period." }, \
	{ FIELD(REAL, scaling_pace, percent), .min = 1, .word = "none", \
	  .default_text = "100", \
	  .help = "Or this share of them, if that is more. If both are " \
		  "`none`, no worker may." }, \
	{ FIELD(BOOL, scaling_pace, takes_least), .omits_false = true, \
	  .help = "The smaller of the two applies, as with `selectPolicy: " \
		  "Min`." }, \
	{ .key = NULL }
// clang-format on

static const struct field scale_up_fields[] = { PACE_FIELDS("0", "4") };
static const struct field scale_down_fields[] = { PACE_FIELDS("300", "none") };

const struct field scaling_behavior_fields[] = {
	{ FIELD(SECTION, scaling_behavior, scale_up), .fields = scale_up_fields,
	  .help = "How fast workers are added." },
	{ FIELD(SECTION, scaling_behavior, scale_down),
	  .fields = scale_down_fields,
	  .help = "How fast workers are removed." },
	{ .key = NULL },
};

#define POSITIVE .min = 1e-6, .max = 1e15

static const struct field metric_target_field = {
	.type = FIELD_SECTION,
	.fields = metric_target_fields,
};

static const struct field scaling_fields[] = {
	{ FIELD(INT, scaling_spec, min_replicas), .required = true, .min = 1 },
	{ FIELD(INT, scaling_spec, max_replicas), .required = true, .min = 1 },
	{ FIELD(REAL, scaling_spec, startup_seconds), .required = true,
	  .max = UPKEEP_SECONDS_MAX },
	{ FIELD(LIST, scaling_spec, metrics), .max = SCALING_METRICS,
	  .item = &metric_target_field, .size = sizeof(struct metric_target) },
	{ FIELD(OPTIONAL, scaling_spec, behavior),
	  .fields = scaling_behavior_fields,
	  .size = sizeof(struct scaling_behavior) },
	{ FIELD(REAL, scaling_spec, prefill_tokens_per_second), POSITIVE },
	{ FIELD(REAL, scaling_spec, decode_tokens_per_second), POSITIVE },
	{ .key = NULL },
};

#define SCALING(name, role)                                                  \
	name, FIELD_OPTIONAL, offsetof(struct autoscaler_spec, roles[role]), \
		.fields = scaling_fields, .size = sizeof(struct scaling_spec)

#define PLANNER .only = VARIANT(AUTOSCALER_PLANNER)

const struct field autoscaler_spec_fields[] = {
	{ FIELD(CHOICE, autoscaler_spec, policy), .required = true,
	  .choices = autoscaler_policy_names },
	{ FIELD(REAL, autoscaler_spec, interval_seconds), .required = true,
	  .min = 1, .max = UPKEEP_SECONDS_MAX },
	{ FIELD(REAL, autoscaler_spec, grace_seconds), .required = true,
	  .max = UPKEEP_SECONDS_MAX },
	{ FIELD(BOOL, autoscaler_spec, compare) },
	{ FIELD(REAL, autoscaler_spec, tolerance), .required = true, .max = 1,
	  .only = VARIANT(AUTOSCALER_HPA) },
	{ FIELD(REAL, autoscaler_spec, ttft_ms), PLANNER, .above_min = true,
	  .required = true },
	{ FIELD(REAL, autoscaler_spec, itl_ms), PLANNER, .above_min = true,
	  .required = true },
	{ FIELD(CHOICE, autoscaler_spec, predictor), PLANNER, .required = true,
	  .choices = load_predictor_names },
	{ FIELD(INT, autoscaler_spec, max_gpus), PLANNER, .min = 1 },
	{ FIELD(BOOL, autoscaler_spec, throughput_scaling), PLANNER },
	{ FIELD(BOOL, autoscaler_spec, load_scaling), PLANNER },
	{ FIELD(REAL, autoscaler_spec, load_interval_seconds), PLANNER,
	  .min = 1, .max = UPKEEP_SECONDS_MAX, .default_text = "5" },
	{ SCALING("aggregated", ROLE_AGGREGATED) },
	{ SCALING("prefill", ROLE_PREFILL) },
	{ SCALING("decode", ROLE_DECODE) },
	{ .key = NULL },
};

bool autoscaler_spec_check(void *section, const json_t *given,
			   struct error *error)
{
	const struct autoscaler_spec *spec = section;
	enum autoscaler_policy policy = (enum autoscaler_policy)spec->policy;

	(void)given;
	if (policy == AUTOSCALER_PLANNER && !spec->throughput_scaling &&
	    !spec->load_scaling)
		return error_key(error, "throughput_scaling",
				 "must be true unless load_scaling is");
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (policy == AUTOSCALER_HPA && spec->roles[role] &&
		    !spec->roles[role]->metrics.count)
			return error_key(error, role_names[role],
					 "has no metrics");
	return true;
}
