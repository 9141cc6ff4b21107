#include "compile/space/ceiling.h"

#include "base/number.h"

static const char *const paths[LANGUAGE_ROLES] = {
	[ROLE_AGGREGATED] = "autoscaler.max_replicas",
	[ROLE_PREFILL] = "autoscaler.prefill.max_replicas",
	[ROLE_DECODE] = "autoscaler.decode.max_replicas",
};

bool ceiling_is_needed(const json_t *config)
{
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (json_is_integer(json_at(config, paths[role])))
			return false;
	return json_is_object(json_at(config, "autoscaler")) &&
	       !json_is_integer(json_at(config, "autoscaler.max_gpus"));
}

struct ceiling ceiling_of(const struct fleet_shape *shape, int64_t budget_gpus)
{
	const struct role_shape *encoder = &shape->roles[ROLE_ENCODER];
	int64_t room = budget_gpus - encoder->replicas * encoder->gpus;
	int64_t at_start = 0;
	struct ceiling ceiling;

	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		at_start +=
			shape->roles[role].replicas * shape->roles[role].gpus;
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		ceiling.replicas[role] = shape->roles[role].replicas *
					 max64(room, at_start) / at_start;
	return ceiling;
}

void ceiling_apply(const struct ceiling *ceiling, json_t *config)
{
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (ceiling->replicas[role])
			json_put_at(config, paths[role],
				    json_integer(ceiling->replicas[role]));
}
