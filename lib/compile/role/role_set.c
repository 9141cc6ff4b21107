#include "compile/role/role_set.h"

#include "compile/config/offload_config.h"
#include "compile/config/warning_note.h"
#include "compile/role/lower.h"
#include "compile/role/role_defaults.h"
#include "compile/role/startup.h"
#include "compile/role/unused_settings.h"
#include "compile/upkeep/lower_autoscaler.h"
#include "compile/upkeep/lower_faults.h"

static bool has_role(const struct config *config, enum role_kind kind)
{
	if (kind == ROLE_ENCODER)
		return config->engine.workers.encoder != NULL;
	return config->engine.workers.roles[kind] != NULL;
}

static void warn_of_context(json_t *notes, const struct role *role,
			    const struct memory *memory)
{
	const char *warning =
		memory->fits ? startup_warning(role, memory) : NULL;

	if (warning)
		json_append_printf(notes, WARNING_NOTE "%s", warning);
}

/* A size for the whole node is easily given where one for each GPU is meant. */
static void warn_of_host_memory(json_t *notes, const struct role *role,
				const struct memory *memory)
{
	static const double largest_node_gib = 4096;
	double gib = gib_from_bytes(memory->tiers.node_bytes);

	if (gib > largest_node_gib)
		json_append_printf(notes,
				   WARNING_NOTE
				   "the host cache of the %s workers takes "
				   "%.0f GiB of each node's RAM, and few nodes "
				   "have over %.0f; size_gib is for each GPU",
				   role_names[role->kind], gib,
				   largest_node_gib);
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
		    !memory_account(&set->memories[set->count], role,
				    context->error))
			return false;
		unused_settings_note(context->notes, role);
		if (role->model.unknown_warning)
			json_append_printf(context->notes, WARNING_NOTE "%s",
					   role->model.unknown_warning);
		warn_of_host_memory(context->notes, role,
				    &set->memories[set->count]);
		warn_of_context(context->notes, role,
				&set->memories[set->count++]);
	}
	if (!config->autoscaler)
		return true;

	struct fleet_shape fleet = role_set_shape(set);

	/* The KV link depends on how far the fleet may grow. */
	return autoscaler_take_defaults(config, &fleet, context) &&
	       role_find_link(&set->roles[0], context->error);
}

struct fleet_shape role_set_shape(const struct role_set *set)
{
	struct autoscaler_config *autoscaler = set->config->autoscaler;
	struct fleet_shape fleet = { 0 };

	for (size_t i = 0; i < set->count; i++) {
		const struct role *role = &set->roles[i];
		int64_t replicas = role->worker->parallelism.replicas;
		int64_t most = replicas;

		if (autoscaler && role->kind != ROLE_ENCODER)
			most = max64(most,
				     autoscaler_role(autoscaler, role->kind)
					     ->max_replicas);
		fleet.roles[role->kind] = (struct role_shape){
			.hardware = role->gpu.name,
			.gpus_per_node = role->gpu.gpus_per_node,
			.replicas = replicas,
			.most_replicas = most,
			.gpus = role_gpus(role),
			.schedulers = role->layout.ranks * role->layout.stages,
			.weights_bytes =
				(double)set->memories[i].weights_bytes *
				(double)role_gpus(role),
		};
	}
	return fleet;
}

bool role_set_check_fit(const struct role_set *set, struct error *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!set->memories[i].fits)
			return memory_refuse(&set->memories[i], &set->roles[i],
					     error);
	return true;
}

/* Returns a role's section with all that was settled for it, in its arena. */
static struct worker_config *pinned_worker(const struct role *role,
					   const struct memory *memory,
					   int64_t engine_context)
{
	struct worker_config *worker =
		arena_copy(role->arena, role->worker, sizeof(*worker));

	if (lower_context(role, memory) != engine_context)
		worker->context_length = lower_context(role, memory);
	if (role->backend->defaults->sizes_by_given_sequences)
		worker->scheduler.max_sequences =
			role->given->scheduler.max_sequences;
	if (!offload_host(&role->given->kv_cache))
		worker->kv_cache.host_offload = NULL;
	return worker;
}

json_t *role_set_config(const struct role_set *set)
{
	struct config config = *set->config;
	struct engine_config *engine = &config.engine;

	if (engine->context_length == UNSET)
		engine->context_length =
			lower_context(&set->roles[0], &set->memories[0]);
	for (size_t i = 0; i < set->count; i++) {
		const struct role *role = &set->roles[i];

		if (role->kind != ROLE_ENCODER)
			engine->workers.roles[role->kind] =
				pinned_worker(role, &set->memories[i],
					      engine->context_length);
	}
	return config_write(&config);
}

static bool check_shared_tiers(const struct engine_spec *engine,
			       struct error *error)
{
	const struct worker_spec *prefill = engine->workers[ROLE_PREFILL];
	const struct worker_spec *decode = engine->workers[ROLE_DECODE];

	if (!prefill ||
	    offload_specs_agree(prefill->offload, prefill->kv.block_size,
				decode->offload, decode->kv.block_size, error))
		return true;
	error_hint(error, "give both roles the same layout and keys, with a "
			  "size in blocks; or leave the tier to prefill");
	return error_under(error, "engine");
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

	struct fleet_shape fleet = role_set_shape(set);
	struct arena *arena = set->roles[0].arena;

	if (set->config->autoscaler)
		engine->autoscaler = lower_autoscaler(set->config, arena);
	return lower_faults(&engine->faults, set->config, &fleet, arena,
			    error) &&
	       check_shared_tiers(engine, error);
}
