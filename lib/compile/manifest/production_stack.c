/*
 * This file reads the Helm values of vLLM's production stack into the commands
 * that its chart would render.
 */
#include "base/number.h"
#include "compile/config/warning_note.h"
#include "compile/manifest/autoscaler.h"
#include "compile/manifest/pod.h"

/* The keys of a model that become a flag with their value. */
static const struct {
	const char *key, *flag;
} valued_keys[] = {
	{ .key = "vllmConfig.maxModelLen", .flag = "--max-model-len" },
	{ .key = "vllmConfig.dtype", .flag = "--dtype" },
	{ .key = "vllmConfig.tensorParallelSize",
	  .flag = "--tensor-parallel-size" },
	{ .key = "vllmConfig.pipelineParallelSize",
	  .flag = "--pipeline-parallel-size" },
	{ .key = "vllmConfig.maxNumSeqs", .flag = "--max-num-seqs" },
	{ .key = "vllmConfig.gpuMemoryUtilization",
	  .flag = "--gpu-memory-utilization" },
	{ .key = "vllmConfig.maxLoras", .flag = "--max-loras" },
	{ .key = "toolCallParser", .flag = "--tool-call-parser" },
};

static void add(struct words *words, const char *text, struct node from)
{
	struct word word = { .text = text, .line = node_line(from) };

	if (text)
		VECTOR_PUSH(*words, word);
}

static void add_switches(struct words *words, struct node model)
{
	struct node config = node_at(model, "vllmConfig");

	if (node_is_true(model, "enableLoRA"))
		add(words, "--enable-lora", model);
	if (node_is_true(model, "enableTool"))
		add(words, "--enable-auto-tool-choice", model);
	if (node_is_true(config, "enableChunkedPrefill"))
		add(words, "--enable-chunked-prefill", config);
	else if (json_at(config.value, "enableChunkedPrefill"))
		add(words, "--no-enable-chunked-prefill", config);
	/* Unlike vLLM, the chart turns the cache off unless it is asked for. */
	if (json_object_size(config.value) &&
	    !node_is_true(config, "enablePrefixCaching"))
		add(words, "--no-enable-prefix-caching", config);
}

static void add_cache_server(struct words *words, struct node cache)
{
	const char *role = json_text_at(cache.value, "kvRole");

	if (!node_is_true(cache, "enabled"))
		return;
	if (!node_is_true(cache, "enablePD")) {
		json_append_printf(cache.manifest->request->notes, WARNING_NOTE
				   "lmcacheConfig is left out, as memory "
				   "outside the GPU is not modelled");
		return;
	}
	add(words, "--kv-transfer-config.kv_connector=LMCacheConnectorV1",
	    cache);
	add(words, "--kv-transfer-config.kv_role", cache);
	add(words, arena_string(cache.manifest->arena, role), cache);
}

/* The chart mounts a template's file, whose text the values may hold. */
static void add_template(struct words *words, struct node model)
{
	struct node file = node_at(model, "chatTemplate");
	const char *name = node_word(file).text;
	const char *text =
		node_word(node_at(model, "chatTemplateConfigMap")).text;

	if (!name || !*name)
		return;
	if (!text)
		text = arena_printf(model.manifest->arena, "/templates/%s",
				    name);
	add(words,
	    arena_printf(model.manifest->arena, "--chat-template=%s", text),
	    file);
}

static const struct word *server_command(struct node model)
{
	struct node extra = node_at(model, "vllmConfig.extraArgs");
	struct node name = node_at(model, "modelURL");
	struct words words = { 0 };

	add(&words, "vllm", name);
	add(&words, "serve", name);
	add(&words, node_word(name).text, name);
	add_switches(&words, model);
	for (size_t i = 0; i < COUNT_OF(valued_keys); i++) {
		struct node value = node_at(model, valued_keys[i].key);

		if (value.value)
			add(&words, valued_keys[i].flag, value);
		add(&words, node_word(value).text, value);
	}
	for (size_t i = 0; i < node_count(extra); i++)
		add(&words, node_word(node_item(extra, i)).text,
		    node_item(extra, i));
	add_template(&words, model);
	add_cache_server(&words, node_at(model, "lmcacheConfig"));
	return words_finish(&words, model.manifest->arena);
}

static bool read_model(struct node model, bool has_key)
{
	const struct manifest_request *request = model.manifest->request;
	struct container container = {
		.name = json_text_at(model.value, "name"),
		.line = node_line(model),
		.image = arena_printf(model.manifest->arena, "%s:%s",
				      json_text_at(model.value, "repository"),
				      json_text_at(model.value, "tag")),
		.command = server_command(model),
		.scope = request->scope,
		.replicas = node_word(node_at(model, "replicaCount")),
		.gpus = word_integer(node_word(node_at(model, "requestGPU")),
				     0),
		.cpus = container_cpus(node_word(node_at(model, "limitCPU"))),
	};

	/* With Ray, the replicas are worker nodes that join one server. */
	if (json_at(model.value, "raySpec")) {
		container.replicas.text = NULL;
		container.gpus = 0;
	}
	container.pod.owner =
		arena_string(model.manifest->arena, container.name);
	if (node_is_true(model, "keda.enabled") &&
	    !json_at(model.value, "raySpec"))
		autoscaler_read_stack(node_at(model, "keda"), container.name);
	if (has_key)
		scope_export(&container.scope, "VLLM_API_KEY",
			     scope_unknown(&container.scope, "VLLM_API_KEY"));
	if (json_at(model.value, "envFromSecret"))
		scope_add_unseen(&container.scope);
	pod_read_variables(&container.scope, node_at(model, "env"));
	return request->visit(&container, request->state);
}

/* The stack has a router of its own, for which vllm-router stands in. */
static bool read_router(struct node router, bool splits)
{
	const struct manifest_request *request = router.manifest->request;
	const char *logic = json_text_at(router.value, "routingLogic");
	bool by_cache = word_among(logic, "prefixaware kvaware session");
	struct words words = { 0 };

	if (by_cache)
		json_append_printf(
			request->notes,
			WARNING_NOTE
			"the router's '%s' logic is taken as cache_aware",
			logic);
	add(&words, "vllm-router", router);
	add(&words, by_cache ? "--policy=cache_aware" : "--policy=round_robin",
	    router);
	if (splits)
		add(&words, "--vllm-pd-disaggregation", router);

	struct container container = {
		.line = node_line(router),
		.command = words_finish(&words, router.manifest->arena),
		.scope = request->scope,
	};

	return request->visit(&container, request->state);
}

bool production_stack_read(struct node values)
{
	struct node models = node_at(values, "servingEngineSpec.modelSpec");
	struct node router = node_at(values, "routerSpec");
	const json_t *key =
		json_at(values.value, "servingEngineSpec.vllmApiKey");
	bool has_key = json_string_length(key) || json_object_size(key);
	bool splits = false;

	if (!node_count(models))
		return node_refuse(node_at(values, "servingEngineSpec"),
				   "servingEngineSpec.modelSpec lists no model",
				   "give the values file that names the model");
	for (size_t i = 0; i < node_count(models); i++) {
		struct node model = node_item(models, i);

		if (json_at(model.value, "enabled") &&
		    !node_is_true(model, "enabled"))
			continue;
		splits =
			splits || node_is_true(model, "lmcacheConfig.enablePD");
		if (!read_model(model, has_key))
			return false;
	}
	if (json_at(router.value, "enableRouter") &&
	    !node_is_true(router, "enableRouter"))
		return true;
	return read_router(router, splits);
}
