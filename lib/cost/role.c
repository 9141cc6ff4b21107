#include "cost/role.h"

bool role_blame(const struct role *role, struct error *error)
{
	error_under(error, role->name);
	return error_under(error, "engine.workers");
}

static int64_t tower_tensor(const struct role *role, int64_t tensor)
{
	return role->worker->vision.encoder_parallel == ENCODER_DP ? 1 : tensor;
}

static bool splits(const struct role *role, int64_t tensor)
{
	const struct tower *tower = role->model.tower;

	return model_splits(&role->model, tensor) &&
	       (!tower || tower->num_heads % tower_tensor(role, tensor) == 0);
}

bool role_split(struct role *role, int64_t tensor)
{
	if (!splits(role, tensor))
		return false;
	role->layout = (struct layout){
		.tensor = tensor,
		.tower_tensor = tower_tensor(role, tensor),
		.kv_value_bytes =
			role->kv_dtype == KV_FP8 || role->kv_dtype == KV_INT8
				? 1
				: 2,
	};
	forward_build(&role->forward, &role->model, &role->layout);
	return true;
}

static bool refuse_tensor(const struct role *role, struct error *error)
{
	const struct language_model *language = &role->model.language;
	long long tensor = role->worker->parallelism.tensor;
	bool towers_fault = model_splits(&role->model, tensor);
	struct buffer legal = { 0 };
	size_t count = 0;
	size_t index = 0;

	if (towers_fault)
		error_key(
			error, "parallelism.tensor",
			"%lld GPUs cannot split the vision tower's %lld heads",
			tensor, (long long)role->model.tower->num_heads);
	else
		error_key(error, "parallelism.tensor",
			  "%lld GPUs cannot split %lld query and %lld KV heads",
			  tensor, (long long)language->num_attention_heads,
			  (long long)language->num_key_value_heads);
	for (int64_t size = 1; size <= language->num_attention_heads; size++)
		count += splits(role, size);
	for (int64_t size = 1; size <= language->num_attention_heads; size++) {
		char text[24];

		snprintf(text, sizeof(text), "%lld", (long long)size);
		if (splits(role, size))
			buffer_list_item(&legal, text, index++, count);
	}
	error_hint(error, "use %s%s", buffer_string(&legal),
		   towers_fault ? "; or set vision.encoder_parallel to dp"
				: "");
	buffer_release(&legal);
	return role_blame(role, error);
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

bool role_resolve(struct role *role, const struct config *config,
		  struct arena *arena, struct error *error)
{
	const struct engine_config *engine = &config->engine;
	const struct worker_config *worker = &engine->workers.aggregated;

	*role = (struct role){
		.name = "aggregated",
		.config = config,
		.worker = worker,
		.kv_dtype = either(worker->timing.kvcache_quant_mode,
				   engine->kvcache_quant_mode),
		.database_mode = either(worker->timing.database_mode,
					engine->database_mode),
	};
	if (!model_load(&role->model, engine->model, arena, error))
		return !error->file[0] && error_under(error, "engine.model");
	if (!gpu_load(&role->gpu, engine->hardware, arena, error))
		return !error->file[0] && error_under(error, "engine.hardware");
	if (!resolve_images(role, error))
		return error_under(error, "traffic.source.images");
	return role_split(role, worker->parallelism.tensor) ||
	       refuse_tensor(role, error);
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

static double mean_image_tokens(const struct role *role)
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
		return mean_image_tokens(role) +
		       length_mean(&source->input_tokens) +
		       length_mean(&source->output_tokens);
	if (source->type == SOURCE_SESSION)
		return (double)(source->session.turns + 1) / 2 *
		       (length_mean(&source->new_input_tokens_per_turn) +
			length_mean(&source->output_tokens_per_turn));
	return UNSET;
}
