/*
 * Finds the fit of each kernel in a role's forward pass, and sums their times
 * into curves. Both results are cached, because many candidates of a search
 * share them.
 */
#include "compile/forward/curves.h"
#include "compile/forward/fit_lookup.h"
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
			      layout->stages,
			      layout->moe_tensor,
			      layout->moe_expert,
			      layout->tower_tensor,
			      layout->exchange,
			      layout->prefill_dtype,
			      layout->decode_dtype,
			      estimator->gemm_quant_mode,
			      estimator->moe_quant_mode,
			      role->model.float32,
			      role_uses_fits(role) };
	const struct engine_config *engine = &role->config->engine;
	unsigned long long settings =
		hash_bytes((const char *)numbers, sizeof(numbers));

	return arena_printf(
		role->arena, "pass %s\n%s\n%s\n%s\n%llx", engine->model,
		engine->model_overrides ? engine->model_overrides : "",
		role_hardware(role), role_platform(role).version, settings);
}

/*
 * Returns the role's pass with each kernel bound to its fit, or NULL on
 * failure. Calibration does not change the choice of fits, so it is not in the
 * key.
 */
static const struct forward *bound_pass(const struct role *role,
					const char *key, struct error *error)
{
	const struct forward *known = compile_cache_find(role->cache, key);

	if (known)
		return known;

	struct forward forward = role->forward;

	forward_copy_lists(&forward, &role->cache->arena);
	if (role_uses_fits(role) &&
	    !fit_lookup_bind(&forward, &role->gpu, role->config->engine.backend,
			     role->cache, error))
		return NULL;
	return compile_cache_add(role->cache, key, &forward, sizeof(forward));
}

static struct priced_pass price_pass(const struct role *role,
				     const struct forward *bound)
{
	struct arena *arena = &role->cache->arena;
	struct priced_pass pass = { .forward = *bound };
	double tolerance =
		role_uses_fits(role) ? fit_tolerance : roofline_tolerance;

	forward_copy_lists(&pass.forward, arena);
	calibrated_scale(&role->calibrated, &pass.forward);
	pass.curves = curves_of(&pass.forward, &role->gpu, tolerance, arena);
	return pass;
}

bool role_find_kernels(struct role *role, struct error *error)
{
	if (role->worker->timing.type != TIMING_DEFAULT)
		return true;

	unsigned long long factors =
		hash_bytes((const char *)role->calibrated.values,
			   FACTORS * sizeof(double));
	const char *bound_key = pass_key(role);
	const char *key =
		arena_printf(role->arena, "%s %llx", bound_key, factors);
	const struct priced_pass *known = compile_cache_find(role->cache, key);

	if (!known) {
		const struct forward *bound =
			bound_pass(role, bound_key, error);

		if (!bound)
			return false;

		struct priced_pass pass = price_pass(role, bound);

		known = compile_cache_add(role->cache, key, &pass,
					  sizeof(pass));
	}
	role->forward = known->forward;
	role->curves = &known->curves;
	return true;
}
