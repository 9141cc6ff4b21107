#include "compile/role/role_set.h"

#include "compile/role/lower.h"
#include "compile/role/unused_settings.h"

static bool has_role(const struct config *config, enum role_kind kind)
{
	if (kind == ROLE_ENCODER)
		return config->engine.workers.encoder != NULL;
	return config->engine.workers.roles[kind] != NULL;
}

bool role_set_resolve(struct role_set *set, const struct config *config,
		      struct compile_cache *cache,
		      const struct field_context *context)
{
	set->config = config;
	set->count = 0;
	for (enum role_kind kind = 0; kind < ROLES; kind++) {
		struct role *role = &set->roles[set->count];

		if (!has_role(config, kind))
			continue;
		if (!role_resolve(role, config, kind, cache, context->arena,
				  context->error) ||
		    !memory_account(&set->memories[set->count++], role,
				    context->error))
			return false;
		unused_settings_note(context->notes, role);
	}
	return true;
}

bool role_set_check_fit(const struct role_set *set, struct error *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!set->memories[i].fits)
			return memory_refuse(&set->memories[i], &set->roles[i],
					     error);
	return true;
}

bool role_set_lower(struct role_set *set, struct engine_spec *engine,
		    struct error *error)
{
	*engine = (struct engine_spec){
		.version = ENGINE_VERSION,
		.router = set->config->router,
	};
	if (!config_check_backend(set->config, error))
		return false;
	for (size_t i = 0; i < set->count; i++)
		if (!role_find_kernels(&set->roles[i], error) ||
		    !lower_role(engine, &set->roles[i], &set->memories[i],
				error))
			return false;
	return true;
}
