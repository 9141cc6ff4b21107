/* Puts the keys of a deployment's retries, health checks and autoscalers. */
#include "compile/config/warning_note.h"
#include "compile/from_launch/deployment_keys.h"
#include "io/yaml.h"

enum {
	ROUTER_CHECK_SECONDS =
		60 /* the default of SGLang's and vLLM's routers */
};

static void put_retries(struct deployment_reader *deployment)
{
	int64_t retries = UNSET;

	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		retries = knob_take_int(each, KNOB_MIGRATIONS, retries);
		if (knob_given(each, KNOB_ATTEMPTS))
			retries = max64(
				0, knob_take_int(each, KNOB_ATTEMPTS, 0) - 1);
		if (knob_take_switch(each, KNOB_NO_RETRIES, false))
			retries = 0;
	}
	if (retries != UNSET)
		json_put(deployment->keys, "router.retries",
			 json_integer(min64(retries, RETRIES_MAX)));
}

/* A router's own flags go before the readiness probe of a server's pod. */
static void put_health_check(struct deployment_reader *deployment)
{
	struct invocation *router = deployment->router;
	const struct invocation *server = deployment->any_server;
	int64_t seconds = HEALTH_CHECK_SECONDS,
		failures = HEALTH_CHECK_FAILURES;

	if (router && (knob_given(router, KNOB_CHECK_SECONDS) ||
		       knob_given(router, KNOB_CHECK_FAILURES))) {
		seconds = knob_take_int(router, KNOB_CHECK_SECONDS,
					ROUTER_CHECK_SECONDS);
		failures = knob_take_int(router, KNOB_CHECK_FAILURES, failures);
	} else if (server) {
		if (server->pod.probe_seconds > 0)
			seconds = server->pod.probe_seconds;
		if (server->pod.probe_failures > 0)
			failures = server->pod.probe_failures;
	}
	if (seconds != HEALTH_CHECK_SECONDS ||
	    failures != HEALTH_CHECK_FAILURES)
		json_put(deployment->keys, "router.health_check",
			 json_pack("{sI sI}", "interval_seconds",
				   (json_int_t)seconds, "failures",
				   (json_int_t)failures));
}

static int64_t replicas_of(const struct deployment_reader *deployment,
			   enum role_kind kind)
{
	return json_integer_value(json_object_get(
		deployment->keys,
		role_path(kind, "parallelism.replicas", deployment->arena)));
}

/* Returns the keys of the autoscaler whose pods are a role's replicas, or NULL.
 */
static json_t *autoscaler_of(const struct deployment_reader *deployment,
			     enum role_kind kind)
{
	const struct invocation *server = deployment->pools[kind].first;

	if (!server || !server->pod.owner ||
	    replicas_of(deployment, kind) != max64(1, server->copies))
		return NULL;

	json_t *keys =
		json_object_get(deployment->autoscalers, server->pod.owner);

	return json_is_object(keys) ? keys : NULL;
}

/* Each key is put apart, so that the file may add others. */
static void put_scaling(struct deployment_reader *deployment,
			enum role_kind kind)
{
	const char *grace = deployment->pools[kind].first->pod.grace_seconds;
	json_t *keys = json_copy(autoscaler_of(deployment, kind));
	const char *section = "autoscaler";
	const char *key;
	json_t *value;

	if (!keys) {
		json_int_t fixed = replicas_of(deployment, kind);

		keys = json_pack("{sI sI}", "min_replicas", fixed,
				 "max_replicas", fixed);
	} else if (grace) {
		json_put(deployment->keys, "autoscaler.grace_seconds",
			 yaml_plain_scalar(grace));
	}
	if (kind != ROLE_AGGREGATED)
		section = arena_printf(deployment->arena, "autoscaler.%s",
				       role_names[kind]);
	json_object_foreach(keys, key, value)
		json_put(deployment->keys,
			 arena_printf(deployment->arena, "%s.%s", section, key),
			 json_incref(value));
	json_decref(keys);
}

static void put_autoscaler(struct deployment_reader *deployment)
{
	const char *asked =
		json_text_at(deployment->given->root, "autoscaler.policy");
	size_t scaled = 0, read = 0;
	const char *name;
	json_t *keys;

	if (strcmp(asked, autoscaler_policy_names[AUTOSCALER_PLANNER]) == 0)
		return;
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		scaled += autoscaler_of(deployment, kind) != NULL;
	for (enum role_kind kind = 0; scaled && kind < LANGUAGE_ROLES; kind++)
		if (deployment->pools[kind].first)
			put_scaling(deployment, kind);
	json_object_foreach((json_t *)deployment->autoscalers, name, keys)
		read += json_is_object(keys);
	if (scaled < read)
		json_append_printf(
			deployment->notes, WARNING_NOTE
			"an autoscaler is left out, as what it scales is not "
			"all the workers of one role, one to a replica");
}

void deployment_put_upkeep(struct deployment_reader *deployment)
{
	put_retries(deployment);
	put_health_check(deployment);
	put_autoscaler(deployment);
}
