#include "compile/objects/objects.h"

#include <ctype.h>

#include "base/number.h"
#include "base/text.h"
#include "compile/shell/scope.h"

#define RBAC "rbac.authorization.k8s.io"

enum {
	NAME_MAX_LENGTH = 30,
	LABEL_MAX_LENGTH = 63,

	/* For each GPU, the host memory that a server gets beside its tier. */
	SERVER_GIB = 16,

	/* A large model may take an hour to download and load. */
	PROBE_SECONDS = 10,
	STARTUP_PROBES = 360,
};

/* Keeps letters and digits, with one dash for whatever is between them. */
static char *plain_name(const char *text, size_t most, struct arena *arena)
{
	char *name = arena_alloc(arena, most + 1);
	size_t length = 0;

	for (; *text && length < most; text++) {
		if (isalnum((unsigned char)*text))
			name[length++] = *text;
		else if (length && name[length - 1] != '-')
			name[length++] = '-';
	}
	if (length && name[length - 1] == '-')
		name[length - 1] = '\0';
	return name;
}

const char *object_name(const char *model, struct arena *arena)
{
	const char *last = model;

	for (const char *at = model; *at; at++)
		if (*at == '/' && at[1])
			last = at + 1;
	while (*last && !isalpha((unsigned char)*last))
		last++;

	char *name = plain_name(last, NAME_MAX_LENGTH, arena);

	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return *name ? name : "model";
}

static json_t *new_object(const char *version, const char *kind,
			  const char *name)
{
	return json_pack("{ss ss s{ss}}", "apiVersion", version, "kind", kind,
			 "metadata", "name", name);
}

/* Kubernetes reads $$ as $, and so does not take $$(NAME) for a variable. */
static json_t *escaped(struct word word)
{
	struct buffer text = { 0 };

	for (const char *at = word.text; *at; at++) {
		if (*at == '$' && !word.expands)
			buffer_puts(&text, "$");
		buffer_add(&text, at, 1);
	}
	return json_take_text(&text);
}

static json_t *field_variable(const char *name, const char *field)
{
	return json_pack("{ss s{s{ss}}}", "name", name, "valueFrom", "fieldRef",
			 "fieldPath", field);
}

static json_t *secret_variable(const char *name, const char *secret,
			       const char *key)
{
	return json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom",
			 "secretKeyRef", "name", secret, "key", key);
}

static void put_command(json_t *container, const struct pod *pod,
			struct arena *arena)
{
	const struct word *word = pod->words;
	json_t *variables = json_array();

	if (pod->account)
		json_array_append_new(
			variables,
			field_variable("POD_NAMESPACE", "metadata.namespace"));
	if (pod->gpu) {
		json_t *token =
			secret_variable("HF_TOKEN", "hf-token", "token");

		json_put_at(token, "valueFrom.secretKeyRef.optional",
			    json_true());
		json_array_append_new(variables,
				      field_variable("POD_IP", "status.podIP"));
		json_array_append_new(variables, token);
	}
	for (size_t i = 0; i < json_array_size(pod->secrets); i++) {
		const char *name =
			json_string_value(json_array_get(pod->secrets, i));

		json_array_append_new(variables,
				      secret_variable(name, KEYS_SECRET, name));
	}
	for (; word->text[variable_name_length(word->text)] == '='; word++) {
		size_t length = variable_name_length(word->text);
		struct word value = { .text = word->text + length + 1,
				      .expands = word->expands };

		json_array_append_new(
			variables,
			json_pack("{ss so}", "name",
				  text_slice(arena, word->text, length),
				  "value", escaped(value)));
	}
	if (pod->script)
		json_put(
			container, "command",
			json_pack("[ssos]", "sh", "-c",
				  escaped((struct word){ .text = pod->script }),
				  "sh"));
	else
		json_append_under(container, "command", escaped(*word++));
	for (; word->text; word++)
		json_append_under(container, "args", escaped(*word));
	json_put(container, "env", variables);
}

static json_t *probe(const struct pod *pod, struct health_check check)
{
	json_int_t seconds = (json_int_t)ceil(check.interval_seconds);
	json_t *probe = json_pack(
		"{sI si sI}", "periodSeconds", seconds, "timeoutSeconds",
		PROBE_SECONDS, "failureThreshold", (json_int_t)check.failures);

	json_put(probe, "httpGet",
		 json_pack("{ss sI}", "path", "/health", "port",
			   (json_int_t)pod->port));
	return probe;
}

static void mount(json_t *spec, json_t *container, const char *path,
		  json_t *volume)
{
	json_append_under(container, "volumeMounts",
			  json_pack("{sO ss}", "name",
				    json_object_get(volume, "name"),
				    "mountPath", path));
	json_append_under(spec, "volumes", volume);
}

/*
 * Returns the labels of a node that has this GPU, or NULL if none is known. One
 * AMD GPU goes by several product names, so its sizes choose it.
 */
static json_t *node_labels(const struct gpu *gpu, struct arena *arena)
{
	if (gpu->vendor == VENDOR_AMD)
		return json_pack("{ss ss}", "amd.com/gpu.cu-count",
				 arena_printf(arena, "%lld",
					      (long long)gpu->multiprocessors),
				 "amd.com/gpu.vram",
				 arena_printf(arena, "%.0fG",
					      (double)gpu->memory_mib / 1024));
	if (gpu->vendor != VENDOR_NVIDIA || !gpu->device)
		return NULL;
	return json_pack("{ss}", "nvidia.com/gpu.product",
			 plain_name(gpu->device, LABEL_MAX_LENGTH, arena));
}

static void put_gpus(json_t *spec, json_t *container, const struct pod *pod,
		     struct arena *arena)
{
	static const char *const resources[VENDORS] = {
		[VENDOR_NVIDIA] = "nvidia.com/gpu",
		[VENDOR_AMD] = "amd.com/gpu",
		[VENDOR_INTEL] = "gpu.intel.com/xe",
	};
	const char *resource = resources[pod->gpu->vendor];
	json_t *selector = node_labels(pod->gpu, arena);

	json_put(container, "resources",
		 json_pack("{s{sI}}", "limits", resource,
			   (json_int_t)pod->gpus));
	if (pod->cpus)
		json_put_at(container, "resources.limits.cpu",
			    json_integer(pod->cpus));
	if (pod->tier_bytes) {
		long long gib = divide_up(pod->tier_bytes, GIB) +
				SERVER_GIB * pod->gpus;

		json_put_at(container, "resources.requests.memory",
			    json_string(arena_printf(arena, "%lldGi", gib)));
	}
	/* NCCL and the engines' processes need more than the usual 64 MiB. */
	mount(spec, container, "/dev/shm",
	      json_pack("{ss s{ss}}", "name", "shm", "emptyDir", "medium",
			"Memory"));
	json_put(spec, "tolerations",
		 json_pack("[{ss ss ss}]", "key", resource, "operator",
			   "Exists", "effect", "NoSchedule"));
	if (selector)
		json_put(spec, "nodeSelector", selector);
}

static json_t *labels(const struct pod *pod)
{
	return json_pack("{ss}", POD_LABEL, pod->label);
}

static json_t *pod_template(const struct pod *pod, struct arena *arena)
{
	static const struct health_check startup = {
		.interval_seconds = PROBE_SECONDS, .failures = STARTUP_PROBES
	};
	json_t *container =
		json_pack("{ss so}", "name", pod->gpu ? "server" : "router",
			  "image", json_string_nocheck(pod->image));
	/* A Service named vllm would otherwise set VLLM_PORT in every pod. */
	json_t *spec = json_pack("{sb s[o]}", "enableServiceLinks", false,
				 "containers", container);
	json_t *template = json_object();

	put_command(container, pod, arena);
	if (pod->label) {
		json_put_at(template, "metadata.labels", labels(pod));
		json_put(container, "ports",
			 json_pack("[{ss sI}]", "name", "http", "containerPort",
				   (json_int_t)pod->port));
		json_put(container, "startupProbe", probe(pod, startup));
		json_put(container, "readinessProbe",
			 probe(pod, pod->readiness));
	}
	if (pod->bootstrap_port)
		json_put_at(
			template, "metadata.annotations",
			json_pack("{ss}", "sglang.ai/bootstrap-port",
				  word_of_integer(arena, pod->bootstrap_port)
					  .text));
	if (pod->gpu)
		put_gpus(spec, container, pod, arena);
	if (pod->options_map)
		mount(spec, container, OPTIONS_FOLDER,
		      json_pack("{ss s{ss}}", "name", "options", "configMap",
				"name", pod->options_map));
	if (pod->ssh_secret)
		mount(spec, container, "/ssh",
		      json_pack("{ss s{ss}}", "name", "ssh", "secret",
				"secretName", pod->ssh_secret));
	if (pod->grace_seconds != UNSET)
		json_put(spec, "terminationGracePeriodSeconds",
			 json_integer(pod->grace_seconds));
	if (pod->account)
		json_put(spec, "serviceAccountName", json_string(pod->account));
	json_put(template, "spec", spec);
	return template;
}

static json_t *workload(const char *kind, const struct pod *pod,
			int64_t replicas, struct arena *arena)
{
	json_t *object = new_object("apps/v1", kind, pod->label);

	json_put(object, "spec",
		 json_pack("{sI s{so} so}", "replicas", (json_int_t)replicas,
			   "selector", "matchLabels", labels(pod), "template",
			   pod_template(pod, arena)));
	return object;
}

json_t *object_deployment(const struct pod *pod, int64_t replicas,
			  struct arena *arena)
{
	json_t *object = workload("Deployment", pod, replicas, arena);

	/* An update must not wait for spare GPUs. */
	if (pod->gpu)
		json_put_at(object, "spec.strategy.rollingUpdate",
			    json_pack("{si si}", "maxSurge", 0,
				      "maxUnavailable", 1));
	return object;
}

json_t *object_stateful_set(const struct pod *pod, int64_t replicas,
			    struct arena *arena)
{
	json_t *object = workload("StatefulSet", pod, replicas, arena);

	json_put_at(object, "spec.serviceName", json_string(pod->label));
	json_put_at(object, "spec.podManagementPolicy",
		    json_string("Parallel"));
	return object;
}

json_t *object_leader_worker_set(const struct pod *leader,
				 const struct pod *worker, int64_t replicas,
				 int64_t size, struct arena *arena)
{
	json_t *object = new_object("leaderworkerset.x-k8s.io/v1",
				    "LeaderWorkerSet", leader->label);

	json_put(object, "spec",
		 json_pack("{sI s{sI ss so so}}", "replicas",
			   (json_int_t)replicas, "leaderWorkerTemplate", "size",
			   (json_int_t)size, "restartPolicy",
			   "RecreateGroupOnPodRestart", "leaderTemplate",
			   pod_template(leader, arena), "workerTemplate",
			   pod_template(worker, arena)));
	return object;
}

json_t *object_service(const char *name, const struct pod *pod, bool headless)
{
	json_t *object = new_object("v1", "Service", name);

	json_put(object, "spec",
		 json_pack("{so s[{ss sI}]}", "selector", labels(pod), "ports",
			   "name", "http", "port", (json_int_t)pod->port));
	if (headless)
		json_put_at(object, "spec.clusterIP", json_string("None"));
	return object;
}

json_t *object_config_map(const char *name, json_t *files)
{
	json_t *object = new_object("v1", "ConfigMap", name);

	json_put(object, "data", json_incref(files));
	return object;
}

void objects_add_watcher(json_t *objects, const char *name)
{
	json_t *role = new_object(RBAC "/v1", "Role", name);
	json_t *binding = new_object(RBAC "/v1", "RoleBinding", name);

	json_put(role, "rules",
		 json_pack("[{s[s] s[s] s[sss]}]", "apiGroups", "", "resources",
			   "pods", "verbs", "get", "list", "watch"));
	json_put(
		binding, "subjects",
		json_pack("[{ss ss}]", "kind", "ServiceAccount", "name", name));
	json_put(binding, "roleRef",
		 json_pack("{ss ss ss}", "apiGroup", RBAC, "kind", "Role",
			   "name", name));
	json_array_append_new(objects,
			      new_object("v1", "ServiceAccount", name));
	json_array_append_new(objects, role);
	json_array_append_new(objects, binding);
}
