#include "compile/launch/plan.h"

#include <string.h>

#include "base/text.h"
#include "compile/launch/api_write.h"
#include "compile/launch/launcher.h"
#include "compile/role/lower_host.h"

enum {
	GPUS_MAX = 16384,
	FRONT_PORT = 8000, /* on host 0, where the clients connect */

	/*
	 * A replica's port follows from its first GPU. With this stride, the
	 * ports 233 to 239 above it, which SGLang takes, clash with no other.
	 */
	PORT_STRIDE = 20,

	/*
	 * The hosts of a wide replica meet this far above its port. SGLang
	 * takes several ports from there on.
	 */
	LEADER_OFFSET = 2,

	STARTUP_SECONDS = 3600, /* for which a router awaits its servers */
};

static bool has_room(const struct plan_host *host, const struct gpu *gpu,
		     int64_t gpus)
{
	return strcmp(host->gpu->name, gpu->name) == 0 &&
	       host->used_gpus + gpus <= gpu->gpus_per_node;
}

/* Gives each replica of a role its hosts, GPUs and port. */
static void place_replicas(struct plan *plan, size_t index)
{
	const struct role *role = &plan->set->roles[index];
	const struct gpu *gpu = &role->gpu;
	int64_t gpus = role_gpus(role);
	int64_t hosts = divide_up(gpus, gpu->gpus_per_node);
	size_t first = 0;

	while (gpus % hosts)
		hosts++;
	for (int64_t i = 0; i < role->worker->parallelism.replicas; i++) {
		if (plan->target == PLAN_IN_PODS)
			first = plan->hosts.count;
		while (first < plan->hosts.count &&
		       !has_room(&plan->hosts.items[first], gpu, gpus))
			first++;

		size_t end = first + (size_t)hosts;

		while (plan->hosts.count < end)
			VECTOR_PUSH(plan->hosts,
				    (struct plan_host){ .gpu = gpu });

		int64_t first_gpu = plan->hosts.items[first].used_gpus;
		struct plan_replica replica = {
			.role = index,
			.first_host = first,
			.hosts = (size_t)hosts,
			.first_gpu = first_gpu,
			.gpus = gpus / hosts,
			.port = FRONT_PORT + PORT_STRIDE * (1 + first_gpu),
		};

		if (plan->target == PLAN_IN_PODS)
			replica.port = FRONT_PORT;
		for (size_t host = first; host < end; host++)
			plan->hosts.items[host].used_gpus +=
				hosts > 1 ? gpu->gpus_per_node : gpus;
		VECTOR_PUSH(plan->replicas, replica);
	}
}

const char *plan_host_address(const struct plan *plan, size_t host)
{
	return arena_printf(plan->arena, "\"$HOST%zu\"", host);
}

const char *plan_url(const struct plan *plan,
		     const struct plan_replica *replica)
{
	return arena_printf(plan->arena, "\"http://$HOST%zu:%lld\"",
			    replica->first_host, (long long)replica->port);
}

void plan_list_replicas(const struct plan *plan, enum role_kind kind,
			plan_address_fn *address, struct invocation *lister,
			enum knob knob)
{
	struct buffer lines = { 0 };

	for (size_t i = 0; i < plan->replicas.count; i++) {
		const struct plan_replica *replica = &plan->replicas.items[i];

		if (plan_role(plan, replica)->kind == kind)
			buffer_printf(&lines, "%s\n", address(plan, replica));
	}
	if (lines.length)
		knob_set_code(lister, knob,
			      arena_string(plan->arena, buffer_string(&lines)));
	buffer_release(&lines);
}

void plan_router(struct plan *plan, const struct program *program,
		 plan_address_fn *address)
{
	const struct config *config = plan->set->config;
	struct invocation *router = &plan->router;
	int policy = config->router.policy;

	router->program = program;
	if (policy == ROUTER_KV)
		json_append_printf(plan->caveats,
				   "Dynamo's KV router is not launched, "
				   "and cache_aware stands in for it");
	/* At any imbalance, cache_aware then picks the least loaded worker. */
	if (policy == ROUTER_LEAST_LOADED) {
		knob_set(router, KNOB_BALANCE_REQUESTS, 0);
		knob_set(router, KNOB_BALANCE_RATIO, 1);
	}
	knob_set(router, KNOB_ROUTING,
		 policy == ROUTER_ROUND_ROBIN ? policy : ROUTER_CACHE_AWARE);
	knob_set(router, KNOB_DISAGGREGATED,
		 config->engine.mode == MODE_DISAGGREGATED);
	knob_set_code(router, KNOB_HOST, plan_host_address(plan, 0));
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		plan_list_replicas(plan, kind, address, router,
				   KNOB_AGGREGATED_SERVERS + kind);
}

/* Tells the router what to do about a lost worker, if the YAML says. */
static void plan_recovery(struct plan *plan)
{
	const struct router_spec *spec = &plan->set->config->router;
	struct invocation *router = &plan->router;

	if (spec->retries != UNSET)
		knob_set_int(router, KNOB_ATTEMPTS, spec->retries + 1);
	if (spec->health_check) {
		knob_set(router, KNOB_CHECK_SECONDS,
			 ceil(spec->health_check->interval_seconds));
		knob_set_int(router, KNOB_CHECK_FAILURES,
			     spec->health_check->failures);
	}
	if ((spec->retries > 0 || spec->health_check) &&
	    !knob_has_flag(router, KNOB_ATTEMPTS))
		json_append_printf(plan->caveats,
				   "this router has no flags for "
				   "router.retries or router.health_check");
	else if (spec->retries > 0)
		json_append_printf(
			plan->caveats,
			"this router retries only a request whose reply has "
			"not begun, where the prediction moves any");
}

/* Decides what answers the clients: a router, or a lone aggregated server. */
static void plan_front(struct plan *plan)
{
	const struct config *config = plan->set->config;
	bool may_grow = config->autoscaler && plan->target == PLAN_IN_PODS;

	if (config->engine.mode != MODE_DISAGGREGATED &&
	    config->router.policy == ROUTER_ROUND_ROBIN && !may_grow &&
	    plan->set->roles->worker->parallelism.replicas == 1) {
		plan->replicas.items[0].port = FRONT_PORT;
		return;
	}
	plan->router.arena = plan->arena;
	plan->launcher->fleet_rules.wire_router(plan);
	knob_set(&plan->router, KNOB_PORT, FRONT_PORT);
	knob_set(&plan->router, KNOB_STARTUP_TIMEOUT, STARTUP_SECONDS);
	plan_recovery(plan);
}

/* Returns the model's name for the commands. */
static const char *served_model(const struct plan *plan)
{
	const char *name = server_checkpoint_name(
		plan->set->roles->model.hub_name, plan->arena);

	if (ends_with(name, ".json"))
		json_append_printf(plan->caveats,
				   "engine.model is a file, where the "
				   "engine needs a checkpoint");
	return name;
}

static bool plan_servers(struct plan *plan, const char *model,
			 struct error *error)
{
	const struct launcher *launcher = plan->launcher;
	const struct role_set *set = plan->set;

	for (size_t i = 0; i < set->count; i++) {
		const struct role *role = &set->roles[i];
		struct invocation *server = &plan->servers[i];

		server->arena = plan->arena;
		server->program = launcher->server;
		if (role->kind == ROLE_ENCODER && launcher->encoder)
			server->program = launcher->encoder;
		if (!server_write(server, role, &set->memories[i],
				  plan->caveats, error))
			return false;
		knob_set_text(server, KNOB_MODEL, model);
		if (set->config->autoscaler && plan->target == PLAN_IN_PODS)
			knob_set(server, KNOB_METRICS, true);
		if (launcher->fleet_rules.wire_role)
			launcher->fleet_rules.wire_role(plan, role->kind,
							server);
	}
	return true;
}

/* Returns a role's model that has the vision tower, if any has. */
static const struct model *client_model(const struct plan *plan)
{
	const struct role_set *set = plan->set;
	const struct role *last = &set->roles[set->count - 1];

	return last->kind == ROLE_ENCODER ? &last->model : &set->roles->model;
}

static void plan_client(struct plan *plan, const char *model)
{
	struct invocation *client = &plan->client;

	client->program =
		program_in_release(plan->launcher->client,
				   role_platform(plan->set->roles).version);
	client->arena = plan->arena;
	knob_set_text(client, KNOB_MODEL, model);
	knob_set_code(client, KNOB_HOST, plan_host_address(plan, 0));
	knob_set(client, KNOB_PORT, FRONT_PORT);
	if (!client_write(client, plan->set->config, client_model(plan),
			  plan->caveats))
		client->program = NULL;
	/* Only whole prompts have exact lengths, so chat needs a reason. */
	else if (plan->set->config->traffic.endpoint == ENDPOINT_CHAT ||
		 role_template_ms(plan->set->roles) > 0)
		client_use_chat(client);
}

/* Adds the caveats that concern the deployment as a whole. */
static void add_fleet_caveats(const struct plan *plan)
{
	const struct fleet_rules *rules = &plan->launcher->fleet_rules;
	const struct config *config = plan->set->config;
	const struct transfer_config *transfer = config->engine.kv_transfer;
	int asked = config->router.rank_policy;
	bool same_placement =
		config->router.policy == ROUTER_ROUND_ROBIN &&
		(asked == UNSET || knob_has_flag(plan->servers, KNOB_ROUTING) ||
		 asked == (int)config_usual_rank_policy(config));
	bool has_ranks = false;

	for (size_t i = 0; i < plan->set->count; i++)
		if (plan->set->roles[i].layout.ranks > 1)
			has_ranks = true;
	if (has_ranks && !same_placement)
		json_append_printf(plan->caveats,
				   "the engine, not the router, places "
				   "requests on a worker's ranks");
	if (transfer && rules->first_token != UNSET &&
	    rules->first_token != transfer->first_token)
		json_append_printf(
			plan->caveats,
			"this engine's first token comes from %s, unlike "
			"kv_transfer.first_token",
			first_token_names[rules->first_token]);
	if (config->autoscaler && plan->target == PLAN_ON_HOSTS)
		json_append_printf(
			plan->caveats,
			"a script has no autoscaler, so the replicas stay as "
			"they start; --emit kubernetes writes one");
	if (config->engine.workers.encoder && rules->encoder_caveat)
		json_append_printf(plan->caveats, "%s", rules->encoder_caveat);
}

static bool check_size(const struct role_set *set, struct error *error)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < set->count; i++)
		gpus += role_gpus(&set->roles[i]) *
			set->roles[i].worker->parallelism.replicas;
	if (gpus <= GPUS_MAX)
		return true;
	error_limit(error,
		    "a script launches up to %d GPUs, and these have %lld",
		    GPUS_MAX, (long long)gpus);
	error_hint(error, "split the fleet into several deployments");
	return error_under(error, "engine.workers");
}

bool plan_make(struct plan *plan, const struct role_set *set,
	       enum plan_target target, struct error *error)
{
	*plan = (struct plan){
		.set = set,
		.target = target,
		.launcher =
			launcher_of((enum backend)set->config->engine.backend),
		.arena = set->roles->arena,
		.caveats = json_array(),
		.secrets = json_array(),
	};

	if (!config_check_backend(set->config, error) ||
	    !check_size(set, error))
		return false;

	const char *model = served_model(plan);

	for (size_t i = 0; i < set->count; i++)
		place_replicas(plan, i);
	if (!plan_servers(plan, model, error))
		return false;
	plan_front(plan);
	if (target == PLAN_ON_HOSTS)
		plan_client(plan, model);
	api_write(plan);
	if (knob_given(plan->servers, KNOB_TRUSTS_CODE))
		knob_set(&plan->client, KNOB_TRUSTS_CODE, true);
	add_fleet_caveats(plan);
	return true;
}

void plan_release(struct plan *plan)
{
	json_decref(plan->caveats);
	json_decref(plan->secrets);
	free(plan->hosts.items);
	free(plan->replicas.items);
}

/* Returns the numbers of a replica's GPUs on one host, such as "4,5,6,7". */
static const char *visible_devices(const struct plan *plan,
				   const struct plan_replica *replica)
{
	const char *list = "";

	for (int64_t i = 0; i < replica->gpus; i++)
		list = arena_printf(plan->arena, "%s%s%lld", list, i ? "," : "",
				    (long long)replica->first_gpu + i);
	return list;
}

static bool are_neighbours(const struct plan_replica *a,
			   const struct plan_replica *b)
{
	return a->role == b->role && a->first_host == b->first_host;
}

void plan_neighbours(const struct plan *plan,
		     const struct plan_replica *replica,
		     const struct plan_replica **first,
		     const struct plan_replica **end)
{
	const struct plan_replica *all = plan->replicas.items;

	*first = replica;
	while (*first > all && are_neighbours(*first - 1, replica))
		--*first;
	*end = replica;
	while (*end < all + plan->replicas.count &&
	       are_neighbours(*end, replica))
		++*end;
}

int64_t plan_join_hosts(struct plan_process *process,
			const struct plan_replica *replica)
{
	knob_set(&process->server, KNOB_NODES, (double)replica->hosts);
	knob_set(&process->server, KNOB_NODE_RANK,
		 (double)(process->host - replica->first_host));
	return replica->port + LEADER_OFFSET;
}

struct plan_process plan_process(const struct plan *plan,
				 const struct plan_replica *replica,
				 size_t host)
{
	bool on_intel = plan_role(plan, replica)->gpu.vendor == VENDOR_INTEL;
	struct plan_process process = {
		.host = host,
		.server = plan->servers[replica->role],
		.wrapper = "",
	};

	knob_set_text(&process.server, on_intel ? KNOB_INTEL_GPUS : KNOB_GPUS,
		      visible_devices(plan, replica));
	knob_set_code(&process.server, KNOB_HOST,
		      plan_host_address(plan, host));
	knob_set_int(&process.server, KNOB_PORT, replica->port);
	plan->launcher->fleet_rules.wire_process(&process, plan, replica);
	return process;
}
