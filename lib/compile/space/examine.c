#include "compile/space/examine.h"

#include <string.h>
#include <sys/stat.h>

#include "compile/role/lower.h"
#include "compile/role/startup.h"
#include "compile/space/bill.h"
#include "predict/run_length.h"
#include "predict/slowdown.h"

/*
 * Returns a new configuration in which to examine a variant. The other roles go
 * back to their defaults, but for their timing, so that no fault of theirs is
 * blamed on this variant.
 */
static json_t *config_for(const struct space *space,
			  const struct variant *variant)
{
	struct candidate candidate = { 0 };

	candidate.points[SCOPE_ALL] = variant->shared_point;
	candidate.points[variant->scope] = variant->point;

	json_t *config = legality_config(space, &candidate);

	/* A prediction that --what-if sizes need not mention its workers. */
	if (!json_at(config, "engine.workers"))
		json_put_at(config, "engine.workers", json_object());

	json_t *workers = json_at(config, "engine.workers");

	for (int64_t role = 0; role < LANGUAGE_ROLES; role++) {
		if (role == variant->scope || !space->has_role[role])
			continue;

		json_t *worker = json_at(workers, role_names[role]);

		json_put(workers, role_names[role],
			 json_pack("{s:O*}", "timing",
				   json_at(worker, "timing")));
	}
	if (variant->scope != SCOPE_LOAD)
		json_object_del(config, "router");

	/* A trial fits them to its own fleet; see placement.h. */
	json_object_del(config, "faults");
	return config;
}

/*
 * Makes an error the reason to skip a variant, and clears the error. Returns
 * true, because the search goes on.
 */
static bool skip(struct legality *legality, struct variant *variant,
		 enum skip reason, struct error *error)
{
	variant->skip = reason;
	variant->why = arena_printf(&legality->arena, "%s%s%s", error->key,
				    *error->key ? ": " : "", error->message);
	*error = (struct error){ 0 };
	return true;
}

/*
 * Without chunked prefill, a mean prompt must fit in the token budget of one
 * pass, unless the backend runs a longer prompt in a pass of its own.
 */
static bool check_prompt(const struct role *role, struct error *error)
{
	const struct engine_config *engine = &role->config->engine;
	const struct source *source = &role->config->traffic.source;

	if (engine->enable_chunked_prefill ||
	    backend_traits((enum backend)engine->backend)
		    ->scheduling.runs_prompts_over_budget ||
	    source->type != SOURCE_SYNTHETIC || role->kind == ROLE_DECODE ||
	    role->kind == ROLE_ENCODER)
		return true;

	double tokens = role_mean_image_tokens(role) +
			traffic_mean_input(&role->config->traffic);

	if (tokens <= (double)role->worker->scheduler.max_batched_tokens)
		return true;
	error_key(error, "scheduler.max_batched_tokens",
		  "is below a mean prompt's %.0f tokens, and prefill is "
		  "not chunked",
		  tokens);
	return config_blame(role->kind, error);
}

/*
 * A mean request must fit in the context and in the KV cache. Otherwise its
 * reply would be cut short, and the candidate would pass for a fast one.
 */
static bool check_request(const struct role *role, const struct memory *memory,
			  struct error *error)
{
	const struct source *source = &role->config->traffic.source;
	double tokens = role_mean_request_tokens(role);

	if (role->kind == ROLE_ENCODER || tokens == UNSET)
		return true;

	int64_t context = lower_context(role, memory);

	/* A prefill worker holds only the first token of the reply. */
	if (role->kind == ROLE_PREFILL && source->type == SOURCE_SYNTHETIC)
		tokens += 1 - traffic_mean_output(&role->config->traffic);
	if (context != UNSET && tokens > (double)context) {
		error_key(error, "context_length",
			  "is below a mean request's %.0f tokens", tokens);
		return config_blame(role->kind, error);
	}
	if (tokens <
	    (double)(memory->kv_tokens - role->worker->kv_cache.block_size))
		return true;
	error_key(error, "kv_cache",
		  "holds %lld tokens, and a mean request has %.0f",
		  (long long)memory->kv_tokens, tokens);
	return config_blame(role->kind, error);
}

/* A skipped line has no hint, so this spares the search for a cure. */
static bool check_startup(const struct role *role, const struct memory *memory,
			  struct error *error)
{
	struct refusal refusal;

	if (memory->fits || startup_check(role, memory, &refusal))
		return true;
	error_set(error, "%s", refusal.text);
	return config_blame(role->kind, error);
}

/* Builds the model of one replica, from which the estimate takes its times. */
static bool price(struct legality *legality, struct variant *variant,
		  struct role *role, const struct memory *memory,
		  struct error *error)
{
	struct demand_means means;

	if (!role_find_kernels(role, error) ||
	    !demand_of(&means, &role->config->traffic, legality->cache, error))
		return false;
	variant->replica =
		arena_alloc(&legality->arena, sizeof(*variant->replica));
	return replica_model_build(variant->replica, role, memory, &means,
				   error) ||
	       skip(legality, variant, SKIP_MEMORY, error);
}

static bool keep_shared_offload(struct legality *legality,
				struct variant *variant, struct role *role,
				const struct memory *memory,
				struct error *error)
{
	struct engine_spec engine = { 0 };

	if ((role->kind != ROLE_PREFILL && role->kind != ROLE_DECODE) ||
	    !(memory->tiers.host.shared || memory->tiers.storage.shared))
		return true;
	if (!role_find_kernels(role, error))
		return false;
	if (!lower_role(&engine, role, memory, error))
		return skip(legality, variant, SKIP_MEMORY, error);

	const struct worker_spec *worker = engine.workers[role->kind];
	struct offload_spec *offload =
		arena_copy(&legality->arena, worker->offload, sizeof(*offload));

	if (offload->storage)
		offload->storage =
			arena_copy(&legality->arena, offload->storage,
				   sizeof(*offload->storage));
	variant->shared_offload = offload;
	variant->block_size = worker->kv.block_size;
	return true;
}

/* Returns whether a limit is left to the engine, which picks a listed one. */
static bool repeats_limit(struct legality *legality, const struct role *role,
			  const json_t *root, const char *key, int64_t value)
{
	const char *path = role_path(role->kind, key, &legality->scratch);

	return !json_is_integer(json_at(root, path)) &&
	       space_lists(legality->space, path, value);
}

static bool repeats_limits(struct legality *legality, const struct role *role,
			   const json_t *root)
{
	const struct scheduler_config *limits = &role->worker->scheduler;

	if (repeats_limit(legality, role, root, "scheduler.max_batched_tokens",
			  limits->max_batched_tokens))
		return true;
	return !role->backend->defaults->sizes_by_given_sequences &&
	       repeats_limit(legality, role, root, "scheduler.max_sequences",
			     limits->max_sequences);
}

/* An engine that speculates may run only a few dozen requests by default. */
static bool is_throttled(struct legality *legality, const struct role *role,
			 const json_t *root)
{
	static const int64_t usual_sequences = 256;
	const char *path = role_path(role->kind, "scheduler.max_sequences",
				     &legality->scratch);

	return role->config->engine.speculation && role->kind != ROLE_ENCODER &&
	       !json_at(root, path) &&
	       role->worker->scheduler.max_sequences < usual_sequences;
}

static bool examine_role(struct legality *legality, struct variant *variant,
			 struct config *config, const json_t *root,
			 const struct field_context *context)
{
	enum role_kind kind = (enum role_kind)variant->scope;
	struct error *error = context->error;
	struct role role;
	struct memory memory;

	if (kind == ROLE_ENCODER) {
		variant->worker.gpus = config->engine.workers.encoder->tensor;
		variant->replicas = config->engine.workers.encoder->replicas;
	} else {
		const struct parallelism_config *sizes =
			&config->engine.workers.roles[kind]->parallelism;

		variant->worker.gpus = parallelism_gpus(sizes);
		variant->replicas = sizes->replicas;
	}
	/* legality_check() will skip it for its GPUs, so spare the rest. */
	if (variant->worker.gpus >
	    legality->search->goal.constraints.max_candidate_gpus)
		return true;
	if (!config_check_roles(config, root, error) ||
	    !config_check_backend(config, error))
		return skip(legality, variant, SKIP_SETTINGS, error);
	if (!config_load_files(config, context) ||
	    !role_load(&role, config, kind, legality->cache, context->arena,
		       error))
		return false;
	if (!role_lay_out(&role, role.worker->parallelism.tensor, error))
		return skip(legality, variant, SKIP_LAYOUT, error);
	variant->worker = bill_worker_share(&role);
	if (kind == ROLE_PREFILL &&
	    config->engine.kv_transfer->bandwidth_gb_per_second == UNSET)
		variant->linked_gpus = gpu_linked(&role.gpu);
	variant->repeats = repeats_limits(legality, &role, root);
	variant->throttled = is_throttled(legality, &role, root);
	if (!memory_account(&memory, &role, error))
		return skip(legality, variant, SKIP_MEMORY, error);
	if (memory.shortfall_bytes && !startup_rejects_gpu(&role, &memory) &&
	    !memory_refuse(&memory, &role, error))
		return skip(legality, variant, SKIP_MEMORY, error);
	if (!check_startup(&role, &memory, error))
		return skip(legality, variant, SKIP_STARTUP, error);
	if (!check_request(&role, &memory, error) ||
	    !check_prompt(&role, error))
		return skip(legality, variant, SKIP_REQUEST, error);
	if (!keep_shared_offload(legality, variant, &role, &memory, error))
		return false;
	return !legality->prices || variant->skip ||
	       price(legality, variant, &role, &memory, error);
}

static bool load_is_searched(const struct legality *legality)
{
	return space_varies(legality->space, "traffic.load") ||
	       space_varies(legality->space, "traffic.scale.rate");
}

/*
 * A target that seeks the fewest GPUs or the lowest cost must know how much is
 * to be served. Otherwise the winner would just be the one with the least load.
 */
static bool check_demand_is_fixed(const struct legality *legality,
				  const struct config *config,
				  struct error *error)
{
	const struct goal *goal = &legality->search->goal;
	int load = config->traffic.load.type;
	bool load_varies = load == LOAD_KV_FRACTION || load == LOAD_CAPACITY ||
			   load_is_searched(legality);

	if (!target_seeks_least((enum target)goal->target) ||
	    goal->constraints.min_goodput_rps != UNSET ||
	    (!load_varies && (load == LOAD_CONCURRENCY ||
			      config->evaluation.sla.attainment != UNSET)))
		return true;
	error_key(error, "target", "%s needs to know how much is to be served",
		  target_names[goal->target]);
	return error_hint(
		error,
		"add evaluation.sla.attainment or constraints.min_goodput_rps, "
		"or use one fixed concurrency");
}

static bool check_billing(const struct goal *goal, const struct config *config,
			  struct error *error)
{
	if (!goal->constraints.whole_nodes || !config->autoscaler)
		return true;
	error_key(error, "constraints.whole_nodes",
		  "cannot bill a fleet that an autoscaler changes");
	return error_hint(error, "remove one of the two");
}

static bool check_offered_rate(const struct goal *goal,
			       const struct offered_load *load,
			       struct error *error)
{
	if (load->type == LOAD_CONCURRENCY || load->type == LOAD_KV_FRACTION ||
	    load->type == LOAD_CAPACITY ||
	    goal->constraints.min_goodput_rps <= load->rps)
		return true;
	error_key(error, "optimization.constraints.min_goodput_rps",
		  "is above the %g requests/s that are offered", load->rps);
	return error_hint(error, "lower it, or raise the load");
}

/* Compile reads a search's trace, and then aisim-trace does for each spec. */
static bool check_trace_rereads(const struct source *source,
				struct error *error)
{
	struct stat status;

	if (source->type != SOURCE_TRACE)
		return true;

	const char *path = source->paths.items[0];

	if (strcmp(path, "-") != 0 &&
	    (stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
	     S_ISDIR(status.st_mode)))
		return true;
	error_key(error, "traffic.source.paths",
		  "'%s' can be read only once, and a search reads its trace "
		  "many times",
		  path);
	return error_hint(error, "save the trace in a file, and name that");
}

static bool examine_load(struct legality *legality, struct variant *variant,
			 const struct config *config, struct error *error)
{
	struct demand_means means;

	if (!check_trace_rereads(&config->traffic.source, error) ||
	    !demand_of(&means, &config->traffic, legality->cache, error))
		return false;

	struct standard standard = { .goal = &legality->search->goal,
				     .sla = &config->evaluation.sla };

	/* A closed load grows only to settle a doubt about a limit. */
	variant->grows = run_can_grow(&config->traffic, &standard) &&
			 (traffic_offered_rps(&config->traffic) != UNSET ||
			  standard_has_limits(&standard));
	variant->has_slack = run_has_slack(&config->traffic, &standard);
	variant->elastic = config->autoscaler;
	variant->load = offered_load_of(&config->traffic, &means);
	variant->think_ms = means.think_ms;
	variant->sla = config->evaluation.sla;
	if (!goal_check(&legality->search->goal, &config->evaluation, error) ||
	    !check_billing(&legality->search->goal, config, error) ||
	    !check_demand_is_fixed(legality, config, error))
		return error_under(error, "optimization");
	if (check_offered_rate(&legality->search->goal, &variant->load, error))
		return true;
	/* Too low a rate is a fault of the file only if no other is tried. */
	if (!load_is_searched(legality))
		return false;
	return skip(legality, variant, SKIP_SETTINGS, error);
}

/*
 * A search may vary the router's policy beside a key that only one policy
 * takes. That skips some candidates, and is no fault of the file. So this
 * checks the router ahead of the rest, and takes one with such a conflict out
 * of root.
 */
static void examine_router(struct legality *legality, struct variant *variant,
			   json_t *root)
{
	static const struct field unchecked = { .type = FIELD_SECTION,
						.fields = router_fields };
	const json_t *given = json_at(root, "router");
	struct router_spec router = { 0 };
	struct error conflict = { 0 };
	struct field_context context = { .arena = &legality->scratch,
					 .error = &conflict };

	if (!field_read(&unchecked, given, &router, &context))
		return;
	variant->router = router.policy;
	if (router_check(&router, given, &conflict))
		return;
	error_under(&conflict, "router");
	skip(legality, variant, SKIP_SETTINGS, &conflict);
	json_object_del(root, "router");
}

bool examine_variant(struct legality *legality, struct variant *variant,
		     struct error *error)
{
	struct field_context context = { .arena = &legality->scratch,
					 .error = error };
	json_t *root = config_for(legality->space, variant);
	struct config config;

	if (variant->scope == SCOPE_LOAD)
		examine_router(legality, variant, root);

	bool ok = config_read_keys(&config, root, &context);

	if (ok && variant->scope != SCOPE_LOAD)
		ok = examine_role(legality, variant, &config, root, &context);
	else if (ok && variant->skip == SKIP_NONE)
		ok = examine_load(legality, variant, &config, error);
	json_decref(root);
	arena_reset(&legality->scratch);
	return ok;
}
