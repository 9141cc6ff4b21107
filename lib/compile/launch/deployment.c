#include "compile/launch/deployment.h"

#include <string.h>

#include "compile/launch/role.h"
#include "compile/launch/traffic.h"

#define ENGINE "engine."

struct server_pool {
	struct invocation *first; /* NULL if the role has no server */
	json_t *keys;		  /* of each of them */
	int64_t servers;
};

struct launched {
	struct invocation *invocations, *router, *client;
	const struct invocation *any_server;
	struct server_pool pools[ROLES];

	const struct document *given;
	json_t *keys; /* what the commands decide, by path */
	struct arena *arena;
	struct error *error;
};

static const char *model_of(const struct invocation *server)
{
	return server->knobs[KNOB_MODEL].text;
}

static bool admit(struct launched *deployment, struct invocation *each)
{
	enum program_kind kind = each->program->kind;
	struct invocation **only = kind == PROGRAM_ROUTER ? &deployment->router
							  : &deployment->client;
	const struct invocation *other = deployment->any_server;

	if (kind != PROGRAM_SERVER && *only)
		return error_set(
			deployment->error,
			"a prediction has one %s, and the commands have more",
			kind == PROGRAM_ROUTER ? "router" : "benchmark client");
	if (kind != PROGRAM_SERVER) {
		*only = each;
		return true;
	}
	deployment->any_server = each;
	if (other && backend_of(other) != backend_of(each))
		return error_set(deployment->error,
				 "the servers run two engines, %s and %s",
				 backend_names[backend_of(other)],
				 backend_names[backend_of(each)]);
	if (other && strcmp(model_of(other), model_of(each)) != 0)
		return error_set(deployment->error,
				 "the servers run two models, %s and %s",
				 model_of(other), model_of(each));
	return true;
}

/* Places an error at a key of the file or of the settings. Returns false. */
static bool blame(struct launched *deployment, const char *key)
{
	if (!deployment->error->file[0])
		error_under(deployment->error, key);
	return document_locate(deployment->given, deployment->error);
}

/* *gpu is NULL if the role has none yet, or a choice of several. */
static bool find_gpu(struct launched *deployment, enum role_kind kind,
		     const struct gpu **gpu)
{
	const char *own = role_path(kind, "hardware", deployment->arena);
	const char *key =
		json_at(deployment->given->root, own) ? own : "engine.hardware";
	const char *name =
		json_string_value(json_at(deployment->given->root, key));
	struct gpu *found = arena_alloc(deployment->arena, sizeof(*found));

	*gpu = name ? found : NULL;
	return !name ||
	       gpu_load(found, name, deployment->arena, deployment->error) ||
	       blame(deployment, key);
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

static bool join_pool(struct launched *deployment, enum role_kind kind,
		      struct invocation *server, json_t *keys)
{
	struct server_pool *pool = &deployment->pools[kind];
	bool follows = knob_take(server, KNOB_NODE_RANK, 0) +
			       knob_take(server, KNOB_HEADLESS, 0) >
		       0;

	pool->servers += !follows;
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

static bool read_server(struct launched *deployment, struct invocation *server,
			const struct model *checkpoint)
{
	struct server_setting setting = { .checkpoint = checkpoint };
	json_t *keys = json_object();
	bool ok = server_role(&setting.kind, server, deployment->error) &&
		  find_gpu(deployment, setting.kind, &setting.gpu) &&
		  server_to_keys(keys, server, &setting, deployment->error) &&
		  join_pool(deployment, setting.kind, server, keys);

	json_decref(keys);
	return ok;
}

/* Where a role may have its own value for a key of the engine; else NULL. */
static const char *own_key(struct arena *arena, const char *key)
{
	key += strlen(ENGINE);
	if (strstr(key, "_quant_mode"))
		return arena_printf(arena, "timing.%s", key);
	return strcmp(key, "context_length") == 0 ? key : NULL;
}

/* What the roles agree on goes to the engine, where a setting overrides it. */
static void put_engine_key(struct launched *deployment, enum role_kind kind,
			   const char *key, json_t *value)
{
	struct server_pool *pools = deployment->pools;
	const char *own = own_key(deployment->arena, key);
	bool agreed = kind == ROLE_AGGREGATED ||
		      json_equal(json_object_get(pools[ROLE_PREFILL].keys, key),
				 json_object_get(pools[ROLE_DECODE].keys, key));

	if (own) {
		json_put(deployment->keys, key,
			 agreed ? json_incref(value) : json_null());
		json_put(deployment->keys,
			 role_path(kind, own, deployment->arena),
			 agreed ? json_null() : json_incref(value));
	} else if (kind != ROLE_DECODE) {
		json_put(deployment->keys, key, json_incref(value));
	} else if (!agreed) {
		struct invocation *server = pools[kind].first;
		enum knob chunking = knob_name(server, KNOB_CHUNKING)
					     ? KNOB_CHUNKING
					     : KNOB_TOKENS;

		knob_not_modelled(
			server, strstr(key, "moe") ? KNOB_ALL_TO_ALL : chunking,
			"the decode workers are given the prefill workers' "
			"choice");
	}
}

/* A router may list more servers than there are commands. */
static int64_t count_servers(struct launched *deployment, enum role_kind kind)
{
	int64_t started = max64(1, deployment->pools[kind].servers);
	struct invocation *lister = deployment->router;
	enum knob list = KNOB_WORKERS + kind;

	if (kind == ROLE_ENCODER) {
		bool split = deployment->pools[ROLE_PREFILL].first;

		lister = deployment
				 ->pools[split ? ROLE_PREFILL : ROLE_AGGREGATED]
				 .first;
		list = KNOB_ENCODER_URLS;
	}

	int64_t listed =
		lister ? knob_take_int(lister, list, started) : started;

	if (listed < started)
		knob_not_modelled(
			lister, list,
			"every server that is started takes requests");
	return max64(started, listed);
}

static void put_pool(struct launched *deployment, enum role_kind kind)
{
	struct server_pool *pool = &deployment->pools[kind];
	const char *key;
	json_t *value;

	if (!pool->first) {
		json_put(deployment->keys,
			 role_path(kind, NULL, deployment->arena), json_null());
		return;
	}
	json_object_foreach(pool->keys, key, value) {
		if (strncmp(key, ENGINE, strlen(ENGINE)) == 0)
			put_engine_key(deployment, kind, key, value);
		else
			json_put(deployment->keys,
				 role_path(kind, key, deployment->arena),
				 strstr(key, "replicas")
					 ? json_integer(
						   json_integer_value(value) *
						   count_servers(deployment,
								 kind))
					 : json_incref(value));
	}
}

static bool check_roles(struct launched *deployment)
{
	const struct server_pool *pools = deployment->pools;
	int split = !!pools[ROLE_PREFILL].first + !!pools[ROLE_DECODE].first;

	if (pools[ROLE_AGGREGATED].first ? split == 0 : split == 2)
		return true;
	error_set(deployment->error, "the commands need aggregated servers, or "
				     "else both prefill and decode servers");
	return error_hint(deployment->error,
			  "give " LAUNCH_OPTION " once for each server");
}

static bool check_encoders(struct launched *deployment,
			   struct invocation *server)
{
	bool expects = knob_take(server, KNOB_LANGUAGE_ONLY, false) != 0 ||
		       knob_take(server, KNOB_EMBEDDING_ROLE, UNSET) == 0;

	if (!expects || deployment->pools[ROLE_ENCODER].first)
		return true;
	error_set(deployment->error, "a server leaves its images to encoder "
				     "servers, and no command starts one");
	return error_hint(deployment->error,
			  "give " LAUNCH_OPTION " once for each server");
}

static bool read_servers(struct launched *deployment, const char *model)
{
	struct model checkpoint;

	if (!model_load(&checkpoint,
			*model ? model : model_of(deployment->any_server),
			deployment->arena, deployment->error))
		return *model && blame(deployment, "engine.model");
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next)
		if (each->program->kind == PROGRAM_SERVER &&
		    !read_server(deployment, each, &checkpoint))
			return false;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		knob_take_text(each, KNOB_MODEL, NULL);
		if (!check_encoders(deployment, each))
			return false;
	}
	return check_roles(deployment);
}

static void put_servers(struct launched *deployment)
{
	const struct invocation *any = deployment->any_server;
	enum backend backend = backend_of(any);
	bool split = deployment->pools[ROLE_PREFILL].first;
	json_t *keys = deployment->keys;

	json_put(keys, "engine.model", json_string(model_of(any)));
	json_put(keys, "engine.backend", json_string(backend_names[backend]));
	json_put(keys, "engine.mode",
		 json_string(split ? "disaggregated" : "aggregated"));
	for (enum role_kind kind = 0; kind < ROLES; kind++)
		put_pool(deployment, kind);
	if (!split)
		json_put(keys, "engine.kv_transfer", json_null());
	else if (backend == BACKEND_SGLANG &&
		 !json_at(deployment->given->root,
			  "engine.kv_transfer.first_token"))
		json_put(keys, "engine.kv_transfer.first_token",
			 json_string(first_token_names[FIRST_TOKEN_PREFILL]));
}

static enum router_policy read_policy(struct invocation *router)
{
	bool proxy = router->program == &trtllm_proxy;
	int64_t policy =
		knob_take_int(router, KNOB_ROUTING,
			      proxy ? ROUTER_ROUND_ROBIN : ROUTER_CACHE_AWARE);

	if (proxy && knob_take_int(router, KNOB_DECODE_ROUTING,
				   ROUTER_ROUND_ROBIN) != policy)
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

	double requests = knob_take(router, KNOB_BALANCE_REQUESTS, 64);
	double ratio = knob_take(router, KNOB_BALANCE_RATIO, 1.5);

	if (requests == 0 && ratio == 1)
		return ROUTER_LEAST_LOADED;
	if (requests != 64)
		knob_not_modelled(router, KNOB_BALANCE_REQUESTS,
				  "it is taken as 64");
	if (ratio != 1.5)
		knob_not_modelled(router, KNOB_BALANCE_RATIO,
				  "it is taken as 1.5");
	return ROUTER_CACHE_AWARE;
}

static bool read_router(struct launched *deployment)
{
	struct invocation *router = deployment->router;
	bool split = knob_take(router, KNOB_DISAGGREGATED,
			       router->program == &trtllm_proxy) != 0;
	struct router_spec spec = { (int)read_policy(router), 1, 1, 0 };

	json_put(deployment->keys, "router",
		 field_write(&(struct field){ .type = FIELD_SECTION,
					      .fields = router_fields },
			     &spec));
	for (enum knob list = KNOB_WORKERS; list <= KNOB_DECODES; list++)
		if (!deployment->any_server && router->knobs[list].given)
			knob_not_modelled(
				router, list,
				"replicas are counted only with a server's "
				"command");
	if (!deployment->any_server ||
	    split == !!deployment->pools[ROLE_PREFILL].first)
		return true;
	return error_set(
		deployment->error,
		"the router is for %saggregated servers, and these are not",
		split ? "dis" : "");
}

/* It is a key of the traffic, so it goes in only if that can have images. */
static void read_pixel_budget(struct launched *deployment)
{
	const json_t *source =
		json_object_get(deployment->keys, "traffic.source");

	if (!source)
		source = json_at(deployment->given->root, "traffic.source");
	if (!json_at(source, "images") && !json_at(source, "paths"))
		return;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		int64_t least = knob_take_int(each, KNOB_MIN_PIXELS, UNSET);
		int64_t most = knob_take_int(each, KNOB_MAX_PIXELS, UNSET);

		if (least != UNSET)
			json_put(deployment->keys,
				 "traffic.source.images.min_pixels",
				 json_integer(least));
		if (most != UNSET)
			json_put(deployment->keys,
				 "traffic.source.images.max_pixels",
				 json_integer(most));
	}
}

static bool read_deployment(struct launched *deployment, const char *model)
{
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next)
		if (!admit(deployment, each))
			return false;
	if (deployment->any_server) {
		if (!read_servers(deployment, model))
			return false;
		put_servers(deployment);
	}
	if (deployment->router && !read_router(deployment))
		return false;
	if (deployment->client &&
	    !traffic_from_client(deployment->keys, deployment->client,
				 deployment->error))
		return false;
	read_pixel_budget(deployment);
	return true;
}

bool launch_decide(json_t *keys, struct invocation *invocations,
		   const struct document *given, const char *model,
		   struct error *error)
{
	struct launched deployment = { .invocations = invocations,
				       .given = given,
				       .keys = keys,
				       .arena = invocations->arena,
				       .error = error };
	bool ok = read_deployment(&deployment, model);

	for (enum role_kind kind = 0; kind < ROLES; kind++)
		json_decref(deployment.pools[kind].keys);
	return ok;
}
