#include "compile/resolve.h"

#include "compile/estimate/demand.h"

/* The last language role is the one that decodes. */
static bool settle_kv_fraction(struct config *config, const struct cast *cast,
			       struct catalog *catalog, struct error *error)
{
	size_t last =
		cast->count - 1 - (config->engine.workers.encoder != NULL);
	const struct role *role = &cast->roles[last];
	struct load *load = &config->traffic.load;
	struct demand_means means;

	if (load->type != LOAD_KV_FRACTION)
		return true;
	if (!demand_of(&means, &config->traffic, catalog, error))
		return false;
	load->type = LOAD_CONCURRENCY;
	load->concurrency = kv_fraction_clients(
		load->fraction,
		(double)cast->memories[last].kv_tokens *
			(double)(role->layout.ranks *
				 role->worker->parallelism.replicas),
		means.text_tokens + role_mean_image_tokens(role),
		means.output_tokens);
	return traffic_check(&config->traffic, NULL, error) ||
	       error_under(error, "traffic");
}

bool resolve_prediction(struct config *config, struct cast *cast,
			struct arena *cast_arena, const json_t *root,
			struct catalog *catalog,
			const struct field_context *context)
{
	struct error *error = context->error;
	struct field_context casting = { cast_arena, context->notes, error };

	return config_read(config, root, context) &&
	       config_load_files(config, context) &&
	       cast_resolve(cast, config, catalog, &casting) &&
	       settle_kv_fraction(config, cast, catalog, error);
}
