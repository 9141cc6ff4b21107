#include "compile/manifest/pod.h"

#include "base/number.h"
#include "base/text.h"
#include "compile/config/warning_note.h"

/* Replaces each $(NAME) that the scope knows, and each $$ by a $. */
static struct word substitute(struct word word, const struct scope *scope)
{
	struct buffer text = { 0 };

	for (const char *at = word.text; *at && scope_spend(scope, 1);) {
		if (!starts_with(at, "$(")) {
			buffer_add(&text, at, 1);
			at += starts_with(at, "$$") ? 2 : 1;
			continue;
		}

		size_t length = strcspn(at, ")");
		struct word value = scope_value(
			scope, text_slice(scope->arena, at + 2, length - 2));

		length += at[length] == ')';
		if (!value.text || value.expands) {
			word.expands = true;
			buffer_add(&text, at, length);
		} else if (scope_spend(scope, 4 * strlen(value.text))) {
			buffer_puts(&text, value.text);
		}
		at += length;
	}
	word.text = arena_string(scope->arena, buffer_string(&text));
	buffer_release(&text);
	return word;
}

/* Returns the data of the ConfigMap that a reference names, or NULL. */
static json_t *config_map(struct node reference)
{
	if (!reference.value)
		return NULL;
	return json_object_get(reference.manifest->config_maps,
			       json_text_at(reference.value, "name"));
}

/* The text is NULL if only the cluster knows the value. */
static struct word referenced_value(struct node source,
				    const struct scope *scope)
{
	struct node reference = node_at(source, "configMapKeyRef");
	const char *field = json_text_at(source.value, "fieldRef.fieldPath");
	const char *text = json_string_value(json_object_get(
		config_map(reference), json_text_at(reference.value, "key")));

	if (text)
		return (struct word){ .text = arena_string(scope->arena,
							   text) };
	/*
	 * A label such as apps.kubernetes.io/pod-index; the first pod is read.
	 */
	if (ends_with(field, "-index']") && !strstr(field, "group"))
		return (struct word){ .text = "0" };
	if (ends_with(field, "leaderworkerset.sigs.k8s.io/size']"))
		return scope_value(scope, "LWS_GROUP_SIZE");
	if (strcmp(field, "metadata.name") == 0)
		return scope_value(scope, "HOSTNAME");
	return (struct word){ .text = NULL };
}

void pod_read_variables(struct scope *scope, struct node list)
{
	for (size_t i = 0; i < node_count(list); i++) {
		struct node entry = node_item(list, i);
		struct node source = node_at(entry, "valueFrom");
		const char *name = node_word(node_at(entry, "name")).text;
		struct word value = node_word(node_at(entry, "value"));

		if (!name)
			continue;
		if (source.value)
			value = referenced_value(source, scope);
		else if (value.text)
			value = substitute(value, scope);
		else
			value.text = "";
		if (!value.text)
			value = scope_unknown(scope, name);
		value.line = node_line(entry);
		scope_export(scope, name, value);
	}
}

static void read_variable_sources(struct scope *scope, struct node list)
{
	for (size_t i = 0; i < node_count(list); i++) {
		struct node entry = node_item(list, i);
		struct node reference = node_at(entry, "configMapRef");
		json_t *data = config_map(reference);
		const char *key;
		json_t *value;

		if (!data)
			scope_add_unseen(scope);
		if (reference.value && !data)
			json_append_printf(
				list.manifest->request->notes,
				WARNING_NOTE
				"the variables of ConfigMap '%s' are left out, "
				"as the manifest does not hold it",
				json_text_at(reference.value, "name"));
		json_object_foreach(data, key, value)
			if (json_is_string(value) &&
			    scope_spend(scope, json_string_length(value)))
				scope_export_assignment(
					scope,
					(struct word){
						.text = arena_printf(
							scope->arena, "%s%s=%s",
							json_text_at(
								entry.value,
								"prefix"),
							key,
							json_string_value(
								value)),
						.line = node_line(entry),
					});
	}
}

/* Adds the file with this name in a volume, if the mount shows it. */
static void mount_file(json_t *files, struct node mount, const char *name,
		       json_t *text)
{
	const char *path = json_text_at(mount.value, "mountPath");
	const char *only = json_text_at(mount.value, "subPath");

	if (!json_is_string(text) || (*only && strcmp(only, name) != 0) ||
	    !scope_spend(&mount.manifest->request->scope,
			 128 + strlen(path) + strlen(name)))
		return;
	if (!*only)
		path = arena_printf(mount.manifest->arena, "%s%s%s", path,
				    ends_with(path, "/") ? "" : "/", name);
	json_put(files, path, json_incref(text));
}

static void mount_config_map(json_t *files, struct node mount,
			     struct node source)
{
	json_t *data = config_map(source);
	const json_t *items = json_at(source.value, "items");
	const char *key;
	json_t *text;

	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);

		mount_file(files, mount, json_text_at(item, "path"),
			   json_object_get(data, json_text_at(item, "key")));
	}
	if (!items)
		json_object_foreach(data, key, text)
			mount_file(files, mount, key, text);
}

/* Returns a new JSON object with the place of each volume, by its name. */
static json_t *index_volumes(struct node volumes)
{
	const struct scope *scope = &volumes.manifest->request->scope;
	json_t *places = json_object();

	for (size_t i = 0; i < node_count(volumes) && scope_spend(scope, 256);
	     i++)
		json_put(places,
			 json_text_at(json_array_get(volumes.value, i), "name"),
			 json_integer((json_int_t)i));
	return places;
}

static json_t *mounted_files(struct node mounts, struct node volumes)
{
	json_t *files = json_object();

	if (!node_count(mounts))
		return files;

	json_t *places = index_volumes(volumes);

	for (size_t i = 0; i < node_count(mounts); i++) {
		struct node mount = node_item(mounts, i);
		const json_t *place = json_object_get(
			places, json_text_at(mount.value, "name"));
		struct node volume =
			node_item(volumes, (size_t)json_integer_value(place));

		if (place)
			mount_config_map(files, mount,
					 node_at(volume, "configMap"));
	}
	json_decref(places);
	return files;
}

/* Leaves *words alone if the list is absent or empty. */
static bool read_words(const struct word **words, struct node list,
		       const struct scope *scope)
{
	struct words all = { 0 };

	if (list.value && !json_is_array(list.value))
		return node_refuse(list, "a command and its args must be lists",
				   "start each item with '- '");
	for (size_t i = 0; i < node_count(list); i++) {
		struct word word = node_word(node_item(list, i));

		if (!word.text) {
			free(all.items);
			return node_refuse(node_item(list, i),
					   "an argument must be text",
					   "put it in single quotes");
		}
		word = substitute(word, scope);
		VECTOR_PUSH(all, word);
	}
	if (all.count)
		*words = words_finish(&all, scope->arena);
	return true;
}

int64_t pod_gpus(struct node resources)
{
	static const char *const sections[] = { "limits", "requests" };
	static const char *const names[] = { "nvidia.com/gpu", "amd.com/gpu",
					     "gpu.intel.com/xe", "gpu" };

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		for (size_t j = 0; j < COUNT_OF(names); j++) {
			struct word count = node_word(node_member(
				node_member(resources, sections[i]), names[j]));
			int64_t gpus = word_integer(count, 0);

			if (gpus > 0 && gpus <= INT32_MAX)
				return gpus;
		}
	}
	return 0;
}

double pod_cpus(struct node resources)
{
	return container_cpus(node_word(node_at(resources, "limits.cpu")));
}

/* The labels by which NVIDIA's operator, GKE and EKS name a node's GPU. */
static const char *const gpu_labels[] = {
	"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
	"karpenter.k8s.aws/instance-gpu-name"
};

/* Returns the one value that a pod requires of a label of its node, or NULL. */
static const char *required_label(struct node pod, const char *label)
{
	struct node selected = node_member(node_at(pod, "nodeSelector"), label);
	struct node terms = node_at(pod, "affinity.nodeAffinity."
					 "requiredDuringSchedulingIgnoredDuring"
					 "Execution.nodeSelectorTerms");

	if (selected.value || node_count(terms) != 1)
		return node_word(selected).text;

	struct node rules = node_at(node_item(terms, 0), "matchExpressions");

	for (size_t i = 0; i < node_count(rules); i++) {
		const json_t *rule = json_array_get(rules.value, i);

		if (strcmp(json_text_at(rule, "key"), label) == 0 &&
		    strcmp(json_text_at(rule, "operator"), "In") == 0 &&
		    json_array_size(json_at(rule, "values")) == 1)
			return node_word(node_item(node_at(node_item(rules, i),
							   "values"),
						   0))
				.text;
	}
	return NULL;
}

/* Returns a label's value, or aisim's name for one of GKE's that says less. */
static const char *gpu_name(const char *value)
{
	static const struct {
		const char *values, *name;
	} gke[] = {
		{ .values = "nvidia-a100-80gb", .name = "a100_sxm" },
		{ .values = "nvidia-h100-80gb nvidia-h100-mega-80gb",
		  .name = "h100_sxm" },
		{ .values = "nvidia-h200-141gb", .name = "h200_sxm" },
	};

	for (size_t i = 0; value && i < COUNT_OF(gke); i++)
		if (word_among(value, gke[i].values))
			return gke[i].name;
	return value;
}

static void read_facts(struct pod_facts *facts, struct node entry,
		       struct node pod)
{
	struct node probe = node_at(entry, "readinessProbe");

	for (size_t i = 0; !facts->gpu && i < COUNT_OF(gpu_labels); i++)
		facts->gpu = gpu_name(required_label(pod, gpu_labels[i]));
	facts->probe_seconds =
		word_integer(node_word(node_at(probe, "periodSeconds")), 0);
	facts->probe_failures =
		word_integer(node_word(node_at(probe, "failureThreshold")), 0);
	facts->grace_seconds =
		node_word(node_at(pod, "terminationGracePeriodSeconds")).text;
}

bool pod_visit(struct container container, struct node entry, struct node pod)
{
	const struct manifest_request *request = entry.manifest->request;

	container.line = node_line(entry);
	container.image = node_word(node_at(entry, "image")).text;
	if (container.cpus == 0)
		container.cpus = pod_cpus(node_at(entry, "resources"));
	if (!container.name)
		container.name = node_word(node_at(entry, "name")).text;
	read_facts(&container.pod, entry, pod);
	read_variable_sources(&container.scope, node_at(entry, "envFrom"));
	pod_read_variables(&container.scope, node_at(entry, "env"));
	if (!read_words(&container.command, node_at(entry, "command"),
			&container.scope) ||
	    !read_words(&container.arguments, node_at(entry, "args"),
			&container.scope))
		return false;

	json_t *files = mounted_files(node_at(entry, "volumeMounts"),
				      node_at(pod, "volumes"));

	container.files = files;

	bool ok = scope_check_work(&container.scope, request->error) &&
		  request->visit(&container, request->state);

	json_decref(files);
	return ok;
}
