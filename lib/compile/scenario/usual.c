#include "compile/scenario/usual.h"

#include "compile/config/offload_config.h"

enum {
	DRAFTS = 3,
	HOST_GIB_MAX = 200, /* for each GPU: most of a node's 2 TB over eight */
	RESTART_SECONDS = 300,
};

static const char given_times[] = "the times of passes are given";
static const char no_reuse[] = "no prompt repeats another's start";
static const char no_rate[] = "the load has no rate of its own";

static const struct config *config_of(const struct subject *subject)
{
	return subject->set->config;
}

/* Returns the role that computes prompts, which is the first of a set. */
static const struct role *front_of(const struct subject *subject)
{
	return &subject->set->roles[0];
}

/* Returns how many roles run the language model. They come first in a set. */
static size_t language_roles(const struct subject *subject)
{
	return subject->set->count -
	       !!config_of(subject)->engine.workers.encoder;
}

static bool times_are_given(const struct subject *subject)
{
	for (size_t i = 0; i < language_roles(subject); i++)
		if (subject->set->roles[i].worker->timing.type !=
		    TIMING_DEFAULT)
			return true;
	return false;
}

static void set_role_key(struct suggested *suggested, const struct role *role,
			 const char *key, json_t *value)
{
	json_put(suggested->changes, role_path(role->kind, key, role->arena),
		 value);
}

static void add_caveat(struct suggested *suggested, const char *text)
{
	snprintf(suggested->caveat, sizeof(suggested->caveat), "%s", text);
}

static const char *why_no_fp8(const struct subject *subject)
{
	for (size_t i = 0; i < language_roles(subject); i++)
		if (subject->set->roles[i].gpu.tflops.fp8 == UNSET)
			return "the GPU has no fp8";
	return times_are_given(subject) ? given_times : NULL;
}

/* Sets one of the engine's precisions, and any role's that goes before it. */
static void set_fp8(const struct subject *subject, struct suggested *suggested,
		    const char *key)
{
	struct arena *arena = front_of(subject)->arena;

	json_put(suggested->changes, arena_printf(arena, "engine.%s", key),
		 json_string("fp8"));
	for (size_t i = 0; i < language_roles(subject); i++) {
		const char *path =
			role_path(subject->set->roles[i].kind,
				  arena_printf(arena, "timing.%s", key), arena);

		if (json_at(subject->root, path))
			json_put(suggested->changes, path, json_string("fp8"));
	}
}

static const char *fp8_weights(const struct subject *subject,
			       struct suggested *suggested)
{
	const struct model *model = &front_of(subject)->model;

	if (model_is_quantized(model))
		return "they are quantized already";
	set_fp8(subject, suggested, "gemm_quant_mode");
	if (model_has_experts(model))
		set_fp8(subject, suggested, "moe_quant_mode");
	add_caveat(suggested, "fp8 weights may change the answers' quality, so "
			      "evaluate the model in fp8 first.");
	return why_no_fp8(subject);
}

static const char *fp8_kv(const struct subject *subject,
			  struct suggested *suggested)
{
	if (front_of(subject)->kv_dtype != KV_BFLOAT16)
		return "it has 8 bits already";
	set_fp8(subject, suggested, "kvcache_quant_mode");
	add_caveat(suggested,
		   "An fp8 KV cache may change the answers' quality, "
		   "most of all on long prompts, so evaluate it first.");
	return why_no_fp8(subject);
}

/* Returns whether a prompt's hit depends on what its worker has cached. */
static bool prompts_repeat(const struct subject *subject)
{
	const struct demand_means *means = &subject->means;

	return means->shared_text.amount > 0 ||
	       means->shared_images.amount > 0 || means->history.amount > 0;
}

static const char *why_cache_is_idle(const struct subject *subject)
{
	if (!front_of(subject)->worker->kv_cache.prefix_caching)
		return "prefix caching is off";
	return prompts_repeat(subject) ? NULL : no_reuse;
}

/* Returns the most workers that a role may have at any time. */
static int64_t replicas_of(const struct role *role)
{
	struct autoscaler_config *autoscaler = role->config->autoscaler;

	if (autoscaler)
		return autoscaler_role(autoscaler, role->kind)->max_replicas;
	return role->worker->parallelism.replicas;
}

static const char *route_by(const char *policy, const struct subject *subject,
			    struct suggested *suggested)
{
	json_put(suggested->changes, "router.policy", json_string(policy));
	if (json_at(subject->root, "router.rank_policy"))
		json_put(suggested->changes, "router.rank_policy", json_null());
	return replicas_of(front_of(subject)) > 1 ? NULL
						  : "there is one replica";
}

static const char *route_by_cache(const struct subject *subject,
				  struct suggested *suggested)
{
	int policy = config_of(subject)->router.policy;

	if (policy == ROUTER_CACHE_AWARE || policy == ROUTER_KV)
		return "the router knows the caches already";
	if (why_cache_is_idle(subject))
		return why_cache_is_idle(subject);
	return route_by("cache_aware", subject, suggested);
}

static const char *route_by_load(const struct subject *subject,
				 struct suggested *suggested)
{
	if (config_of(subject)->router.policy != ROUTER_ROUND_ROBIN)
		return "the router knows the load already";
	return route_by("least_loaded", subject, suggested);
}

static const char *offload(const struct subject *subject,
			   struct suggested *suggested)
{
	const struct role *role = front_of(subject);
	int64_t gib =
		min64(HOST_GIB_MAX, 2 * divide_up(role->gpu.memory_mib, 1024));

	if (offload_host(&role->worker->kv_cache))
		return "it is on already";
	if (role->gpu.system_mib)
		return "the GPU shares its host's memory";
	if (role->worker->kv_cache.hicache)
		set_role_key(suggested, role, "kv_cache.hicache", json_null());
	set_role_key(suggested, role, "kv_cache.host_offload.size_gib",
		     json_integer(gib));
	snprintf(suggested->caveat, sizeof(suggested->caveat),
		 "It needs %d GiB of the host's memory for each GPU.",
		 (int)gib);
	return why_cache_is_idle(subject);
}

static bool has_mtp_layer(const struct role *role)
{
	static const struct speculation_config mtp = {
		.kind = DRAFTER_MTP,
		.num_speculative_tokens = DRAFTS,
		.acceptance_length = UNSET,
		.acceptance_drafts = UNSET,
		.draft_tensor = UNSET,
	};
	struct draft_plan draft = { 0 };

	return draft_load(&draft, &mtp, &role->model, role->cache, role->arena,
			  &(struct error){ 0 }) &&
	       !draft.lacks_layer;
}

static const char *speculation(const struct subject *subject,
			       struct suggested *suggested)
{
	if (config_of(subject)->engine.speculation)
		return "it is on already";
	if (times_are_given(subject))
		return given_times;
	if (subject->means.output_tokens <= DRAFTS)
		return "the replies are too short";

	bool mtp = has_mtp_layer(front_of(subject));

	json_put(suggested->changes, "engine.speculation",
		 json_pack("{s:s, s:i}", "kind", mtp ? "mtp" : "eagle3",
			   "num_speculative_tokens", DRAFTS));
	snprintf(suggested->caveat, sizeof(suggested->caveat),
		 "It %sassumes a typical acceptance length, which your text "
		 "may not reach.",
		 mtp ? ""
		     : "needs an EAGLE3 drafter trained for this model "
		       "(draft_model_path), and ");
	return NULL;
}

static struct scale_factors factors_of(const struct subject *subject)
{
	return traffic_factors(&config_of(subject)->traffic);
}

static const char *longer_prompts(const struct subject *subject,
				  struct suggested *suggested)
{
	json_put(suggested->changes, "traffic.scale.input_tokens",
		 json_real(factors_of(subject).input_tokens * 1.3));
	return NULL;
}

static const char *half_the_reuse(const struct subject *subject,
				  struct suggested *suggested)
{
	const struct demand_means *means = &subject->means;

	json_put(suggested->changes, "traffic.scale.reuse",
		 json_real(factors_of(subject).reuse / 2));
	if (!front_of(subject)->worker->kv_cache.prefix_caching)
		return "prefix caching is off";

	/* The factor acts on text, and not on images that repeat. */
	if (means->shared_text.amount > 0 || means->history.amount > 0 ||
	    means->cached_tokens > 0)
		return NULL;
	return no_reuse;
}

static const char *twice_the_images(const struct subject *subject,
				    struct suggested *suggested)
{
	size_t kinds;

	demand_image_kinds(&subject->means, &config_of(subject)->traffic,
			   &kinds);
	json_put(suggested->changes, "traffic.scale.images",
		 json_real(factors_of(subject).images * 2));
	return kinds ? NULL : "the traffic has none";
}

static const char *twice_the_rate(const struct subject *subject,
				  struct suggested *suggested)
{
	json_put(suggested->changes, "traffic.scale.rate",
		 json_real(factors_of(subject).rate * 2));
	return subject->peak_seconds == UNSET ? no_rate : NULL;
}

/*
 * Returns the role that loses the largest share of its workers with one, and
 * still has some. It is NULL if every role has one worker.
 */
static const struct role *role_to_lose(const struct subject *subject)
{
	const struct role *chosen = NULL;

	for (size_t i = 0; i < language_roles(subject); i++) {
		const struct role *role = &subject->set->roles[i];

		if (replicas_of(role) > 1 &&
		    (!chosen || replicas_of(role) <= replicas_of(chosen)))
			chosen = role;
	}
	return chosen;
}

static const char *lost_worker(const struct subject *subject,
			       struct suggested *suggested)
{
	const struct role *role = role_to_lose(subject);

	if (json_at(subject->root, "faults"))
		return "the file has faults of its own";
	if (subject->peak_seconds == UNSET)
		return no_rate;
	if (!role)
		return "there is one replica";
	json_put(suggested->changes, "faults",
		 json_pack("[{s:f, s:s, s:i, s:i}]", "at_seconds",
			   subject->peak_seconds, "role",
			   role_names[role->kind], "replica", 0,
			   "restart_seconds", RESTART_SECONDS));
	return NULL;
}

const struct usual_scenario usual_scenarios[] = {
	{ .name = "fp8 weights",
	  .kind = SCENARIO_LEVER,
	  .suggest = fp8_weights },
	{ .name = "fp8 KV cache", .kind = SCENARIO_LEVER, .suggest = fp8_kv },
	{ .name = "least-loaded routing",
	  .kind = SCENARIO_LEVER,
	  .suggest = route_by_load },
	{ .name = "cache-aware routing",
	  .kind = SCENARIO_LEVER,
	  .suggest = route_by_cache },
	{ .name = "KV offload", .kind = SCENARIO_LEVER, .suggest = offload },
	{ .name = "speculation",
	  .kind = SCENARIO_LEVER,
	  .suggest = speculation },
	{ .name = "longer prompts",
	  .kind = SCENARIO_RISK,
	  .suggest = longer_prompts },
	{ .name = "half the reuse",
	  .kind = SCENARIO_RISK,
	  .suggest = half_the_reuse },
	{ .name = "twice the images",
	  .kind = SCENARIO_RISK,
	  .suggest = twice_the_images },
	{ .name = "twice the rate",
	  .kind = SCENARIO_RISK,
	  .suggest = twice_the_rate },
	{ .name = "lost worker",
	  .kind = SCENARIO_RISK,
	  .suggest = lost_worker },
	{ .name = NULL },
};
