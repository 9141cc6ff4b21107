#include "cost/role.h"

#include "cost/curves.h"
#include "cost/layout.h"
#include "cost/library.h"

bool role_split(struct role *role, int64_t tensor)
{
	struct error illegal;

	if (!layout_make(&role->layout, role, tensor, &illegal))
		return false;
	forward_build(&role->forward, &role->model, &role->layout, role->arena);
	return true;
}

const char *role_hardware(const struct role *role)
{
	return role->worker->hardware ? role->worker->hardware
				      : role->config->engine.hardware;
}

struct platform role_platform(const struct role *role)
{
	const struct engine_config *engine = &role->config->engine;
	const char *own = role->kind == ROLE_ENCODER
				  ? engine->workers.encoder->backend_version
				  : NULL;

	return (struct platform){ engine->backend,
				  generation_of(role->gpu.architecture),
				  own ? own : engine->backend_version };
}

double role_price(const struct role *role)
{
	double price = evaluation_price(&role->config->evaluation,
					role_hardware(role));

	return price == UNSET ? UNSET : price * (double)role_gpus(role);
}

/* All that the price of a pass depends on, but for calibration. */
static const char *pass_key(const struct role *role)
{
	const struct layout *layout = &role->layout;
	const struct estimator_config *estimator = &role->estimator;
	int64_t numbers[] = { role->config->engine.backend,
			      role->model.layers.count > 0,
			      role->model.tower != NULL,
			      layout->tensor,
			      layout->ranks,
			      layout->stages,
			      layout->moe_tensor,
			      layout->moe_expert,
			      layout->tower_tensor,
			      layout->exchange,
			      layout->prefill_dtype,
			      layout->decode_dtype,
			      estimator->gemm_quant_mode,
			      estimator->moe_quant_mode,
			      role_uses_fits(role) };
	const char *key =
		arena_printf(role->arena, "pass %s\n%s\n",
			     role->config->engine.model, role_hardware(role));

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		key = arena_printf(role->arena, "%s %lld", key,
				   (long long)numbers[i]);
	return key;
}

static struct forward copy_forward(struct forward forward, struct arena *arena)
{
	for (struct ops *ops = forward.lists; ops < forward.lists + LISTS;
	     ops++)
		ops->items = arena_copy(arena, ops->items,
					ops->count * sizeof(*ops->items));
	return forward;
}

/* With its kernels found, which no calibration changes. NULL on failure. */
static const struct forward *bound_pass(const struct role *role,
					const char *key, struct error *error)
{
	const struct forward *known = catalog_find(role->catalog, key);

	if (known)
		return known;

	struct forward forward =
		copy_forward(role->forward, &role->catalog->arena);

	if (role_uses_fits(role) &&
	    !library_bind(&forward, &role->gpu, role->config->engine.backend,
			  role->catalog, error))
		return NULL;
	return catalog_add(role->catalog, key, &forward, sizeof(forward));
}

/* Fits step at every tile and wave, and are themselves only good to a few
 * percent. */
static const double fit_tolerance = 0.008;
static const double roofline_tolerance = 0.0005;

bool role_find_kernels(struct role *role, struct error *error)
{
	if (role->worker->timing.type != TIMING_DEFAULT)
		return true;

	struct arena *arena = &role->catalog->arena;
	const char *bound_key = pass_key(role);
	const char *key =
		arena_printf(role->arena, "%s %llx", bound_key,
			     (unsigned long long)hash_bytes(
				     (const char *)role->serving.values,
				     FACTORS * sizeof(double)));
	const struct priced_pass *known = catalog_find(role->catalog, key);

	if (!known) {
		const struct forward *bound =
			bound_pass(role, bound_key, error);

		if (!bound)
			return false;

		struct priced_pass pass = { copy_forward(*bound, arena) };

		serving_scale(&role->serving, &pass.forward);
		pass.curves =
			curves_of(&pass.forward, &role->gpu,
				  role_uses_fits(role) ? fit_tolerance
						       : roofline_tolerance,
				  arena);
		known = catalog_add(role->catalog, key, &pass, sizeof(pass));
	}
	role->forward = known->forward;
	role->curves = &known->curves;
	return true;
}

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
	if (!kind->count ||
	    geometry_shape(&role->geometry, kind->width, kind->height, &shape))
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
	if (role->model.tower && !geometry_check(&role->geometry, NULL, error))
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

/* From Blackwell on, SGLang gives sparse attention an fp8 cache unasked. */
int role_default_kv_dtype(const struct role *role)
{
	return role->model.fp8_kv || (role->model.dimensions.index_topk > 0 &&
				      role->config->engine.backend ==
					      BACKEND_SGLANG &&
				      role->gpu.architecture >= 100)
		       ? KV_FP8
		       : KV_BFLOAT16;
}

/* From Blackwell on, SGLang and TensorRT-LLM give MXFP4 experts MXFP8
 * activations. */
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
		catalog_model(role->catalog, engine->model, error);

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
	const struct geometry *geometry = &role->geometry;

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
		catalog_gpu(role->catalog, role_hardware(role), error);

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
		role->serving = serving_of(NULL, NULL, &platform);
		return true;
	}
	if (!(builtin = catalog_calibration(role->catalog, error)))
		return false;
	role->serving = serving_of(builtin, role->config->engine.calibration,
				   &platform);
	return true;
}

bool role_load(struct role *role, const struct config *config,
	       enum role_kind kind, struct catalog *catalog,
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
		catalog,
		settle_estimator(&worker->timing.estimator, &engine->estimator)
	};
	if (!resolve_model(role, error) || !check_builtin_host(role, error) ||
	    !resolve_gpu(role, error) || !resolve_serving(role, error))
		return false;
	settle_precisions(role);
	return true;
}

bool role_lay_out(struct role *role, struct error *error)
{
	if (!layout_make(&role->layout, role, role->worker->parallelism.tensor,
			 error))
		return config_blame(role->kind, error);
	forward_build(&role->forward, &role->model, &role->layout, role->arena);
	return true;
}

bool role_resolve(struct role *role, const struct config *config,
		  enum role_kind kind, struct catalog *catalog,
		  struct arena *arena, struct error *error)
{
	return role_load(role, config, kind, catalog, arena, error) &&
	       role_lay_out(role, error);
}

int64_t role_encoder_budget(const struct role *role)
{
	if (!role->model.tower || role->kind == ROLE_ENCODER ||
	    role->config->engine.backend != BACKEND_VLLM)
		return 0;
	return max64(role->worker->scheduler.max_batched_tokens,
		     geometry_most_outputs(&role->geometry));
}

int64_t role_embedding_bytes(const struct role *role)
{
	if (role->config->engine.backend != BACKEND_SGLANG)
		return role_encoder_budget(role) *
		       role->forward.bytes_per_image_output;
	return role->model.tower && role->kind != ROLE_DECODE
		       ? role->worker->vision.cache_mib * MIB
		       : 0;
}

int64_t role_prefill_tokens(const struct role *role)
{
	return max64(16384, role->worker->scheduler.max_batched_tokens);
}

int64_t role_pass_tokens(const struct role *role)
{
	return role->config->engine.enable_chunked_prefill
		       ? role->worker->scheduler.max_batched_tokens
		       : role_prefill_tokens(role);
}

double role_mean_image_tokens(const struct role *role)
{
	size_t count;
	const struct image_kind *kinds =
		traffic_image_kinds(&role->config->traffic, &count);
	double tokens = 0;
	double weight = 0;

	for (const struct image_kind *kind = kinds; count--; kind++) {
		struct image_shape shape;

		if (kind->count && geometry_shape(&role->geometry, kind->width,
						  kind->height, &shape))
			tokens += kind->weight *
				  (double)(kind->count *
					   shape.placeholder_tokens);
		weight += kind->weight;
	}
	return weight > 0 ? tokens / weight : 0;
}

double role_mean_request_tokens(const struct role *role)
{
	const struct source *source = &role->config->traffic.source;

	if (source->type == SOURCE_SYNTHETIC)
		return role_mean_image_tokens(role) +
		       length_mean(&source->input_tokens) +
		       length_mean(&source->output_tokens);
	if (source->type == SOURCE_SESSION)
		return (double)(source->session.turns + 1) / 2 *
		       (length_mean(&source->new_input_tokens_per_turn) +
			length_mean(&source->output_tokens_per_turn));
	return UNSET;
}
