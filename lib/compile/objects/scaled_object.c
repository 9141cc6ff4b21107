#include "compile/objects/scaled_object.h"

/* Returns the query for the total of a metric over a workload's pods. */
static const char *total_query(enum scaling_metric metric, const char *workload,
			       const struct prometheus_names *names,
			       struct arena *arena)
{
	const char *pods = arena_printf(arena, "{pod=~\"%s-.*\"}", workload);

	switch (metric) {
	case SCALE_ON_QUEUED:
		return arena_printf(arena, "sum(%s%s)", names->queued, pods);
	case SCALE_ON_RUNNING:
		return arena_printf(arena, "sum(%s%s)", names->running, pods);
	case SCALE_ON_KV_USAGE:
		return arena_printf(arena, "sum(avg by (pod) (%s%s))",
				    names->kv_usage, pods);
	case SCALE_ON_RATE:
		return arena_printf(arena, "sum(rate(%s%s[1m]))",
				    names->requests, pods);
	case SCALE_ON_GPU_USAGE:
		return arena_printf(
			arena, "sum(avg by (pod) (DCGM_FI_DEV_GPU_UTIL%s))",
			pods);
	default:
		return arena_printf(arena, "sum(%s%s) + sum(%s%s)",
				    names->running, pods, names->queued, pods);
	}
}

static json_t *trigger(const struct metric_config *config, const char *workload,
		       const struct prometheus_names *names,
		       struct arena *arena)
{
	enum scaling_metric metric =
		(enum scaling_metric)scaling_metric_find(config->metric);
	/* NVIDIA's exporter gives a percentage. */
	double threshold =
		config->target * (metric == SCALE_ON_GPU_USAGE ? 100 : 1);

	return json_pack("{ss s{ss ss ss}}", "type", "prometheus", "metadata",
			 "serverAddress", PROMETHEUS_ADDRESS, "query",
			 total_query(metric, workload, names, arena),
			 "threshold", arena_printf(arena, "%.10g", threshold));
}

static void add_policy(json_t *rules, const char *type, double value,
		       const struct scaling_pace *pace)
{
	if (value != UNSET)
		json_append_under(
			rules, "policies",
			json_pack("{ss sI sI}", "type", type, "value",
				  (json_int_t)llround(value), "periodSeconds",
				  (json_int_t)llround(pace->period_seconds)));
}

static json_t *pace_rules(const struct scaling_pace *pace)
{
	json_t *rules = json_pack("{sI}", "stabilizationWindowSeconds",
				  (json_int_t)llround(pace->window_seconds));

	add_policy(rules, "Pods", (double)pace->pods, pace);
	add_policy(rules, "Percent", pace->percent, pace);
	if (!json_at(rules, "policies"))
		json_put(rules, "selectPolicy", json_string("Disabled"));
	else if (pace->takes_least)
		json_put(rules, "selectPolicy", json_string("Min"));
	return rules;
}

json_t *scaled_object_new(const json_t *workload,
			  struct scaling_config *scaling,
			  const struct prometheus_names *names,
			  struct arena *arena)
{
	const char *name = json_text_at(workload, "metadata.name");
	json_t *spec =
		json_pack("{s{ss ss ss} sI sI}", "scaleTargetRef", "apiVersion",
			  json_text_at(workload, "apiVersion"), "kind",
			  json_text_at(workload, "kind"), "name", name,
			  "minReplicaCount", (json_int_t)scaling->min_replicas,
			  "maxReplicaCount", (json_int_t)scaling->max_replicas);
	const struct metric_config *metric;

	for (size_t i = 0; (metric = scaling_metric_at(scaling, i)); i++)
		json_append_under(spec, "triggers",
				  trigger(metric, name, names, arena));
	if (scaling->behavior)
		json_put_at(
			spec, "advanced.horizontalPodAutoscalerConfig.behavior",
			json_pack("{so so}", "scaleUp",
				  pace_rules(&scaling->behavior->scale_up),
				  "scaleDown",
				  pace_rules(&scaling->behavior->scale_down)));
	return json_pack("{ss ss s{ss} so}", "apiVersion", "keda.sh/v1alpha1",
			 "kind", "ScaledObject", "metadata", "name", name,
			 "spec", spec);
}
