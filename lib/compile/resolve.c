#include "compile/resolve.h"

#include "compile/estimate/demand.h"

/* The last language role is the one that decodes. */
static bool settle_kv_fraction(struct config *config,
			       const struct role_set *set,
			       struct compile_cache *cache, struct error *error)
{
	size_t last = set->count - 1 - (config->engine.workers.encoder != NULL);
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
	struct field_context casting = { role_set_arena, context->notes,
					 error };

	return config_read(config, root, context) &&
	       config_load_files(config, context) &&
	       role_set_resolve(set, config, cache, &casting) &&
	       settle_kv_fraction(config, set, cache, error);
}
