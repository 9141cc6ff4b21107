#include "compile/manifest/autoscaler.h"

#include "base/text.h"
#include "compile/config/upkeep_config.h"
#include "compile/config/warning_note.h"
#include "io/yaml.h"

#define NAME_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:"

enum {
	STACK_QUEUE = 5 /* the threshold in the production stack's chart */
};

static void warn(struct node at, const char *text)
{
	json_append_printf(at.manifest->request->notes, WARNING_NOTE "%s",
			   text);
}

/* A value that is no number is put too, for the configuration to refuse. */
static void put_number(json_t *keys, const char *key, struct node number)
{
	if (json_is_string(number.value))
		json_put(keys, key,
			 yaml_plain_scalar(json_string_value(number.value)));
}

/* Returns the metric that a name in a query stands for, or UNSET. */
static int series_metric(const char *name)
{
	return strpbrk(name, "_:") ? scaling_metric_find(name) : UNSET;
}

/* Returns a query without its selectors, its ranges and a factor of 100. */
static const char *query_outline(const char *query, struct arena *arena)
{
	char *outline = arena_string(arena, query);
	char *to = outline;

	while (*query) {
		const char *operand = query + 1 + strspn(query + 1, " ");

		if (*query == '{' || *query == '[')
			query += strcspn(query, *query == '{' ? "}" : "]");
		else if (*query == '*' && starts_with(operand, "100"))
			query = operand + strlen("100");
		else
			*to++ = *query++;
	}
	*to = '\0';
	return outline;
}

/*
 * Returns the enum scaling_metric that a Prometheus query measures, or UNSET.
 * It follows one metric, or the sum of the queued and the running requests.
 */
static int query_metric(const char *outline, struct arena *arena)
{
	int found = UNSET;

	if (strpbrk(outline, "*/-<>"))
		return UNSET;
	for (const char *at = outline; *at;) {
		size_t length = strspn(at, NAME_CHARACTERS);
		int metric =
			length ? series_metric(text_slice(arena, at, length))
			       : UNSET;

		at += length ? length : 1;
		if (metric == UNSET || metric == found)
			continue;
		if (found == UNSET)
			found = metric;
		else if (found <= SCALE_ON_RUNNING &&
			 metric <= SCALE_ON_RUNNING && strchr(outline, '+'))
			found = SCALE_ON_CONCURRENT;
		else
			return UNSET;
	}
	if ((found == SCALE_ON_RATE) != (strstr(outline, "rate(") != NULL))
		return UNSET;
	return found;
}

/* Adds a metric to the keys, unless it is UNSET or its target is no number. */
static void add_metric(json_t *keys, int metric, double target, struct node at)
{
	if (metric == UNSET || !(target > 0)) {
		warn(at,
		     "a metric of the autoscaler is left out, as only "
		     "requests, their rate, KV use and GPU use are modelled");
		return;
	}

	json_t *pair =
		json_pack("{ss sf}", "metric", scaling_metric_names[metric],
			  "target", target);

	if (json_at(keys, "metric"))
		json_append_under(keys, "other_metrics", pair);
	else
		json_object_update_new(keys, pair);
}

/* Returns the number in a quantity such as "5" or "800m", or 0. */
static double quantity(struct node node)
{
	return number_shortened(container_cpus(node_word(node)), 12);
}

static void warn_of_mean(struct node at)
{
	warn(at, "the autoscaler's target is taken as the mean of a worker, "
		 "though its metric is no total that is divided among them");
}

static void read_hpa_metric(json_t *keys, struct node entry)
{
	struct node source = node_at(entry, "pods");

	if (!source.value)
		source = node_at(entry, "external");
	if (!source.value)
		source = node_at(entry, "object");

	struct node target = node_at(source, "target.averageValue");
	int metric =
		scaling_metric_find(json_text_at(source.value, "metric.name"));

	if (!target.value && metric != UNSET) {
		target = node_at(source, "target.value");
		warn_of_mean(entry);
	}
	add_metric(keys, metric, quantity(target), entry);
}

static void read_trigger(json_t *keys, struct node trigger)
{
	struct arena *arena = trigger.manifest->arena;
	const char *outline = query_outline(
		json_text_at(trigger.value, "metadata.query"), arena);
	int metric = query_metric(outline, arena);
	bool divides =
		strcmp(json_text_at(trigger.value, "metricType"), "Value") != 0;
	bool is_mean =
		starts_with(outline, "avg") || starts_with(outline, "max");

	if (metric != UNSET && divides == is_mean)
		warn_of_mean(trigger);
	add_metric(keys, metric,
		   quantity(node_at(trigger, "metadata.threshold")), trigger);
}

/* Returns the new keys of one direction of an HPA's behavior. */
static json_t *read_pace(struct node rules)
{
	const char *choice = json_text_at(rules.value, "selectPolicy");
	struct node policies = node_at(rules, "policies");
	bool disabled = strcmp(choice, "Disabled") == 0;
	json_t *pace = json_object();

	put_number(pace, "window_seconds",
		   node_at(rules, "stabilizationWindowSeconds"));
	if (disabled || node_count(policies))
		json_object_update_new(pace,
				       json_pack("{ss ss}", "pods", "none",
						 "percent", "none"));
	if (strcmp(choice, "Min") == 0)
		json_put(pace, "takes_least", json_true());
	for (size_t i = 0; !disabled && i < node_count(policies); i++) {
		struct node policy = node_item(policies, i);
		struct node period = node_at(policy, "periodSeconds");
		bool counts_pods =
			strcmp(json_text_at(policy.value, "type"), "Pods") == 0;
		double before = json_number_at(pace, "period_seconds");

		put_number(pace, counts_pods ? "pods" : "percent",
			   node_at(policy, "value"));
		if (i && quantity(period) != before)
			warn(policy,
			     "the autoscaler's policies differ in "
			     "periodSeconds, and the longest is taken for all");
		if (!i || quantity(period) > before)
			put_number(pace, "period_seconds", period);
	}
	return pace;
}

/* Completes the keys, which it takes over, and files them under a name. */
static void finish(json_t *keys, const char *name, struct node least,
		   struct node most, struct node behavior)
{
	if (!json_at(keys, "metric")) {
		warn(least, "the autoscaler is left out, so the replicas stay "
			    "as written");
		json_decref(keys);
		json_put(least.manifest->request->autoscalers, name,
			 json_null());
		return;
	}
	if (word_integer(node_word(least), 1) == 0)
		warn(least,
		     "scaling to 0 replicas is not modelled, so 1 stays");
	else
		put_number(keys, "min_replicas", least);
	put_number(keys, "max_replicas", most);
	if (behavior.value)
		json_put(keys, "behavior",
			 json_pack("{so so}", "scale_up",
				   read_pace(node_at(behavior, "scaleUp")),
				   "scale_down",
				   read_pace(node_at(behavior, "scaleDown"))));
	json_put(least.manifest->request->autoscalers, name, keys);
}

bool autoscaler_read_hpa(struct node spec)
{
	struct node metrics = node_at(spec, "metrics");
	json_t *keys = json_object();

	for (size_t i = 0; i < node_count(metrics); i++)
		read_hpa_metric(keys, node_item(metrics, i));
	finish(keys, json_text_at(spec.value, "scaleTargetRef.name"),
	       node_at(spec, "minReplicas"), node_at(spec, "maxReplicas"),
	       node_at(spec, "behavior"));
	return true;
}

/* Adds KEDA's settings to the keys, and finishes them. */
static void read_scaled_object(json_t *keys, struct node spec, const char *name)
{
	struct node triggers = node_at(spec, "triggers");

	if (json_at(spec.value, "advanced.scalingModifiers"))
		warn(spec, "the autoscaler's scalingModifiers are left out");
	for (size_t i = 0; i < node_count(triggers); i++)
		read_trigger(keys, node_item(triggers, i));
	finish(keys, name, node_at(spec, "minReplicaCount"),
	       node_at(spec, "maxReplicaCount"),
	       node_at(spec,
		       "advanced.horizontalPodAutoscalerConfig.behavior"));
}

bool autoscaler_read_keda(struct node spec)
{
	read_scaled_object(json_object(), spec,
			   json_text_at(spec.value, "scaleTargetRef.name"));
	return true;
}

void autoscaler_read_stack(struct node keda, const char *model)
{
	json_t *keys = json_object();

	if (!json_at(keda.value, "triggers"))
		add_metric(keys, SCALE_ON_QUEUED, STACK_QUEUE, keda);
	read_scaled_object(keys, keda, model);
}
