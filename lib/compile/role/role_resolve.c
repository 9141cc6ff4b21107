/* From the names and settings of a configuration to a role. */
#include "compile/role/layout.h"
#include "compile/role/role.h"

static bool check_image_kind(const struct role *role,
			     const struct image_kind *kind, struct error *error)
{
	struct image_shape shape;

	if (kind->count && !role->model.tower) {
		error_set(error, "%s has no vision tower",
			  role->config->engine.model);
		return error_hint(
			error,
			"remove the images, or name a vision-language model");
	}
	if (!kind->count || image_geometry_shape(&role->geometry, kind->width,
						 kind->height, &shape))
		return true;
	error_set(error, "the model's processor refuses an image of %lldx%lld",
		  (long long)kind->width, (long long)kind->height);
	return error_hint(
		error, "the long side may be at most 200 times the short one");
}

static bool resolve_images(struct role *role, struct error *error)
{
	const struct images *images = role->config->traffic.source.images;
	size_t count;
	const struct image_kind *kinds =
		traffic_image_kinds(&role->config->traffic, &count);

	if (role->model.tower)
		role->geometry = role->model.tower->geometry;
	if (images && role->geometry.resize != RESIZE_CELLS &&
	    max64(images->min_pixels, images->max_pixels) != UNSET) {
		error_set(error, "this model's processor has no pixel budget");
		return error_hint(error, "remove min_pixels and max_pixels");
	}
	if (images && images->min_pixels != UNSET)
		role->geometry.min_pixels = images->min_pixels;
	if (images && images->max_pixels != UNSET)
		role->geometry.max_pixels = images->max_pixels;
	if (role->model.tower &&
	    !image_geometry_check(&role->geometry, NULL, error))
		return error_hint(error, "a bound that is not given is the "
					 "checkpoint's own; give both");
	for (size_t i = 0; i < count; i++)
		if (!check_image_kind(role, &kinds[i], error))
			return false;
	return true;
}

static int either(int own, int inherited)
{
	return own == UNSET ? inherited : own;
}

static struct estimator_config
settle_estimator(const struct estimator_config *own,
		 const struct estimator_config *engine)
{
	return (struct estimator_config){
		either(own->gemm_quant_mode, engine->gemm_quant_mode),
		either(own->moe_quant_mode, engine->moe_quant_mode),
		either(own->fmha_quant_mode, engine->fmha_quant_mode),
		either(own->kvcache_quant_mode, engine->kvcache_quant_mode),
		either(own->database_mode, engine->database_mode),
	};
}

/*
 * From Blackwell on, SGLang and TensorRT-LLM give MXFP4 experts MXFP8
 * activations.
 */
static void settle_precisions(struct role *role)
{
	const struct estimator_config *estimator = &role->estimator;
	bool narrow_activations = role->gpu.architecture / 10 == 10 &&
				  role->config->engine.backend != BACKEND_VLLM;

	for (size_t i = 0; i < role->model.layers.count; i++) {
		enum dtype *dtypes = role->model.layers.items[i].dtypes;

		if (narrow_activations && dtypes[MODULE_EXPERTS] == DTYPE_MXFP4)
			dtypes[MODULE_EXPERTS] = DTYPE_MXFP4_FP8;
		for (size_t module = 0; module < MODULES; module++)
			dtypes[module] = (enum dtype)either(
				module == MODULE_EXPERTS
					? estimator->moe_quant_mode
					: estimator->gemm_quant_mode,
				(int)dtypes[module]);
	}
	role->kv_dtype = either(estimator->kvcache_quant_mode,
				role_default_kv_dtype(role));
}

/* An encoder server is priced as a worker that has only the tower. */
static struct worker_config *encoder_as_worker(const struct config *config,
					       struct arena *arena)
{
	const struct encoder_config *encoder = config->engine.workers.encoder;
	double vision_ms = config->engine.workers.roles[config_front(config)]
				   ->timing.vision_ms;
	struct encoder_timing timing = { vision_ms == UNSET ? TIMING_DEFAULT
							    : TIMING_FIXED,
					 0, vision_ms };

	if (encoder->timing)
		timing = *encoder->timing;

	struct worker_config worker = {
		.hardware = encoder->hardware,
		.parallelism = { encoder->replicas, encoder->tensor, 1, 1,
				 UNSET, UNSET },
		.timing = { timing.type,
			    timing.forward_ms,
			    0,
			    timing.vision_ms,
			    { UNSET, UNSET, UNSET, UNSET, UNSET } },
		.frontend = encoder->frontend,
	};

	return arena_copy(arena, &worker, sizeof(worker));
}

static bool resolve_model(struct role *role, struct error *error)
{
	const struct engine_config *engine = &role->config->engine;
	const struct model *model =
		compile_cache_model(role->cache, engine->model, error);

	if (!model)
		return !error->file[0] && error_under(error, "engine.model");
	if (!model->layers.count)
		return error_key(error, "engine.model",
				 "not supported: of %s, only the vision tower "
				 "is modelled",
				 model->architecture);
	role->model = *model;
	/* Their precisions are the role's to change. */
	role->model.layers.items =
		arena_copy(role->arena, model->layers.items,
			   model->layers.count * sizeof(struct layer_kind));
	if (!resolve_images(role, error))
		return error_under(error, "traffic.source.images");
	if (engine->workers.encoder && !role->model.tower) {
		error_set(error, "%s has no vision tower to run there",
			  engine->model);
		error_hint(
			error,
			"remove the encoder, or name a vision-language model");
		return config_blame(ROLE_ENCODER, error);
	}
	if (role->kind == ROLE_ENCODER)
		role->model.layers.count = 0;
	else if (engine->workers.encoder)
		role->model.tower = NULL;
	return true;
}

/* The built-in rows were measured on Qwen3-VL's processor. */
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

static bool resolve_gpu(struct role *role, struct error *error)
{
	const char *own = role->worker->hardware;
	const struct gpu *gpu =
		compile_cache_gpu(role->cache, role_hardware(role), error);

	if (gpu && role->config->evaluation.cost &&
	    evaluation_price(&role->config->evaluation, role_hardware(role)) ==
		    UNSET) {
		error_key(error, "evaluation.cost.gpu_hour",
			  "has no price for %s", role_hardware(role));
		return error_hint(error, "add one under that name");
	}
	if (gpu) {
		role->gpu = *gpu;
		return true;
	}
	if (error->file[0])
		return false;
	error_under(error, "hardware");
	return own ? config_blame(role->kind, error)
		   : error_under(error, "engine");
}

static bool resolve_serving(struct role *role, struct error *error)
{
	struct platform platform = role_platform(role);
	const struct calibration *builtin;

	if (!role_uses_fits(role)) {
		role->serving = calibrated_for(NULL, NULL, &platform);
		return true;
	}
	if (!(builtin = compile_cache_calibration(role->cache, error)))
		return false;
	role->serving = calibrated_for(
		builtin, role->config->engine.calibration, &platform);
	return true;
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
		kind,
		config,
		worker,
		arena,
		cache,
		settle_estimator(&worker->timing.estimator, &engine->estimator)
	};
	if (!resolve_model(role, error) || !check_builtin_host(role, error) ||
	    !resolve_gpu(role, error) || !resolve_serving(role, error))
		return false;
	settle_precisions(role);
	return true;
}

bool role_lay_out(struct role *role, int64_t tensor, struct error *error)
{
	if (!layout_make(&role->layout, role, tensor, error))
		return config_blame(role->kind, error);
	forward_build(&role->forward, &role->model, &role->layout, role->arena);
	return true;
}

bool role_resolve(struct role *role, const struct config *config,
		  enum role_kind kind, struct compile_cache *cache,
		  struct arena *arena, struct error *error)
{
	return role_load(role, config, kind, cache, arena, error) &&
	       role_lay_out(role, role->worker->parallelism.tensor, error);
}
