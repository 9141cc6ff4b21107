#include "compile/from_launch/deployment_keys.h"

#include <string.h>

#include "compile/launch/speculation.h"

#define ENGINE "engine."

/*
 * Returns the key under which a role may have its own value for a key of the
 * engine section, or NULL if it may not.
 */
static const char *own_key(struct arena *arena, const char *key)
{
	key += strlen(ENGINE);
	if (strstr(key, "_quant_mode") || strcmp(key, "moe_backend") == 0 ||
	    strcmp(key, "redundant_experts") == 0)
		return arena_printf(arena, "timing.%s", key);
	return strcmp(key, "context_length") == 0 ? key : NULL;
}

/* Returns the knob that decided a key that both roles must share. */
static enum knob knob_behind(const struct invocation *server, const char *key)
{
	if (strstr(key, "multimodal"))
		return knob_given(server, KNOB_MULTIMODAL) ? KNOB_MULTIMODAL
							   : KNOB_TEXT_ONLY;
	if (strstr(key, "max_images"))
		return KNOB_IMAGE_LIMIT;
	if (strstr(key, "max_clips"))
		return KNOB_VIDEO_LIMIT;
	if (strstr(key, "dtype"))
		return KNOB_DTYPE;
	if (strstr(key, "overrides"))
		return KNOB_MODEL_OVERRIDES;
	if (knob_has_flag(server, KNOB_CHUNKING))
		return KNOB_CHUNKING;
	return KNOB_TOKENS;
}

/*
 * Puts a role's value for a key of the engine section. If the roles agree, it
 * goes there, where a setting can override it. If not, each role gets its own
 * value where the configuration allows that, and otherwise prefill's wins.
 */
static void put_engine_key(struct deployment_reader *deployment,
			   enum role_kind kind, const char *key, json_t *value)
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

		knob_not_modelled(server, knob_behind(server, key),
				  "the decode workers are given the prefill "
				  "workers' choice");
	}
}

/*
 * Returns how many servers a role has. A router may list more than there are
 * commands, and so may a server that lists its encoders.
 */
static int64_t count_servers(struct deployment_reader *deployment,
			     enum role_kind kind)
{
	const struct server_pool *pools = deployment->pools;
	int64_t started = max64(1, pools[kind].servers);
	struct invocation *lister = deployment->router;
	enum knob list = KNOB_AGGREGATED_SERVERS + kind;

	if (kind == ROLE_ENCODER) {
		lister = pools[ROLE_AGGREGATED].first;
		if (is_split(deployment))
			lister = pools[ROLE_PREFILL].first;
		list = KNOB_ENCODER_URLS;
	}
	if (!lister)
		return started;

	int64_t listed = knob_take_int(lister, list, started);

	if (listed < started)
		knob_not_modelled(
			lister, list,
			"every server that is started takes requests");
	return max64(started, listed);
}

static void put_pool(struct deployment_reader *deployment, enum role_kind kind)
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
		const char *path = role_path(kind, key, deployment->arena);

		if (strcmp(key, SPECULATION_KEY) == 0)
			continue;
		if (strncmp(key, ENGINE, strlen(ENGINE)) == 0) {
			put_engine_key(deployment, kind, key, value);
		} else if (strstr(key, "replicas")) {
			int64_t replicas = json_integer_value(value) *
					   count_servers(deployment, kind);

			json_put(deployment->keys, path,
				 json_integer(replicas));
		} else {
			json_put(deployment->keys, path, json_incref(value));
		}
	}
}

/* All roles share one drafter, and that of the servers that decode counts. */
static void put_speculation(struct deployment_reader *deployment)
{
	const struct server_pool *pools = deployment->pools;
	bool split = is_split(deployment);
	const json_t *section = json_object_get(
		pools[split ? ROLE_DECODE : ROLE_AGGREGATED].keys,
		SPECULATION_KEY);
	const json_t *at_prefill =
		json_object_get(pools[ROLE_PREFILL].keys, SPECULATION_KEY);

	speculation_put(deployment->keys, section, deployment->given->root,
			deployment->arena);
	if (split && strcmp(json_text_at(section, "kind"),
			    json_text_at(at_prefill, "kind")) != 0)
		knob_not_modelled(pools[ROLE_PREFILL].first, KNOB_DRAFTER,
				  "the prefill workers are given the decode "
				  "workers' drafter");
}

/* Returns a number that has been put for a role, or 0. */
static double role_number(const struct deployment_reader *deployment,
			  enum role_kind kind, const char *key)
{
	return json_number_value(json_object_get(
		deployment->keys, role_path(kind, key, deployment->arena)));
}

static bool uses_cache_servers(const struct server_pool *pool)
{
	const json_t *size =
		json_object_get(pool->keys, "kv_cache.host_offload.size_gib");

	return json_is_real(size) && json_real_value(size) == 0;
}

/*
 * Shares the cache servers' memory evenly among the GPUs that use them. They
 * are taken as one pool if there are fewer of them than workers, or if a lone
 * one serves several ranks.
 */
static void put_cache_servers(struct deployment_reader *deployment)
{
	double workers = 0, ranks = 0, gpus = 0, pools = 0, gib = 0;

	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++) {
		double replicas =
			role_number(deployment, kind, "parallelism.replicas");
		double own =
			replicas * role_number(deployment, kind,
					       "parallelism.attention_data");

		if (!uses_cache_servers(&deployment->pools[kind]))
			continue;
		workers += replicas;
		ranks += own;
		gpus += own *
			role_number(deployment, kind, "parallelism.tensor") *
			role_number(deployment, kind, "parallelism.pipeline") *
			role_number(deployment, kind,
				    "parallelism.prefill_context");
	}
	if (workers == 0)
		return;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		double copies = (double)max64(each->copies, 1);

		if (each->program->kind != PROGRAM_CACHE)
			continue;
		pools += copies;
		gib += copies * knob_take(each, KNOB_HOST_SIZE, 0);
	}

	bool shared = pools < workers || (pools == 1 && ranks > 1);

	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++) {
		const char *tier = role_path(kind, "kv_cache.host_offload",
					     deployment->arena);

		if (!uses_cache_servers(&deployment->pools[kind]))
			continue;
		json_put(deployment->keys,
			 arena_printf(deployment->arena, "%s.size_gib", tier),
			 json_real(fmin(gib / gpus, INT32_MAX)));
		json_put(deployment->keys,
			 arena_printf(deployment->arena, "%s.scope", tier),
			 json_string(shared ? "cluster_shared"
					    : "dp_rank_local"));
	}
}

/* The first role's GPU is the engine's, and a role with another has its own. */
static void put_gpus(struct deployment_reader *deployment)
{
	const char *usual = NULL;

	for (enum role_kind kind = 0; kind < ROLES; kind++) {
		const char *gpu = deployment->pools[kind].gpu;

		if (gpu && !usual) {
			usual = gpu;
			json_put(deployment->keys, "engine.hardware",
				 json_string(gpu));
		} else if (gpu && strcmp(gpu, usual) != 0) {
			json_put(deployment->keys,
				 role_path(kind, "hardware", deployment->arena),
				 json_string(gpu));
		}
	}
}

void deployment_put_servers(struct deployment_reader *deployment)
{
	const struct invocation *any = deployment->any_server;
	bool split = is_split(deployment);
	json_t *keys = deployment->keys;

	json_put(keys, "engine.model", json_string(model_of(any)));
	json_put(keys, "engine.backend", json_string(backend_name_of(any)));
	json_put(keys, "engine.mode",
		 json_string(split ? "disaggregated" : "aggregated"));
	for (enum role_kind kind = 0; kind < ROLES; kind++)
		put_pool(deployment, kind);
	put_gpus(deployment);
	put_speculation(deployment);
	put_cache_servers(deployment);
	if (!split)
		json_put(keys, "engine.kv_transfer", json_null());
}

/* Puts one bound of the servers' pixel budget, in place of the traffic's. */
static void put_pixel_bound(struct deployment_reader *deployment,
			    const char *key, enum knob knob)
{
	const struct tower *tower = deployment->checkpoint->tower;
	json_t *keys = deployment->keys;
	const char *path = arena_printf(deployment->arena, ENGINE "%s", key);

	json_put(keys, path, json_null());
	if (!tower || tower->geometry.resize != RESIZE_CELLS)
		return;
	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		int64_t pixels = knob_take_int(each, knob, UNSET);

		if (pixels == UNSET)
			continue;
		json_put(keys, path, json_integer(pixels));
		json_put(keys,
			 arena_printf(deployment->arena,
				      "traffic.source.images.%s", key),
			 json_null());
	}
}

/* Puts how the servers sample a clip. A flag's -1 leaves that to the model. */
static void put_video(struct deployment_reader *deployment)
{
	json_t *video = json_object();

	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		if (each->program->kind != PROGRAM_SERVER ||
		    !deployment->checkpoint->tower)
			continue;

		enum knob frames_knob = server_frames_knob(each);
		int64_t frames = knob_take_int(each, frames_knob, UNSET);
		int64_t pixels = knob_take_int(each, KNOB_VIDEO_PIXELS, UNSET);
		double fps = knob_take(each, KNOB_VIDEO_FPS, UNSET);

		if (frames != UNSET)
			json_put(video, "max_frames", json_integer(frames));
		if (pixels != UNSET)
			json_put(video, "max_pixels", json_integer(pixels));
		if (fps > 0)
			json_put(video, "fps", json_real(fmin(fps, INT32_MAX)));
		if (frames_knob != KNOB_LOADER_FRAMES &&
		    knob_given(each, KNOB_LOADER_FRAMES))
			knob_not_modelled(each, KNOB_LOADER_FRAMES,
					  "the model's own loader is taken to "
					  "sample, which reads max_frames");
	}
	json_put(deployment->keys, ENGINE "video",
		 json_object_size(video) ? json_incref(video) : json_null());
	json_decref(video);
}

/*
 * Puts what decides whether a server starts with its context. A command is
 * judged as it is written, so nothing is allowed that no flag allows.
 */
static void put_context_rules(struct deployment_reader *deployment)
{
	bool allows_long = false;
	bool fits = false;

	for (struct invocation *each = deployment->invocations; each;
	     each = each->next) {
		if (knob_take_switch(each, KNOB_LONG_CONTEXT, false))
			allows_long = true;
		if (knob_take(each, KNOB_CONTEXT, 0) == UNSET)
			fits = true;
	}
	json_put(deployment->keys, "engine.allow_long_context",
		 json_boolean(allows_long));
	json_put(deployment->keys, "engine.fit_context", json_boolean(fits));
}

/*
 * Puts how the server that takes prompts shares them among its data-parallel
 * ranks. A lone server whose ranks are replicas is their router too.
 */
static void put_balancing(struct deployment_reader *deployment)
{
	enum role_kind kind =
		is_split(deployment) ? ROLE_PREFILL : ROLE_AGGREGATED;
	const struct server_pool *pool = &deployment->pools[kind];
	struct invocation *server = pool->first;
	json_t *keys = deployment->keys;
	bool has_replicas = json_integer_value(json_object_get(
				    pool->keys, "parallelism.replicas")) > 1;
	bool has_ranks = json_integer_value(json_object_get(
				 pool->keys, "parallelism.attention_data")) > 1;

	if (!has_replicas && !has_ranks)
		return;

	int64_t asked = knob_take_int(server, KNOB_ROUTING, UNSET);
	bool balances = asked == RANKS_LEAST_LOADED;

	if (asked == UNSET)
		balances = server_traits(server)->defaults->balances_ranks;
	/* Only on a prefill server does this differ from the engine's way. */
	if (has_ranks && kind == ROLE_PREFILL && asked == RANKS_IN_TURN)
		json_put(keys, "router.rank_policy",
			 json_string("round_robin"));
	if (!balances)
		return;
	if (has_ranks && knob_given(server, KNOB_ROUTING))
		json_put(keys, "router.rank_policy",
			 json_string("least_loaded"));
	if (has_replicas && !deployment->router && pool->servers == 1 &&
	    !json_at(deployment->given->root, "router.policy"))
		json_put(keys, "router.policy", json_string("least_loaded"));
}

void deployment_put_overrides(struct deployment_reader *deployment)
{
	put_pixel_bound(deployment, "min_pixels", KNOB_MIN_PIXELS);
	put_pixel_bound(deployment, "max_pixels", KNOB_MAX_PIXELS);
	put_video(deployment);
	put_context_rules(deployment);
	put_balancing(deployment);
}
