/* Looks up the names in a configuration, and settles a role's settings. */
#include "backend/state_type.h"
#include "compile/role/layout.h"
#include "compile/role/precisions.h"
#include "compile/role/role_defaults.h"
#include "compile/vision/sizing.h"

static bool resolve_geometry(struct role *role, struct error *error)
{
	struct sizing sizing = { .config = role->config,
				 .backend = role->backend,
				 .version = role_platform(role).version,
				 .model = &role->model,
				 .geometry = &role->geometry };

	return sizing_settle(&sizing, role->arena, error);
}

static int own_or(int own, int inherited)
{
	return own == UNSET ? inherited : own;
}

static struct estimator_config
settle_estimator(const struct estimator_config *own,
		 const struct estimator_config *engine)
{
	return (struct estimator_config){
		.gemm_quant_mode =
			own_or(own->gemm_quant_mode, engine->gemm_quant_mode),
		.moe_quant_mode =
			own_or(own->moe_quant_mode, engine->moe_quant_mode),
		.fmha_quant_mode =
			own_or(own->fmha_quant_mode, engine->fmha_quant_mode),
		.kvcache_quant_mode = own_or(own->kvcache_quant_mode,
					     engine->kvcache_quant_mode),
		.attention_kernel =
			own_or(own->attention_kernel, engine->attention_kernel),
		.database_mode =
			own_or(own->database_mode, engine->database_mode),
		.redundant_experts = own->redundant_experts == UNSET
					     ? engine->redundant_experts
					     : own->redundant_experts,
		.moe_backend = own_or(own->moe_backend, engine->moe_backend),
	};
}

/* An encoder without timing of its own takes the workers' vision_ms, if any. */
static struct timing_config encoder_timing_of(const struct config *config)
{
	const struct workers_config *workers = &config->engine.workers;
	const struct worker_config *front =
		workers->roles[config_front(config)];
	const struct encoder_timing *own = workers->encoder->timing;
	struct timing_config timing = {
		.type = TIMING_DEFAULT,
		.vision_ms = front->timing.vision_ms,
		.estimator = {
			.gemm_quant_mode = UNSET,
			.moe_quant_mode = UNSET,
			.fmha_quant_mode = UNSET,
			.kvcache_quant_mode = UNSET,
			.attention_kernel = UNSET,
			.database_mode = UNSET,
			.moe_backend = UNSET,
			.redundant_experts = UNSET,
		},
	};

	if (own) {
		timing.type = own->type;
		timing.prefill_ms = own->forward_ms;
		timing.vision_ms = own->vision_ms;
	} else if (timing.vision_ms != UNSET) {
		timing.type = TIMING_FIXED;
	}
	return timing;
}

/* An encoder server is priced as a worker that has only the tower. */
static struct worker_config *encoder_as_worker(const struct config *config,
					       struct arena *arena)
{
	const struct encoder_config *encoder = config->engine.workers.encoder;
	struct worker_config worker = {
		.hardware = encoder->hardware,
		.parallelism = {
			.replicas = encoder->replicas,
			.tensor = encoder->tensor,
			.pipeline = 1,
			.attention_data = 1,
			.prefill_context = 1,
			.decode_context = 1,
			.moe_tensor = UNSET,
			.moe_expert = UNSET,
		},
		.timing = encoder_timing_of(config),
		.frontend = encoder->frontend,
		.host_profile = encoder->host_profile,
		.cpu_cores = encoder->cpu_cores,
		.api_servers = UNSET,
		.stream_interval = UNSET,
		.vision = { .processor_device = PROCESSOR_CPU, .processor_cache_gib = UNSET, .decode_threads = UNSET, .processor_threads = UNSET },
	};

	return arena_copy(arena, &worker, sizeof(worker));
}

static bool resolve_model(struct role *role, struct error *error)
{
	const struct engine_config *engine = &role->config->engine;
	const struct model *model =
		compile_cache_model(role->cache, engine->model, error);

	if (!model) {
		/* An error inside the model's file keeps its own key. */
		if (!error->file[0])
			error_under(error, "engine.model");
		return false;
	}
	model = compile_cache_model_with(role->cache, engine->model,
					 engine->model_overrides, error);
	if (!model)
		return error_under(error, "engine.model_overrides");
	if (!model->layers.count)
		return error_key(error, "engine.model",
				 "not supported: of %s, only the vision tower "
				 "is modelled",
				 model->architecture);
	role->model = *model;
	role->model.float32 = engine->dtype == MODEL_DTYPE_FLOAT32;
	/* The layers are copied, because the role changes their precisions. */
	role->model.layers.items =
		arena_copy(role->arena, model->layers.items,
			   model->layers.count * sizeof(struct layer_kind));
	if (engine->multimodal == MULTIMODAL_OFF)
		role->model.tower = NULL;
	if (!resolve_geometry(role, error))
		return false;
	if (engine->workers.encoder && !role->model.tower) {
		error_set(error, "%s has no vision tower to run there",
			  engine->model);
		error_hint(
			error,
			"remove the encoder, or name a vision-language model");
		return config_blame(ROLE_ENCODER, error);
	}
	if (engine->workers.encoder)
		role->pooled_embedding_bytes =
			forward_embedding_bytes(&role->model);
	if (role->model.tower)
		role->patch_values = role->model.tower->patch_values;
	if (role->kind == ROLE_ENCODER)
		role->model.layers.count = 0;
	else if (engine->workers.encoder)
		role->model.tower = NULL;
	return true;
}

/* A saved candidate may have built-in rows, measured on Qwen3-VL's processor.
 */
static bool check_builtin_host(const struct role *role, struct error *error)
{
	const struct frontend_config *frontend = role->worker->frontend;
	const struct image_geometry *geometry = &role->geometry;

	if (!frontend || !frontend->builtin ||
	    (role->model.tower &&
	     geometry->resize == geometry_qwen3_vl.resize &&
	     geometry->patch_pixels == geometry_qwen3_vl.patch_pixels))
		return true;
	error_key(error, "host_profile",
		  "the built-in times are for Qwen3-VL's image processor, "
		  "which %s does not have",
		  role->config->engine.model);
	error_hint(error, "name a table in its place, and fill that with: "
			  "aisim-collect host --config FILE");
	return config_blame(role->kind, error);
}

/* Blames the key that named the GPU, unless the fault is in the GPU's file. */
static bool blame_hardware(const struct config *config, enum role_kind kind,
			   struct error *error)
{
	const struct workers_config *workers = &config->engine.workers;
	const char *own = kind == ROLE_ENCODER ? workers->encoder->hardware
					       : workers->roles[kind]->hardware;

	if (error->file[0])
		return false;
	error_under(error, "hardware");
	return own ? config_blame(kind, error) : error_under(error, "engine");
}

static bool resolve_gpu(struct role *role, struct error *error)
{
	const struct evaluation *evaluation = &role->config->evaluation;
	const char *name = role_hardware(role);
	const struct gpu *gpu = compile_cache_gpu(role->cache, name, error);

	if (!gpu)
		return blame_hardware(role->config, role->kind, error);
	if (evaluation->cost && evaluation_price(evaluation, name) == UNSET) {
		error_key(error, "evaluation.cost.gpu_hour",
			  "has no price for %s", name);
		return error_hint(error, "add one under that name");
	}
	role->gpu = *gpu;
	if (role->kind != ROLE_ENCODER && !role->worker->peer_copies)
		role->gpu.peer_copies = false;
	return true;
}

static bool resolve_calibration(struct role *role, struct error *error)
{
	struct platform platform = role_platform(role);
	const struct calibration *builtin;

	role->calibrated = calibrated_for(NULL, NULL, &platform);
	if (!role_uses_fits(role) && !role->worker->host_profile)
		return true;
	builtin = compile_cache_calibration(role->cache, error);
	if (!builtin)
		return false;
	if (role_uses_fits(role))
		role->calibrated = calibrated_for(
			builtin, role->config->engine.calibration, &platform);
	else /* Only `host_profile: builtin` is still there by now. */
		calibrated_take_preprocessing(&role->calibrated, builtin,
					      &platform);
	return true;
}

static bool resolve_draft(struct role *role, struct error *error)
{
	const struct speculation_config *asked =
		role->config->engine.speculation;

	if (!asked || role->kind == ROLE_ENCODER)
		return true;
	role->draft = arena_alloc(role->arena, sizeof(*role->draft));
	if (draft_load(role->draft, asked, &role->model, role->cache,
		       role->arena, error))
		return true;
	return error->file[0] ? false
			      : error_under(error, "engine.speculation");
}

bool role_load(struct role *role, const struct config *config,
	       enum role_kind kind, struct compile_cache *cache,
	       struct arena *arena, struct error *error)
{
	const struct engine_config *engine = &config->engine;
	const struct worker_config *worker =
		kind == ROLE_ENCODER ? encoder_as_worker(config, arena)
				     : engine->workers.roles[kind];

	*role = (struct role){
		.kind = kind,
		.config = config,
		.given = worker,
		.worker = worker,
		.arena = arena,
		.cache = cache,
		.backend = backend_traits(config_backend(config)),
		.estimator = settle_estimator(&worker->timing.estimator,
					      &engine->estimator),
	};
	if (!resolve_model(role, error) || !check_builtin_host(role, error) ||
	    !resolve_gpu(role, error) || !resolve_calibration(role, error) ||
	    !resolve_draft(role, error))
		return false;
	/* Only the decode workers' GPU can be at fault here. */
	if (!role_find_link(role, error))
		return blame_hardware(role->config, ROLE_DECODE, error);
	role_find_defaults(role, worker->parallelism.tensor);
	role_take_defaults(role);
	precisions_settle(role);
	return true;
}

static bool has_narrow_state(const struct role *role,
			     const struct server_facts *facts)
{
	const struct state_cache_config *asked =
		role->worker->kv_cache.state_cache;

	if (asked && asked->mamba_cache_dtype != STATE_AUTO)
		return asked->mamba_cache_dtype != STATE_FLOAT32;
	return state_is_narrow(config_backend(role->config), facts);
}

static bool lay_out_draft(struct role *role, struct error *error)
{
	/* Copies of a role are laid out too, and must not share the result. */
	role->draft =
		arena_copy(role->arena, role->draft, sizeof(*role->draft));
	role->draft->model.float32 = role->model.float32;
	return draft_lay_out(role->draft, &role->forward, &role->layout,
			     role->arena, error);
}

bool role_lay_out(struct role *role, int64_t tensor, struct error *error)
{
	if (!layout_make(&role->layout, role, tensor, error))
		return config_blame(role->kind, error);
	role_find_defaults(role, tensor);

	struct server_facts facts = role_facts(role);

	role->layout.loading =
		loading_rules_of(config_backend(role->config), &facts);
	role->layout.narrow_state = has_narrow_state(role, &facts);
	forward_build(&role->forward, &role->model, &role->layout, role->arena);
	return !role->draft || lay_out_draft(role, error);
}

bool role_resolve(struct role *role, const struct config *config,
		  enum role_kind kind, struct compile_cache *cache,
		  struct arena *arena, struct error *error)
{
	return role_load(role, config, kind, cache, arena, error) &&
	       role_lay_out(role, role->worker->parallelism.tensor, error);
}
