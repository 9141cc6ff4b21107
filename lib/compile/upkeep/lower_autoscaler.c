#include "compile/upkeep/lower_autoscaler.h"

#include "compile/config/warning_note.h"

/* The defaults of KEDA and Dynamo. */
enum {
	KEDA_MAX_REPLICAS = 100,
	PLANNER_INTERVAL_SECONDS = 180,
	PLANNER_TTFT_MS = 500,
	PLANNER_ITL_MS = 50,
	PLANNER_MAX_GPUS = 8,
};

/* Kubernetes marks a silent node after 50 s, and evicts its pods 300 s later.
 */
static const double eviction_seconds = 350;

/*
 * A line through three start-up times that vLLM's authors published: 21 s for
 * 1.2 GB of weights, 47 s for 61 GB, and 98 s for 235 GB.
 */
static double usual_startup_seconds(const struct role_shape *shape)
{
	return ceil(23 + 0.32 * shape->weights_bytes / 1e9);
}

static double first_set(double given, double fallback)
{
	return given != UNSET ? given : fallback;
}

static bool settle_budget(struct autoscaler_config *autoscaler,
			  const struct fleet_shape *fleet,
			  const struct field_context *context)
{
	int64_t least = 0, at_start = 0;
	bool bounded = false;

	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		const struct role_shape *shape = &fleet->roles[role];

		if (!shape->replicas)
			continue;

		const struct scaling_config *scaling =
			autoscaler_role(autoscaler, role);

		least += scaling->min_replicas * shape->gpus;
		at_start += shape->replicas * shape->gpus;
		bounded |= scaling->max_replicas != UNSET;
	}
	if (autoscaler->max_gpus == UNSET && !bounded) {
		autoscaler->max_gpus = max64(PLANNER_MAX_GPUS, at_start);
		json_append_printf(
			context->notes,
			WARNING_NOTE
			"the planner is held to %lld GPUs; autoscaler.max_gpus "
			"or max_replicas allows more",
			(long long)autoscaler->max_gpus);
	}
	if (autoscaler->max_gpus == UNSET || autoscaler->max_gpus >= least)
		return true;
	error_key(context->error, "max_gpus",
		  "is below the %lld GPUs of the fewest workers",
		  (long long)least);
	return error_hint(context->error, "raise it, or lower min_replicas");
}

static bool settle_role(struct autoscaler_config *autoscaler,
			enum role_kind role, const struct role_shape *shape,
			const struct field_context *context)
{
	struct scaling_config *scaling = autoscaler_role(autoscaler, role);
	int64_t limit = REPLICAS_MAX / shape->schedulers;

	if (scaling->startup_seconds == UNSET) {
		scaling->startup_seconds = usual_startup_seconds(shape);
		json_append_printf(
			context->notes,
			WARNING_NOTE
			"a new %s worker is assumed to serve after %.0f s, on "
			"a node that has the image and the weights; a new node "
			"takes minutes, so set autoscaler.startup_seconds",
			role_names[role], scaling->startup_seconds);
	}
	if (scaling->max_replicas == UNSET) {
		int64_t most = KEDA_MAX_REPLICAS;

		if (autoscaler->max_gpus != UNSET)
			most = autoscaler->max_gpus / shape->gpus;
		scaling->max_replicas =
			max64(shape->replicas, min64(most, limit));
	}
	if (scaling->max_replicas <= limit)
		return true;
	error_limit(context->error,
		    "comes to over %d ranks in all, with their stages",
		    REPLICAS_MAX);
	error_hint(context->error, "give at most %lld", (long long)limit);
	return error_under(context->error, "max_replicas");
}

/* Returns the start-up time of a role, or else the longest of any. */
static double startup_of(const struct config *config, int role)
{
	double longest = 0;

	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++) {
		if (!config->engine.workers.roles[kind])
			continue;

		double seconds = autoscaler_role(config->autoscaler, kind)
					 ->startup_seconds;

		if ((int)kind == role)
			return seconds;
		longest = fmax(longest, seconds);
	}
	return longest;
}

/*
 * A cluster that adds workers also replaces those that it loses. One that never
 * returned would stop a planner, or a role's only HPA, for the rest of the run.
 */
static void settle_restarts(const struct config *config, json_t *notes)
{
	bool is_told = false;

	for (size_t i = 0; i < config->faults.count; i++) {
		struct fault_config *fault = &config->faults.items[i];

		if (fault->restart_seconds != UNSET)
			continue;
		fault->restart_seconds = startup_of(config, fault->role);
		if (fault->node != UNSET)
			fault->restart_seconds =
				fmin(fault->restart_seconds + eviction_seconds,
				     UPKEEP_SECONDS_MAX);
		if (!is_told)
			json_append_printf(
				notes,
				WARNING_NOTE
				"under an autoscaler, what is lost at %g s is "
				"assumed to be replaced %g s later; a fault's "
				"restart_seconds sets yours",
				fault->at_seconds, fault->restart_seconds);
		is_told = true;
	}
}

bool autoscaler_take_defaults(const struct config *config,
			      const struct fleet_shape *fleet,
			      const struct field_context *context)
{
	struct autoscaler_config *autoscaler = config->autoscaler;
	const struct sla *sla = &config->evaluation.sla;
	bool plans = autoscaler->policy == AUTOSCALER_PLANNER;
	bool ok = !plans || settle_budget(autoscaler, fleet, context);

	if (autoscaler->interval_seconds == UNSET)
		autoscaler->interval_seconds =
			plans ? PLANNER_INTERVAL_SECONDS : HPA_INTERVAL_SECONDS;
	if (plans && autoscaler->ttft_ms == UNSET)
		autoscaler->ttft_ms = first_set(sla->ttft_ms, PLANNER_TTFT_MS);
	if (plans && autoscaler->itl_ms == UNSET)
		autoscaler->itl_ms = first_set(sla->itl_ms, PLANNER_ITL_MS);
	for (enum role_kind role = 0; ok && role < LANGUAGE_ROLES; role++)
		if (fleet->roles[role].replicas)
			ok = settle_role(autoscaler, role, &fleet->roles[role],
					 context);
	if (!ok)
		return error_under(context->error, "autoscaler");
	settle_restarts(config, context->notes);
	return true;
}

static struct scaling_spec *lower_scaling(struct scaling_config *given,
					  struct arena *arena)
{
	struct scaling_spec spec = {
		.min_replicas = given->min_replicas,
		.max_replicas = given->max_replicas,
		.startup_seconds = given->startup_seconds,
		.behavior = given->behavior,
		.prefill_tokens_per_second = given->prefill_tokens_per_second,
		.decode_tokens_per_second = given->decode_tokens_per_second,
		.metrics.items = arena_alloc(
			arena, SCALING_METRICS * sizeof(struct metric_target)),
	};

	for (const struct metric_config *metric;
	     (metric = scaling_metric_at(given, spec.metrics.count));)
		spec.metrics.items[spec.metrics.count++] =
			(struct metric_target){
				.metric = scaling_metric_find(metric->metric),
				.target = metric->target,
			};
	return arena_copy(arena, &spec, sizeof(spec));
}

struct autoscaler_spec *lower_autoscaler(const struct config *config,
					 struct arena *arena)
{
	struct autoscaler_config *given = config->autoscaler;
	struct autoscaler_spec spec = {
		.policy = given->policy,
		.interval_seconds = given->interval_seconds,
		.grace_seconds = given->grace_seconds,
		.compare = given->compare,
		.tolerance = given->tolerance,
		.ttft_ms = given->ttft_ms,
		.itl_ms = given->itl_ms,
		.predictor = given->predictor,
		.max_gpus = given->max_gpus,
		.throughput_scaling = given->throughput_scaling,
		.load_scaling = given->load_scaling,
		.load_interval_seconds = given->load_interval_seconds,
	};

	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (config->engine.workers.roles[role])
			spec.roles[role] = lower_scaling(
				autoscaler_role(given, role), arena);
	return arena_copy(arena, &spec, sizeof(spec));
}
