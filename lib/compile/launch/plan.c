#include "compile/launch/plan.h"

#include <string.h>

#include "compile/launch/role.h"
#include "compile/launch/traffic.h"

enum {
	STARTUP_SECONDS = 3600
};

/* The engines want a checkpoint's folder, and would take -x for a flag. */
static const char *served_model(const struct launch_plan *plan)
{
	static const char file[] = "config.json";
	const char *name = plan->set->config->engine.model;
	const char *slash = strrchr(name, '/');
	const char *last = slash ? slash + 1 : name;
	const char *suffix = strrchr(last, '.');
	size_t length = strlen(name);

	if (strcmp(last, file) == 0)
		length = (size_t)(last - name);
	else if (suffix && strcmp(suffix, ".json") == 0)
		json_say(plan->caveats, "engine.model is a file, where the "
					"engine needs a checkpoint");
	return arena_printf(plan->arena, "%s%.*s",
			    *name == '-' || !length ? "./" : "", (int)length,
			    name);
}

/* Sets a knob to the addresses of a role's servers, one on each line. */
static void list_servers(const struct launch_plan *plan, enum role_kind kind,
			 struct invocation *lister, enum knob knob)
{
	bool in_file = lister->program == &trtllm_proxy;
	struct buffer lines = { 0 };

	for (size_t i = 0; i < plan->seating.seats.count; i++) {
		const struct seat *seat = &plan->seating.seats.items[i];

		if (role_of(plan, seat)->kind != kind)
			continue;
		buffer_printf(&lines,
			      in_file ? "$HOST%zu:%lld"
				      : "\"http://$HOST%zu:%lld\"",
			      seat->host, (long long)seat->port);
		if (kind == ROLE_PREFILL && plan->backend == BACKEND_SGLANG)
			buffer_printf(&lines, " %lld",
				      (long long)seat->port + BOOTSTRAP_OFFSET);
		buffer_puts(&lines, "\n");
	}
	if (lines.length)
		knob_set_code(lister, knob,
			      arena_string(plan->arena, buffer_string(&lines)));
	buffer_release(&lines);
}

static void plan_proxy(struct launch_plan *plan, int policy)
{
	struct worker_config *const *workers =
		plan->set->config->engine.workers.roles;
	struct invocation *proxy = &plan->router;

	proxy->program = &trtllm_proxy;
	if (policy >= ROUTER_CACHE_AWARE) {
		policy = ROUTER_KV;
		json_say(plan->caveats,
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
	list_servers(plan, ROLE_PREFILL, proxy, KNOB_PREFILL_URLS);
	list_servers(plan, ROLE_DECODE, proxy, KNOB_DECODE_URLS);
}

static void plan_router(struct launch_plan *plan, int policy, bool split)
{
	struct invocation *router = &plan->router;

	router->program =
		&launch_routers[plan->backend == BACKEND_SGLANG ? BACKEND_SGLANG
								: BACKEND_VLLM];
	if (plan->backend == BACKEND_TRTLLM)
		json_say(plan->caveats,
			 "TensorRT-LLM has no router for aggregated servers, "
			 "so vLLM's stands before them");
	if (policy == ROUTER_KV)
		json_say(plan->caveats, "Dynamo's KV router is not launched, "
					"and cache_aware stands in for it");
	/* At any imbalance, cache_aware then picks the least loaded worker. */
	if (policy == ROUTER_LEAST_LOADED) {
		knob_set(router, KNOB_BALANCE_REQUESTS, 0);
		knob_set(router, KNOB_BALANCE_RATIO, 1);
	}
	knob_set(router, KNOB_ROUTING,
		 policy == ROUTER_ROUND_ROBIN ? policy : ROUTER_CACHE_AWARE);
	knob_set(router, KNOB_DISAGGREGATED, split);
	knob_set_code(router, KNOB_HOST, host_code(plan, 0));
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		list_servers(plan, kind, router, KNOB_WORKERS + kind);
}

/* A lone aggregated worker answers the clients itself. */
static void plan_front(struct launch_plan *plan)
{
	const struct config *config = plan->set->config;
	bool split = config->engine.mode == MODE_DISAGGREGATED;
	int policy = config->router.policy;

	plan->router.arena = plan->arena;
	if (split && plan->backend == BACKEND_TRTLLM)
		plan_proxy(plan, policy);
	else if (split || policy != ROUTER_ROUND_ROBIN ||
		 plan->set->roles->worker->parallelism.replicas > 1)
		plan_router(plan, policy, split);
	else
		plan->seating.seats.items->port = FRONT_PORT;
	knob_set(&plan->router, KNOB_PORT, FRONT_PORT);
	knob_set(&plan->router, KNOB_PATIENCE, STARTUP_SECONDS);
}

static void plan_client(struct launch_plan *plan, const char *model)
{
	struct invocation *client = &plan->client;

	*client = (struct invocation){ &launch_clients[plan->backend],
				       plan->arena };
	knob_set_text(client, KNOB_MODEL, model);
	knob_set_code(client, KNOB_HOST, host_code(plan, 0));
	knob_set(client, KNOB_PORT, FRONT_PORT);
	if (!traffic_to_client(client, plan->set->config, plan->caveats))
		client->program = NULL;
}

static void name_differences(const struct launch_plan *plan)
{
	const struct config *config = plan->set->config;
	const struct transfer_config *transfer = config->engine.kv_transfer;
	bool sglang = plan->backend == BACKEND_SGLANG;
	bool ranked = false;

	for (size_t i = 0; i < plan->set->count; i++)
		ranked = ranked || plan->set->roles[i].layout.ranks > 1;
	if (ranked && (!sglang || config->router.policy != ROUTER_ROUND_ROBIN))
		json_say(plan->caveats, "the engine, not the router, places "
					"requests on a worker's ranks");
	if (transfer && plan->backend != BACKEND_TRTLLM &&
	    (transfer->first_token == FIRST_TOKEN_PREFILL) != sglang)
		json_say(plan->caveats,
			 "this engine's first token comes from %s, unlike "
			 "kv_transfer.first_token",
			 sglang ? "prefill" : "decode");
	if (config->engine.workers.encoder && plan->backend == BACKEND_VLLM)
		json_say(
			plan->caveats,
			"the proxy that sends images to the encoder servers is "
			"not launched, as vLLM has it only among its examples; "
			"all hosts must share the folder 'embeddings'");
	if (config->engine.workers.encoder && plan->backend == BACKEND_TRTLLM)
		json_say(plan->caveats,
			 "the proxy that sends images to the encoder servers "
			 "is not launched, as TensorRT-LLM has none; the "
			 "workers load the vision tower too");
}

bool launch_plan_make(struct launch_plan *plan, struct error *error)
{
	const struct role_set *set = plan->set;
	const char *model = served_model(plan);

	for (size_t i = 0; i < set->count; i++) {
		struct invocation *server = &plan->servers[i];
		enum role_kind kind = set->roles[i].kind;

		if (!role_to_server(server, &set->roles[i], &set->memories[i],
				    plan->caveats, error))
			return false;
		knob_set_text(server, KNOB_MODEL, model);
		if (server->program == &launch_servers[BACKEND_TRTLLM])
			knob_set_code(server, KNOB_FILE,
				      arena_printf(plan->arena,
						   "\"$files/%s.yaml\"",
						   role_names[kind]));
		if (kind == config_front(set->config))
			list_servers(plan, ROLE_ENCODER, server,
				     KNOB_ENCODER_URLS);
	}
	plan_front(plan);
	plan_client(plan, model);
	name_differences(plan);
	return true;
}
