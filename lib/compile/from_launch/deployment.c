#include "compile/from_launch/deployment.h"

#include <string.h>

#include "compile/config/warning_note.h"
#include "compile/from_launch/deployment_keys.h"

/* Stores the router or the client, of which there may be only one. */
static bool add_only(struct invocation **only, struct invocation *each,
		     const char *what, struct error *error)
{
	if (*only)
		return error_set(
			error,
			"a prediction has one %s, and the commands have more",
			what);
	*only = each;
	return true;
}

/* Files a command by its kind. All servers must share an engine and a model. */
static bool add_command(struct deployment_reader *deployment,
			struct invocation *each)
{
	const struct invocation *other = deployment->any_server;
	struct error *error = deployment->error;

	if (each->program->kind == PROGRAM_ROUTER)
		return add_only(&deployment->router, each, "router", error);
	if (each->program->kind == PROGRAM_CLIENT)
		return add_only(&deployment->client, each, "benchmark client",
				error);
	if (each->program->kind == PROGRAM_CACHE) {
		if (!deployment->cache_server)
			deployment->cache_server = each;
		return true;
	}
	deployment->any_server = each;
	if (other && other->program->launcher != each->program->launcher)
		return error_set(error,
				 "the servers run two engines, %s and %s",
				 backend_name_of(other), backend_name_of(each));
	if (other && strcmp(model_of(other), model_of(each)) != 0)
		return error_set(error, "the servers run two models, %s and %s",
				 model_of(other), model_of(each));
	return true;
}

/* Places the error at a key of the user's file or settings. Returns false. */
static bool locate_error(struct deployment_reader *deployment, const char *key)
{
	if (!deployment->error->file[0])
		error_under(deployment->error, key);
	return document_locate(deployment->given, deployment->error);
}

/*
 * Loads the GPU that a server's pod asks for, and notes it in the role's pool.
 */
static bool take_pod_gpu(struct deployment_reader *deployment,
			 enum role_kind kind, const struct invocation *server,
			 const struct gpu **gpu)
{
	struct gpu *found = arena_alloc(deployment->arena, sizeof(*found));
	struct server_pool *pool = &deployment->pools[kind];
	struct error unknown = { 0 };

	if (!gpu_load_named(found, server->pod.gpu, deployment->arena,
			    &unknown)) {
		json_append_printf(deployment->notes,
				   WARNING_NOTE
				   "the pod's node label is left out, as %s",
				   unknown.message);
		return true;
	}
	if (pool->gpu && strcmp(pool->gpu, found->name) != 0) {
		error_set(deployment->error,
			  "the %s servers run on two kinds of GPU",
			  role_names[kind]);
		return error_hint(
			deployment->error,
			"a role's replicas are alike; predict each kind apart");
	}
	pool->gpu = found->name;
	*gpu = found;
	return true;
}

/*
 * Loads the GPU that the user gives a role, or else the one that its server's
 * pod asks for. *gpu is NULL if neither names one, or a search lists several.
 */
static bool find_gpu(struct deployment_reader *deployment, enum role_kind kind,
		     const struct invocation *server, const struct gpu **gpu)
{
	const json_t *given = deployment->given->root;
	const char *key = role_path(kind, "hardware", deployment->arena);

	if (!json_at(given, key))
		key = "engine.hardware";

	const char *name = json_string_value(json_at(given, key));

	*gpu = NULL;
	if (!json_at(given, key) && server->pod.gpu)
		return take_pod_gpu(deployment, kind, server, gpu);
	if (!name)
		return true;

	struct gpu *found = arena_alloc(deployment->arena, sizeof(*found));

	if (!gpu_load(found, name, deployment->arena, deployment->error))
		return locate_error(deployment, key);
	*gpu = found;
	return true;
}

static const char *first_difference(json_t *keys, const json_t *others)
{
	const char *key;
	json_t *value;

	json_object_foreach(keys, key, value)
		if (!json_equal(value, json_object_get(others, key)))
			return key;
	return NULL;
}

/* Adds a server to its role, and fails if its keys differ from the others'. */
static bool join_pool(struct deployment_reader *deployment, enum role_kind kind,
		      struct invocation *server, json_t *keys)
{
	struct server_pool *pool = &deployment->pools[kind];
	int64_t node = knob_take_int(server, KNOB_NODE_RANK, 0);
	int64_t first_rank = knob_take_int(server, KNOB_FIRST_RANK, 0);
	bool headless = knob_take_switch(server, KNOB_HEADLESS, false);

	if (node == 0 && first_rank == 0 && !headless)
		pool->servers += max64(server->copies, 1);
	if (!pool->first) {
		pool->first = server;
		pool->keys = json_incref(keys);
	}

	const char *key = first_difference(keys, pool->keys);

	if (!key)
		return true;
	error_set(deployment->error, "the %s servers differ in %s",
		  role_names[kind], key);
	return error_hint(
		deployment->error,
		"a role's replicas are alike; predict each kind apart");
}

static bool any_prefills(struct invocation *each)
{
	for (; each; each = each->next)
		if (each->program->kind == PROGRAM_SERVER &&
		    server_stated_role(each) == ROLE_PREFILL)
			return true;
	return false;
}

/* Places an error that has no file yet at a command. Returns false. */
static bool blame(const struct invocation *command, struct error *error)
{
	if (command->file && !error->file[0])
		error_at(error, command->file, command->line);
	return false;
}

static bool read_server(struct deployment_reader *deployment,
			struct invocation *server, bool beside_prefill)
{
	struct server_reader reader = {
		.server = server,
		.checkpoint = deployment->checkpoint,
		.cache_server = deployment->cache_server,
		.error = deployment->error,
	};

	if (!server_read_role(&reader.kind, server, beside_prefill,
			      deployment->error))
		return blame(server, deployment->error);
	reader.given = json_at(deployment->given->root,
			       role_path(reader.kind, NULL, deployment->arena));

	json_t *keys = json_object();
	bool ok = find_gpu(deployment, reader.kind, server, &reader.gpu) &&
		  server_read(keys, &reader) &&
		  join_pool(deployment, reader.kind, server, keys);

	json_decref(keys);
	return ok || blame(server, deployment->error);
}

static bool check_roles(struct deployment_reader *deployment)
{
	const struct server_pool *pools = deployment->pools;
	bool aggregated = pools[ROLE_AGGREGATED].first != NULL;
	bool prefill = pools[ROLE_PREFILL].first != NULL;
	bool decode = pools[ROLE_DECODE].first != NULL;

	if (aggregated && !prefill && !decode)
		return true;
	if (!aggregated && prefill && decode)
		return true;
	error_set(deployment->error, "the commands need aggregated servers, or "
				     "else both prefill and decode servers");
	return error_hint(deployment->error,
			  "give " LAUNCH_OPTION " once for each server");
}

static bool check_encoders(struct deployment_reader *deployment,
			   struct invocation *server)
{
	bool expects = knob_take_switch(server, KNOB_LANGUAGE_ONLY, false) ||
		       knob_take(server, KNOB_EMBEDDING_ROLE, UNSET) == 0;

	if (expects)
		knob_take(server, KNOB_EMBEDDING_CONNECTOR, UNSET);
	if (!expects || deployment->pools[ROLE_ENCODER].first)
		return true;
	error_set(deployment->error, "a server leaves its images to encoder "
				     "servers, and no command starts one");
	return error_hint(deployment->error,
			  "give " LAUNCH_OPTION " once for each server");
}

static bool read_servers(struct deployment_reader *deployment,
			 const char *model)
{
	struct model *checkpoint =
		arena_alloc(deployment->arena, sizeof(*checkpoint));
	bool beside_prefill = any_prefills(deployment->invocations);

	if (!model_load(checkpoint,
			*model ? model : model_of(deployment->any_server),
			deployment->arena, deployment->error)) {
		if (*model)
			return locate_error(deployment, "engine.model");
		return blame(deployment->any_server, deployment->error);
	}
	deployment->checkpoint = checkpoint;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next)
		if (each->program->kind == PROGRAM_SERVER &&
		    !read_server(deployment, each, beside_prefill))
			return false;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		knob_take_text(each, KNOB_MODEL, NULL);
		if (!check_encoders(deployment, each))
			return blame(each, deployment->error);
	}
	return check_roles(deployment);
}

/* Returns the simulated policy that comes nearest to a router's own. */
static enum router_policy read_policy(struct invocation *router)
{
	enum router_policy usual = router->program->default_policy;
	int64_t policy = knob_take_int(router, KNOB_ROUTING, usual);

	if (knob_has_flag(router, KNOB_DECODE_ROUTING) &&
	    knob_take_int(router, KNOB_DECODE_ROUTING, usual) != policy)
		knob_not_modelled(
			router, KNOB_DECODE_ROUTING,
			"the context servers' policy places requests in "
			"both pools");
	if (policy == ROUTING_RANDOM) {
		knob_not_modelled(router, KNOB_ROUTING,
				  "it is taken as round_robin");
		return ROUTER_ROUND_ROBIN;
	}
	if (policy == ROUTING_POWER_OF_TWO) {
		knob_not_modelled(router, KNOB_ROUTING,
				  "it is taken as least_loaded");
		return ROUTER_LEAST_LOADED;
	}
	if (policy != ROUTER_CACHE_AWARE)
		return (enum router_policy)policy;

	double requests =
		knob_take(router, KNOB_BALANCE_REQUESTS, CACHE_AWARE_GAP);
	double ratio = knob_take(router, KNOB_BALANCE_RATIO, CACHE_AWARE_RATIO);

	/* With no imbalance allowed, the cache never decides. */
	if (requests == 0 && ratio == 1)
		return ROUTER_LEAST_LOADED;
	if (requests != CACHE_AWARE_GAP)
		knob_not_modelled(router, KNOB_BALANCE_REQUESTS,
				  "it is taken as " TEXT_OF(CACHE_AWARE_GAP));
	if (ratio != CACHE_AWARE_RATIO)
		knob_not_modelled(router, KNOB_BALANCE_RATIO,
				  "it is taken as " TEXT_OF(CACHE_AWARE_RATIO));
	return ROUTER_CACHE_AWARE;
}

static bool read_router(struct deployment_reader *deployment)
{
	struct invocation *router = deployment->router;
	/* A router without that switch is only for split servers. */
	bool split = !knob_has_flag(router, KNOB_DISAGGREGATED) ||
		     knob_take_switch(router, KNOB_DISAGGREGATED, false);
	static const struct field section = { .type = FIELD_SECTION,
					      .fields = router_fields };
	const char *const *policies = field_find(&section, "policy")->choices;
	json_t *keys = deployment->keys;

	json_put(keys, "router.policy",
		 json_string(policies[read_policy(router)]));
	json_put(keys, "router.rank_policy", json_null());
	json_put(keys, "router.overlap_score_credit", json_null());
	json_put(keys, "router.prefill_load_scale", json_null());
	json_put(keys, "router.temperature", json_null());
	for (enum knob list = KNOB_AGGREGATED_SERVERS;
	     list <= KNOB_DECODE_SERVERS; list++)
		if (!deployment->any_server && knob_given(router, list))
			knob_not_modelled(
				router, list,
				"replicas are counted only with a server's "
				"command");
	if (!deployment->any_server || router->program->discovers_peers ||
	    split == is_split(deployment))
		return true;
	return error_set(deployment->error,
			 "the router is for %s servers, and these are not",
			 split ? "disaggregated" : "aggregated");
}

static bool read_deployment(struct deployment_reader *deployment,
			    const char *model)
{
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next)
		if (!add_command(deployment, each))
			return blame(each, deployment->error);
	deployment_settle_release(deployment->keys, deployment->invocations,
				  deployment->any_server, deployment->given);
	if (deployment->any_server) {
		if (!read_servers(deployment, model))
			return false;
		deployment_put_servers(deployment);
	}
	if (deployment->router && !read_router(deployment))
		return false;
	if (deployment->client &&
	    !client_read(deployment->keys, deployment->client,
			 deployment->error))
		return false;
	if (deployment->any_server)
		deployment_put_overrides(deployment);
	deployment_put_upkeep(deployment);
	return true;
}

bool deployment_read(json_t *keys, struct invocation *invocations,
		     const json_t *autoscalers, const struct document *given,
		     const char *model, const struct field_context *context)
{
	struct deployment_reader deployment = { .invocations = invocations,
						.autoscalers = autoscalers,
						.given = given,
						.keys = keys,
						.notes = context->notes,
						.arena = context->arena,
						.error = context->error };
	bool ok = read_deployment(&deployment, model);

	for (enum role_kind kind = 0; kind < ROLES; kind++)
		json_decref(deployment.pools[kind].keys);
	return ok;
}
