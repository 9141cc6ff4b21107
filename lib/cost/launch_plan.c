#include "cost/launch_plan.h"

#include <string.h>

#include "config/launch_traffic.h"
#include "cost/launch_role.h"

enum {
	STARTUP_SECONDS = 3600
};

/* The engines want a checkpoint's folder, and would take -x for a flag. */
static const char *served_model(const struct script *script)
{
	static const char file[] = "config.json";
	const char *name = script->cast->config->engine.model;
	const char *slash = strrchr(name, '/');
	const char *last = slash ? slash + 1 : name;
	const char *suffix = strrchr(last, '.');
	size_t length = strlen(name);

	if (strcmp(last, file) == 0)
		length = (size_t)(last - name);
	else if (suffix && strcmp(suffix, ".json") == 0)
		json_say(script->caveats, "engine.model is a file, where the "
					  "engine needs a checkpoint");
	return arena_printf(script->arena, "%s%.*s",
			    *name == '-' || !length ? "./" : "", (int)length,
			    name);
}

/* Sets a knob to the addresses of a role's servers, one on each line. */
static void list_servers(const struct script *script, enum role_kind kind,
			 struct invocation *lister, enum knob knob)
{
	bool in_file = lister->program == &trtllm_proxy;
	struct buffer lines = { 0 };

	for (size_t i = 0; i < script->seating.seats.count; i++) {
		const struct seat *seat = &script->seating.seats.items[i];

		if (role_of(script, seat)->kind != kind)
			continue;
		buffer_printf(&lines,
			      in_file ? "$HOST%zu:%lld"
				      : "\"http://$HOST%zu:%lld\"",
			      seat->host, (long long)seat->port);
		if (kind == ROLE_PREFILL && script->backend == BACKEND_SGLANG)
			buffer_printf(&lines, " %lld",
				      (long long)seat->port + BOOTSTRAP_PORT);
		buffer_puts(&lines, "\n");
	}
	if (lines.length)
		knob_set_code(
			lister, knob,
			arena_string(script->arena, buffer_string(&lines)));
	buffer_release(&lines);
}

static void plan_proxy(struct script *script, int policy)
{
	struct worker_config *const *workers =
		script->cast->config->engine.workers.roles;
	struct invocation *proxy = &script->router;

	proxy->program = &trtllm_proxy;
	if (policy >= ROUTER_CACHE_AWARE) {
		policy = ROUTER_KV;
		json_say(script->caveats,
			 "the proxy's kv_cache_aware policy stands in for the "
			 "router that was scored");
	}
	knob_set(proxy, KNOB_ROUTING, policy);
	knob_set(proxy, KNOB_DECODE_ROUTING, policy);
	knob_set_code(proxy, KNOB_FILE, "\"$files/proxy.yaml\"");
	knob_set_code(proxy, KNOB_HOST, "$HOST0");
	knob_set_int(proxy, KNOB_PREFILLS,
		     workers[ROLE_PREFILL]->parallelism.replicas);
	knob_set_int(proxy, KNOB_DECODES,
		     workers[ROLE_DECODE]->parallelism.replicas);
	list_servers(script, ROLE_PREFILL, proxy, KNOB_PREFILL_URLS);
	list_servers(script, ROLE_DECODE, proxy, KNOB_DECODE_URLS);
}

static void plan_router(struct script *script, int policy, bool split)
{
	struct invocation *router = &script->router;

	router->program = &launch_routers[script->backend == BACKEND_SGLANG
						  ? BACKEND_SGLANG
						  : BACKEND_VLLM];
	if (script->backend == BACKEND_TRTLLM)
		json_say(script->caveats,
			 "TensorRT-LLM has no router for aggregated servers, "
			 "so vLLM's stands before them");
	if (policy == ROUTER_KV)
		json_say(script->caveats, "Dynamo's KV router is not launched, "
					  "and cache_aware stands in for it");
	/* At any imbalance, cache_aware then picks the least loaded worker. */
	if (policy == ROUTER_LEAST_LOADED) {
		knob_set(router, KNOB_BALANCE_REQUESTS, 0);
		knob_set(router, KNOB_BALANCE_RATIO, 1);
	}
	knob_set(router, KNOB_ROUTING,
		 policy == ROUTER_ROUND_ROBIN ? policy : ROUTER_CACHE_AWARE);
	knob_set(router, KNOB_DISAGGREGATED, split);
	knob_set_code(router, KNOB_HOST, host_code(script, 0));
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		list_servers(script, kind, router, KNOB_WORKERS + kind);
}

/* A lone aggregated worker answers the clients itself. */
static void plan_front(struct script *script)
{
	const struct config *config = script->cast->config;
	bool split = config->engine.mode == MODE_DISAGGREGATED;
	int policy = config->router.policy;

	script->router.arena = script->arena;
	if (split && script->backend == BACKEND_TRTLLM)
		plan_proxy(script, policy);
	else if (split || policy != ROUTER_ROUND_ROBIN ||
		 script->cast->roles->worker->parallelism.replicas > 1)
		plan_router(script, policy, split);
	else
		script->seating.seats.items->port = FRONT_PORT;
	knob_set(&script->router, KNOB_PORT, FRONT_PORT);
	knob_set(&script->router, KNOB_PATIENCE, STARTUP_SECONDS);
}

static void plan_client(struct script *script, const char *model)
{
	struct invocation *client = &script->client;

	*client = (struct invocation){ &launch_clients[script->backend],
				       script->arena };
	knob_set_text(client, KNOB_MODEL, model);
	knob_set_code(client, KNOB_HOST, host_code(script, 0));
	knob_set(client, KNOB_PORT, FRONT_PORT);
	if (!traffic_to_client(client, script->cast->config, script->caveats))
		client->program = NULL;
}

static void name_differences(const struct script *script)
{
	const struct config *config = script->cast->config;
	const struct transfer_config *transfer = config->engine.kv_transfer;
	bool sglang = script->backend == BACKEND_SGLANG;
	bool ranked = false;

	for (size_t i = 0; i < script->cast->count; i++)
		ranked = ranked || script->cast->roles[i].layout.ranks > 1;
	if (ranked && (!sglang || config->router.policy != ROUTER_ROUND_ROBIN))
		json_say(script->caveats, "the engine, not the router, places "
					  "requests on a worker's ranks");
	if (transfer && script->backend != BACKEND_TRTLLM &&
	    (transfer->first_token == FIRST_TOKEN_PREFILL) != sglang)
		json_say(script->caveats,
			 "this engine's first token comes from %s, unlike "
			 "kv_transfer.first_token",
			 sglang ? "prefill" : "decode");
	if (config->engine.workers.encoder && script->backend == BACKEND_VLLM)
		json_say(
			script->caveats,
			"the proxy that sends images to the encoder servers is "
			"not launched, as vLLM has it only among its examples; "
			"all hosts must share the folder 'embeddings'");
	if (config->engine.workers.encoder && script->backend == BACKEND_TRTLLM)
		json_say(script->caveats,
			 "the proxy that sends images to the encoder servers "
			 "is not launched, as TensorRT-LLM has none; the "
			 "workers load the vision tower too");
}

bool launch_plan(struct script *script, struct error *error)
{
	const struct cast *cast = script->cast;
	const char *model = served_model(script);

	for (size_t i = 0; i < cast->count; i++) {
		struct invocation *server = &script->servers[i];
		enum role_kind kind = cast->roles[i].kind;

		if (!role_to_server(server, &cast->roles[i], &cast->memories[i],
				    script->caveats, error))
			return false;
		knob_set_text(server, KNOB_MODEL, model);
		if (server->program == &launch_servers[BACKEND_TRTLLM])
			knob_set_code(server, KNOB_FILE,
				      arena_printf(script->arena,
						   "\"$files/%s.yaml\"",
						   role_names[kind]));
		if (kind == config_front(cast->config))
			list_servers(script, ROLE_ENCODER, server,
				     KNOB_ENCODER_URLS);
	}
	plan_front(script);
	plan_client(script, model);
	name_differences(script);
	return true;
}
