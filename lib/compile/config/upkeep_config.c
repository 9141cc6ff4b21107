#include "compile/config/upkeep_config.h"

#include <ctype.h>

#include "base/invariant.h"
#include "base/suggest.h"
#include "compile/config/config.h"
#include "compile/config/warning_note.h"

/* Other names for each metric, as same_name() compares them. */
static const char *const metric_aliases[SCALING_METRICS][16] = {
	[SCALE_ON_QUEUED] = { "vllm:num_requests_waiting",
			      "sglang:num_queue_reqs",
			      "trtllm_num_requests_waiting",
			      "num_requests_waiting", "num_queue_reqs",
			      "waiting_requests", "waiting", "queued", "queue",
			      "queue_depth", "queue_length", "queue_size" },
	[SCALE_ON_RUNNING] = { "vllm:num_requests_running",
			       "sglang:num_running_reqs",
			       "trtllm_num_requests_running",
			       "num_requests_running", "num_running_reqs",
			       "running", "batch_size" },
	[SCALE_ON_CONCURRENT] = { "concurrency", "requests",
				  "inflight_requests", "in_flight_requests",
				  "in_flight", "inflight", "ongoing_requests",
				  "outstanding_requests" },
	[SCALE_ON_KV_USAGE] = { "vllm:kv_cache_usage_perc",
				"vllm:gpu_cache_usage_perc",
				"sglang:token_usage",
				"trtllm_kv_cache_utilization",
				"kv_cache_usage_perc", "gpu_cache_usage_perc",
				"token_usage", "kv_usage", "kv_utilization",
				"kv_cache_utilization", "kv_cache" },
	[SCALE_ON_RATE] = { "vllm:request_success_total",
			    "sglang:num_requests_total",
			    "trtllm_request_success_total",
			    "requests_per_second", "rps", "qps" },
	[SCALE_ON_GPU_USAGE] = { "DCGM_FI_DEV_GPU_UTIL", "gpu_usage", "gpu" },
};

/* Prometheus's adapter for Kubernetes is often set to rewrite the colon. */
static int plain_letter(char letter)
{
	if (letter == ':' || letter == '-')
		return '_';
	return tolower((unsigned char)letter);
}

static bool same_name(const char *a, const char *b)
{
	for (; plain_letter(*a) == plain_letter(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

int scaling_metric_find(const char *name)
{
	for (int metric = 0; metric < SCALING_METRICS; metric++) {
		if (same_name(name, scaling_metric_names[metric]))
			return metric;
		for (const char *const *alias = metric_aliases[metric]; *alias;
		     alias++)
			if (same_name(name, *alias))
				return metric;
	}
	return UNSET;
}

static bool refuse_metric(const char *name, struct error *error)
{
	struct suggestion suggestion = { .word = name };
	struct buffer names = { 0 };

	for (size_t i = 0; i < SCALING_METRICS; i++) {
		suggest_offer(&suggestion, scaling_metric_names[i]);
		buffer_printf(&names, "%s%s", i ? ", " : "",
			      scaling_metric_names[i]);
	}
	error_key(error, "metric", "'%s' is no metric that aisim models", name);
	if (suggestion.best)
		error_hint(error, "did you mean '%s'?", suggestion.best);
	else
		error_hint(error, "the metrics are %s", buffer_string(&names));
	buffer_release(&names);
	return false;
}

/* Gives a metric aisim's own name, and turns a percentage into a share. */
static bool settle_metric(struct metric_config *config, struct error *error)
{
	if (!config->metric)
		return true;

	int metric = scaling_metric_find(config->metric);

	if (metric == UNSET)
		return refuse_metric(config->metric, error);
	config->metric = scaling_metric_names[metric];
	if (metric != SCALE_ON_KV_USAGE && metric != SCALE_ON_GPU_USAGE)
		return true;
	if (config->target > 100) {
		error_key(error, "target", "%s never reaches %g",
			  config->metric, config->target);
		return error_hint(error, "give a share, such as 0.8");
	}
	if (config->target > 1)
		config->target /= 100;
	return true;
}

static bool settle_metrics(struct scaling_config *scaling, struct error *error)
{
	for (size_t i = 0; i < scaling->other_metrics.count; i++) {
		if (!settle_metric(&scaling->other_metrics.items[i], error)) {
			error_under_index(error, i);
			return error_under(error, "other_metrics");
		}
	}
	return settle_metric(&scaling->first, error);
}

static const struct scaling_config no_scaling_keys = {
	.first.target = UNSET,
	.min_replicas = UNSET,
	.max_replicas = UNSET,
	.startup_seconds = UNSET,
	.prefill_tokens_per_second = UNSET,
	.decode_tokens_per_second = UNSET,
};

/* Fills in the keys that a role leaves out from those for all roles. */
static void inherit(struct scaling_config *own,
		    const struct scaling_config *common, struct arena *arena)
{
	/* A role with its own metric takes no target that is for another. */
	if (!own->first.metric) {
		own->first.metric = common->first.metric;
		if (own->first.target == UNSET)
			own->first.target = common->first.target;
		if (!own->other_metrics.count) {
			own->other_metrics.count = common->other_metrics.count;
			own->other_metrics.items = arena_copy(
				arena, common->other_metrics.items,
				common->other_metrics.count *
					sizeof(struct metric_config));
		}
	}
	if (own->min_replicas == UNSET)
		own->min_replicas = common->min_replicas;
	if (own->max_replicas == UNSET)
		own->max_replicas = common->max_replicas;
	if (own->startup_seconds == UNSET)
		own->startup_seconds = common->startup_seconds;
	if (!own->behavior)
		own->behavior = common->behavior;
	if (own->prefill_tokens_per_second == UNSET)
		own->prefill_tokens_per_second =
			common->prefill_tokens_per_second;
	if (own->decode_tokens_per_second == UNSET)
		own->decode_tokens_per_second =
			common->decode_tokens_per_second;
}

/* Returns a key that is set in a role, and that only the other policy has. */
static const char *foreign_key(const struct scaling_config *own, int policy)
{
	if (policy == AUTOSCALER_HPA) {
		if (own->prefill_tokens_per_second != UNSET)
			return "prefill_tokens_per_second";
		return own->decode_tokens_per_second != UNSET
			       ? "decode_tokens_per_second"
			       : NULL;
	}
	if (own->first.metric)
		return "metric";
	if (own->first.target != UNSET)
		return "target";
	if (own->other_metrics.count)
		return "other_metrics";
	return own->behavior ? "behavior" : NULL;
}

/* Completes the section of a prefill or decode role, which may be NULL. */
static bool split_role(struct scaling_config **own, enum role_kind role,
		       const struct autoscaler_config *autoscaler,
		       const struct field_context *context)
{
	if (!*own)
		*own = arena_copy(context->arena, &no_scaling_keys,
				  sizeof(no_scaling_keys));

	const char *key = foreign_key(*own, autoscaler->policy);

	if (key) {
		error_key(context->error, key,
			  "does not apply when policy is %s",
			  autoscaler_policy_names[autoscaler->policy]);
		return error_hint(context->error,
				  "remove it, or change 'policy'");
	}

	struct scaling_config common = autoscaler->common;

	/* That target counts requests, which suits no prefill worker. */
	if (role == ROLE_PREFILL && !common.first.metric)
		common.first.target = UNSET;
	inherit(*own, &common, context->arena);
	return settle_metrics(*own, context->error);
}

static bool split_roles(struct autoscaler_config *autoscaler, enum mode mode,
			const struct field_context *context)
{
	struct error *error = context->error;

	if (!settle_metrics(&autoscaler->common, error))
		return false;
	if (mode == MODE_AGGREGATED) {
		if (!autoscaler->prefill && !autoscaler->decode)
			return true;
		error_key(error, autoscaler->prefill ? "prefill" : "decode",
			  "applies only when engine.mode is disaggregated");
		return error_hint(error, "move its keys up into autoscaler");
	}
	if (!split_role(&autoscaler->prefill, ROLE_PREFILL, autoscaler,
			context))
		return error_under(error, "prefill");
	if (!split_role(&autoscaler->decode, ROLE_DECODE, autoscaler, context))
		return error_under(error, "decode");
	autoscaler->common = no_scaling_keys;
	return true;
}

/*
 * A prefill worker holds few requests until it is overloaded, so their number
 * says little of its load. A target without a metric always counts requests.
 */
static enum scaling_metric usual_metric(enum role_kind role, double target)
{
	if (role == ROLE_PREFILL && target == UNSET)
		return SCALE_ON_GPU_USAGE;
	return SCALE_ON_CONCURRENT;
}

static bool settle_role(struct config *config, enum role_kind role,
			const struct field_context *context)
{
	struct worker_config *worker = config->engine.workers.roles[role];
	struct scaling_config *scaling =
		autoscaler_role(config->autoscaler, role);
	int64_t *replicas = &worker->parallelism.replicas;

	if (config->autoscaler->policy == AUTOSCALER_HPA &&
	    !scaling->first.metric)
		scaling->first.metric = scaling_metric_names[usual_metric(
			role, scaling->first.target)];
	if (scaling->startup_seconds == UNSET)
		scaling->startup_seconds = worker->startup_seconds;
	scaling->min_replicas = max64(1, scaling->min_replicas);
	*replicas = max64(*replicas, scaling->min_replicas);
	if (scaling->max_replicas == UNSET ||
	    *replicas <= scaling->max_replicas)
		return true;
	if (scaling->max_replicas < scaling->min_replicas) {
		error_key(context->error, "max_replicas",
			  "is %lld for the %s workers, below their "
			  "min_replicas of %lld",
			  (long long)scaling->max_replicas, role_names[role],
			  (long long)scaling->min_replicas);
		return error_hint(context->error,
				  "raise it, or lower min_replicas");
	}
	*replicas = scaling->max_replicas;
	json_append_printf(
		context->notes,
		"the %s workers start at the autoscaler's max_replicas, %lld",
		role_names[role], (long long)*replicas);
	return true;
}

static bool settle_autoscaler(struct config *config,
			      const struct field_context *context)
{
	struct autoscaler_config *autoscaler = config->autoscaler;
	struct error *error = context->error;

	if (config->traffic.load.type == LOAD_CAPACITY) {
		error_set(error, "does not go with a capacity load, which "
				 "finds the limit of a fixed fleet");
		return error_hint(
			error,
			"remove it, or give a rate, a schedule or a trace");
	}
	if (autoscaler->policy == AUTOSCALER_PLANNER &&
	    !autoscaler->throughput_scaling && !autoscaler->load_scaling) {
		error_key(error, "throughput_scaling",
			  "is false, and so is load_scaling");
		return error_hint(error, "set one of the two to true");
	}
	if (!split_roles(autoscaler, (enum mode)config->engine.mode, context))
		return false;
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (config->engine.workers.roles[role] &&
		    !settle_role(config, role, context))
			return false;
	return true;
}

/* Reads the autoscaler that an enabled planner stands for. */
static bool adopt_planner(struct config *config,
			  const struct planner_config *planner,
			  const struct field_context *context)
{
	if (config->autoscaler) {
		error_key(context->error, "planner",
			  "is an autoscaler, and the file has one");
		return error_hint(context->error, "remove one of the two");
	}

	json_t *keys = json_pack("{s:s}", "policy", "planner");
	bool ok = field_read(field_find(&config_field, "autoscaler"), keys,
			     config, context);
	struct autoscaler_config *autoscaler = config->autoscaler;

	INVARIANT(ok);
	json_decref(keys);
	autoscaler->common.min_replicas = planner->min_workers;
	autoscaler->max_gpus = planner->max_num_gpus;
	autoscaler->interval_seconds =
		planner->throughput_adjustment_interval_seconds;
	autoscaler->load_interval_seconds =
		planner->load_adjustment_interval_seconds;
	autoscaler->throughput_scaling = planner->enable_throughput_scaling;
	autoscaler->load_scaling = planner->enable_load_scaling;
	if (planner->load_predictor == PREDICTOR_CONSTANT)
		autoscaler->predictor = PREDICTOR_CONSTANT;
	if (planner->target != PLANNER_SLA)
		json_append_printf(context->notes, WARNING_NOTE
				   "planner.target: the planner's fixed "
				   "thresholds are not "
				   "modelled, so it scales by the load that "
				   "meets its latency targets");
	else if (autoscaler->throughput_scaling &&
		 planner->load_predictor > PREDICTOR_KALMAN)
		json_append_printf(context->notes, WARNING_NOTE
				   "planner.load_predictor: a Kalman filter "
				   "forecasts in its place");
	return true;
}

bool upkeep_settle(struct config *config, const struct field_context *context)
{
	const struct planner_config *planner = config->planner;

	config->planner = NULL;
	if (planner && planner->policy == PLANNER_ENABLED &&
	    !adopt_planner(config, planner, context))
		return false;
	return !config->autoscaler || settle_autoscaler(config, context) ||
	       error_under(context->error, "autoscaler");
}
