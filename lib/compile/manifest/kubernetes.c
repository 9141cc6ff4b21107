/*
 * This file finds the pods in Kubernetes objects, and how many of each run. Of
 * the pods that make up one server it reads the first, which is the leader.
 */
#include "base/number.h"
#include "compile/config/warning_note.h"
#include "compile/manifest/autoscaler.h"
#include "compile/manifest/pod.h"

static const struct word zero = { .text = "0" };

/* Returns what all the containers of an object start from. */
static struct container replicated(struct node replicas)
{
	return (struct container){
		.scope = replicas.manifest->request->scope,
		.replicas = node_word(replicas),
		.pod.owner = replicas.manifest->object_name,
	};
}

/* Init containers end before the server starts, unless they are sidecars. */
static bool read_pod(struct container each, struct node template, int64_t pods)
{
	static const char *const lists[] = { "initContainers", "containers" };
	struct node pod = node_at(template, "spec");
	struct node labels = node_at(template, "metadata.labels");

	each.role = node_word(node_member(labels, "llm-d.ai/role")).text;
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct node list = node_at(pod, lists[i]);

		for (size_t j = 0; j < node_count(list); j++) {
			struct node entry = node_item(list, j);

			if (i == 0 && !json_at(entry.value, "restartPolicy"))
				continue;
			each.gpus =
				pods * pod_gpus(node_at(entry, "resources"));
			if (!pod_visit(each, entry, pod))
				return false;
		}
	}
	return true;
}

static bool read_deployment(struct node spec)
{
	return read_pod(replicated(node_at(spec, "replicas")),
			node_at(spec, "template"), 1);
}

static bool read_numbered(struct node spec, const char *count_key)
{
	struct container each = replicated(node_at(spec, count_key));

	each.numbered = true;
	scope_set(&each.scope, "HOSTNAME", (struct word){ .text = "pod-0" });
	scope_export(&each.scope, "JOB_COMPLETION_INDEX", zero);
	return read_pod(each, node_at(spec, "template"), 1);
}

static bool read_stateful_set(struct node spec)
{
	return read_numbered(spec, "replicas");
}

static bool read_job(struct node spec)
{
	return read_numbered(spec, "parallelism");
}

/* Returns how many pods make up a group, or 0 if that is not known. */
static int64_t group_size(struct node size)
{
	int64_t pods = size.value ? word_integer(node_word(size), 0) : 1;

	return pods > 0 && pods <= INT16_MAX ? pods : 0;
}

static bool read_leader_worker_set(struct node spec)
{
	struct container each = replicated(node_at(spec, "replicas"));
	struct node group = node_at(spec, "leaderWorkerTemplate");
	struct node leader = node_at(group, "leaderTemplate");
	int64_t pods = group_size(node_at(group, "size"));

	if (!leader.value)
		leader = node_at(group, "workerTemplate");
	if (pods)
		scope_export(&each.scope, "LWS_GROUP_SIZE",
			     word_of_integer(each.scope.arena, pods));
	scope_export(&each.scope, "LWS_WORKER_INDEX", zero);
	return read_pod(each, leader, pods);
}

/* One service of a Dynamo graph. Its operator supplies a missing command. */
static bool read_dynamo_service(struct node service, const char *name,
				struct node graph)
{
	static const struct word shell[] = { { .text = "sh" },
					     { .text = "-c" },
					     { .text = NULL } };
	static const struct word frontend[] = { { .text = "dynamo.frontend" },
						{ .text = NULL } };
	struct container each = replicated(node_at(service, "replicas"));
	struct node pod = node_at(service, "extraPodSpec");
	struct node entry = node_at(pod, "mainContainer");
	int64_t pods = group_size(node_at(service, "multinode.nodeCount"));
	const char *first =
		node_word(node_item(node_at(entry, "args"), 0)).text;

	each.name = name;
	pod_read_variables(&each.scope, node_at(graph, "envs"));
	pod_read_variables(&each.scope, node_at(graph, "env"));
	pod_read_variables(&each.scope, node_at(service, "envs"));
	if (first && strchr(first, ' '))
		each.command = shell;
	else if (word_among("frontend",
			    json_text_at(service.value, "componentType")) ||
		 word_among("frontend", json_text_at(service.value, "type")))
		each.command = frontend;
	if (json_at(service.value, "podTemplate"))
		return read_pod(each, node_at(service, "podTemplate"), pods);
	each.cpus = pod_cpus(node_at(service, "resources"));
	each.gpus = pods * max64(pod_gpus(node_at(service, "resources")),
				 pod_gpus(node_at(entry, "resources")));
	return pod_visit(each, entry, pod);
}

static bool read_dynamo_graph(struct node spec)
{
	struct node services = node_at(spec, "services");
	struct node components = node_at(spec, "components");
	const char *name;
	json_t *unused;

	json_object_foreach(services.value, name, unused)
		if (!read_dynamo_service(node_member(services, name), name,
					 spec))
			return false;
	for (size_t i = 0; i < node_count(components); i++)
		if (!read_dynamo_service(node_item(components, i), NULL, spec))
			return false;
	return true;
}

static bool read_dynamo_component(struct node spec)
{
	return read_dynamo_service(spec, NULL, spec);
}

/* Returns whether a value has a pod's list of containers anywhere in it. */
static bool has_containers(json_t *value)
{
	const char *key;
	json_t *member;

	for (size_t i = 0; i < json_array_size(value); i++)
		if (has_containers(json_array_get(value, i)))
			return true;
	json_object_foreach(value, key, member)
		if ((strcmp(key, "containers") == 0 && json_is_array(member)) ||
		    has_containers(member))
			return true;
	return false;
}

static const struct {
	const char *names;
	bool (*read)(struct node spec);
} kinds[] = {
	{ .names = "Deployment ReplicaSet Rollout DeploymentConfig",
	  .read = read_deployment },
	{ .names = "StatefulSet", .read = read_stateful_set },
	{ .names = "Job", .read = read_job },
	{ .names = "LeaderWorkerSet", .read = read_leader_worker_set },
	{ .names = "DynamoGraphDeployment", .read = read_dynamo_graph },
	{ .names = "DynamoComponentDeployment", .read = read_dynamo_component },
	{ .names = "HorizontalPodAutoscaler", .read = autoscaler_read_hpa },
	{ .names = "ScaledObject", .read = autoscaler_read_keda },
};

bool kubernetes_read(struct node object)
{
	const char *kind = json_text_at(object.value, "kind");
	struct node items = node_at(object, "items");
	struct manifest named = *object.manifest;

	named.object_name = node_word(node_at(object, "metadata.name")).text;
	object.manifest = &named;

	struct node spec = node_at(object, "spec");

	for (size_t i = 0; i < node_count(items); i++)
		if (!kubernetes_read(node_item(items, i)))
			return false;
	if (strcmp(kind, "Pod") == 0)
		return read_pod(replicated(node_at(spec, "replicas")), object,
				1);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (word_among(kind, kinds[i].names))
			return kinds[i].read(spec);
	if (has_containers(spec.value) ||
	    word_among(kind, "InferenceService LLMInferenceService"))
		json_append_printf(
			object.manifest->request->notes,
			WARNING_NOTE
			"%s '%s' is left out, as that kind is not read; give "
			"its pods, as from `kubectl get pods -o yaml`",
			kind, json_text_at(object.value, "metadata.name"));
	return true;
}
