/*
 * Finds the fit of each kernel in a role's forward pass, and sums their times
 * into curves. Both results are cached, because many candidates of a search
 * share them.
 */
#include <string.h>

#include "compile/forward/curves.h"
#include "compile/forward/fit_lookup.h"
#include "compile/forward/power_curves.h"
#include "compile/forward/resource_curves.h"
#include "compile/role/role.h"

/*
 * The relative error that a curve may have. Fits step at every tile and wave,
 * and are only good to a few percent, so their curves can be coarser.
 */
static const double fit_tolerance = 0.008;
static const double roofline_tolerance = 0.0005;

/* A pass with its kernels' fits, and the curves of its time. */
struct priced_pass {
	struct forward forward;
	struct cost_model curves;
	struct resource_times *resource_times;
	struct power_spec *power; /* may be NULL */
	struct surface context;	  /* a drafter's; see curves_of_context() */
	const char *key;	  /* under which the cache has it */
};

/* Returns a cache key of all that sets a pass's time, except calibration. */
static const char *pass_key(const struct role *role)
{
	const struct layout *layout = &role->layout;
	const struct estimator_config *estimator = &role->estimator;
	int64_t numbers[] = { role->config->engine.backend,
			      role->model.layers.count > 0,
			      role->model.tower != NULL,
			      layout->tensor,
			      layout->ranks,
			      layout->prefill_context,
			      layout->decode_context,
			      layout->stages,
			      layout->moe_tensor,
			      layout->moe_expert,
			      layout->redundant_experts,
			      layout->tower_tensor,
			      layout->exchange,
			      layout->prefill_dtype,
			      layout->decode_dtype,
			      layout->triton_attention,
			      estimator->gemm_quant_mode,
			      estimator->moe_quant_mode,
			      role->model.float32,
			      role->gpu.peer_copies,
			      role_uses_fits(role) };
	const struct engine_config *engine = &role->config->engine;
	unsigned long long settings =
		hash_bytes((const char *)numbers, sizeof(numbers));

	return arena_printf(
		role->arena, "pass %s\n%s\n%s\n%s\n%llx", engine->model,
		engine->model_overrides ? engine->model_overrides : "",
		role_hardware(role), role_platform(role).version, settings);
}

/* Returns a cache key of all that sets a drafter's time, except calibration. */
static const char *drafter_key(const struct role *role)
{
	struct buffer text = { 0 };
	json_t *keys = field_write(
		&(struct field){ .type = FIELD_SECTION,
				 .fields = speculation_config_fields },
		role->draft->config);

	json_object_del(keys, "num_speculative_tokens");
	json_write(&text, keys, JSON_LINE);

	const char *key = arena_printf(role->arena, "%s\n%s", pass_key(role),
				       buffer_string(&text));

	buffer_release(&text);
	json_decref(keys);
	return key;
}

/*
 * Returns a pass with each kernel bound to its fit, or NULL on failure.
 * Calibration does not change the choice of fits, so it is not in the key.
 */
static const struct forward *bound_pass(const struct role *role,
					struct forward forward, const char *key,
					struct error *error)
{
	const struct forward *known = compile_cache_find(role->cache, key);

	if (known)
		return known;
	forward_copy_lists(&forward, &role->cache->arena);
	if (role_uses_fits(role) &&
	    !fit_lookup_bind(&forward, &role->gpu, role->config->engine.backend,
			     role->cache, error))
		return NULL;
	return compile_cache_add(role->cache, key, &forward, sizeof(forward));
}

static double tolerance_of(const struct role *role)
{
	return role_uses_fits(role) ? fit_tolerance : roofline_tolerance;
}

static struct priced_pass price_pass(const struct role *role,
				     const struct forward *bound,
				     const char *key)
{
	struct arena *arena = &role->cache->arena;
	struct priced_pass pass = { .forward = *bound,
				    .key = arena_string(arena, key) };
	double tolerance = tolerance_of(role);

	forward_copy_lists(&pass.forward, arena);
	calibrated_scale(&role->calibrated, &pass.forward);
	pass.curves = curves_of(&pass.forward, &role->gpu, tolerance, arena);
	pass.resource_times =
		resource_curves_of(&pass.forward, &role->gpu, arena);
	pass.context =
		curves_of_context(&pass.forward, &role->gpu, tolerance, arena);
	return pass;
}

/* Prices *forward, and gives it the ops that have fits. NULL is a failure. */
static const struct priced_pass *find_pass(const struct role *role,
					   struct forward *forward,
					   const char *bound_key,
					   struct error *error)
{
	unsigned long long factors =
		hash_bytes((const char *)role->calibrated.values,
			   FACTORS * sizeof(double));
	const char *key =
		arena_printf(role->arena, "%s %llx", bound_key, factors);
	const struct priced_pass *known = compile_cache_find(role->cache, key);

	if (!known) {
		const struct forward *bound =
			bound_pass(role, *forward, bound_key, error);

		if (!bound)
			return NULL;

		const struct power_fits *power =
			compile_cache_power_fits(role->cache, error);

		if (!power)
			return NULL;

		struct priced_pass pass = price_pass(role, bound, key);

		pass.power = power_curves_of(&pass.forward, &role->gpu, power,
					     &role->cache->arena);
		known = compile_cache_add(role->cache, key, &pass,
					  sizeof(pass));
	}
	memcpy(forward->lists, known->forward.lists, sizeof(forward->lists));
	return known;
}

/* Returns a pass's curves with one more for each width that its rows have. */
static const struct cost_model *with_widths(const struct role *role,
					    const struct priced_pass *pass)
{
	struct arena *arena = &role->cache->arena;
	struct cost_model *curves =
		arena_copy(arena, &pass->curves, sizeof(*curves));
	struct wide_surface wide[DRAFTS_MAX + 2];
	struct wide_rows rows = { 0 };
	size_t count = 0;

	if (role_uses_fits(role) && role->kv_dtype == KV_BFLOAT16)
		rows.query_tile = role->defaults.drafts.query_tile;
	for (int64_t width = 2; width <= ROW_WIDTH_MAX; width++) {
		if (!draft_has_width(role->draft, width))
			continue;

		const char *key = arena_printf(role->arena, "%s width %lld",
					       pass->key, (long long)width);
		const struct wide_surface *known =
			compile_cache_find(role->cache, key);

		if (known) {
			wide[count++] = *known;
			continue;
		}
		rows.width = width;
		wide[count] = curves_of_width(&pass->forward, &role->gpu,
					      tolerance_of(role), curves, rows,
					      arena);
		compile_cache_add(role->cache, key, &wide[count++],
				  sizeof(*wide));
	}
	curves->wide_attention.items =
		arena_copy(arena, wide, count * sizeof(*wide));
	curves->wide_attention.count = count;
	return curves;
}

static bool find_drafter_kernels(struct role *role, struct error *error)
{
	struct draft_plan *draft = role->draft;
	const struct priced_pass *pass =
		find_pass(role, &draft->forward, drafter_key(role), error);

	if (!pass)
		return false;
	draft->curves = with_widths(role, pass);
	draft->context_curve = pass->context;
	role->power = power_with_drafter(role->power, pass->power, role->arena);
	return true;
}

bool role_find_kernels(struct role *role, struct error *error)
{
	if (role->worker->timing.type != TIMING_DEFAULT)
		return true;

	const struct priced_pass *pass =
		find_pass(role, &role->forward, pass_key(role), error);

	if (!pass)
		return false;
	role->curves = &pass->curves;
	role->resource_times = pass->resource_times;
	role->power = pass->power;
	if (!role->draft)
		return true;
	role->curves = with_widths(role, pass);
	return !role->draft->model.layers.count ||
	       find_drafter_kernels(role, error);
}
