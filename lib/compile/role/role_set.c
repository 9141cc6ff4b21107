#include "compile/role/role_set.h"

#include "compile/role/lower.h"
#include "compile/role/unused_settings.h"

bool cast_resolve(struct cast *cast, const struct config *config,
		  struct catalog *catalog, const struct field_context *context)
{
	const struct workers_config *workers = &config->engine.workers;

	cast->config = config;
	cast->count = 0;
	for (enum role_kind kind = 0; kind < ROLES; kind++) {
		struct role *role = &cast->roles[cast->count];

		if (kind == ROLE_ENCODER ? !workers->encoder
					 : !workers->roles[kind])
			continue;
		if (!role_resolve(role, config, kind, catalog, context->arena,
				  context->error) ||
		    !memory_account(&cast->memories[cast->count++], role,
				    context->error))
			return false;
		role_note(context->notes, role);
	}
	return true;
}

bool cast_check_fit(const struct cast *cast, struct error *error)
{
	for (size_t i = 0; i < cast->count; i++)
		if (!cast->memories[i].fits)
			return memory_refuse(&cast->memories[i],
					     &cast->roles[i], error);
	return true;
}

bool cast_lower(struct cast *cast, struct engine_spec *engine,
		struct error *error)
{
	*engine = (struct engine_spec){ ENGINE_VERSION,
					.router = cast->config->router };
	if (!config_check_backend(cast->config, error))
		return false;
	for (size_t i = 0; i < cast->count; i++)
		if (!role_find_kernels(&cast->roles[i], error) ||
		    !lower_role(engine, &cast->roles[i], &cast->memories[i],
				error))
			return false;
	return true;
}
