#include "compile/estimate/resolve.h"

#include "compile/estimate/demand.h"
#include "compile/estimate/scaling_defaults.h"

/* The role that decodes comes last in a set, but for an encoder pool. */
static size_t decoding_role(const struct role_set *set)
{
	size_t last = set->count - 1;

	return set->roles[last].kind == ROLE_ENCODER ? last - 1 : last;
}

/*
 * Turns a kv_capacity_fraction load into the number of clients that fill that
 * share of the decoding workers' KV cache.
 */
static bool settle_kv_fraction(struct config *config,
			       const struct role_set *set,
			       struct compile_cache *cache, struct error *error)
{
	size_t last = decoding_role(set);
	const struct role *role = &set->roles[last];
	struct load *load = &config->traffic.load;
	struct demand_means means;

	if (load->type != LOAD_KV_FRACTION)
		return true;
	if (!demand_of(&means, &config->traffic, cache, error))
		return false;
	load->type = LOAD_CONCURRENCY;
	load->concurrency = kv_fraction_clients(
		load->fraction,
		(double)set->memories[last].kv_tokens *
			(double)(role->layout.ranks *
				 role->worker->parallelism.replicas),
		means.text_tokens + role_mean_image_tokens(role),
		means.output_tokens);
	return traffic_check(&config->traffic, NULL, error) ||
	       error_under(error, "traffic");
}

bool resolve_prediction(struct config *config, struct role_set *set,
			struct arena *role_set_arena, const json_t *root,
			struct compile_cache *cache,
			const struct field_context *context)
{
	struct error *error = context->error;
	struct field_context role_context = { .arena = role_set_arena,
					      .notes = context->notes,
					      .error = error };

	return config_read(config, root, context) &&
	       config_load_files(config, context) &&
	       role_set_resolve(set, config, cache, &role_context) &&
	       settle_kv_fraction(config, set, cache, error) &&
	       scaling_defaults_settle(set, root, cache, context);
}
