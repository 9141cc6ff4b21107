#include "compile/role/role.h"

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

int64_t role_context_asked(const struct role *role)
{
	return role->worker->context_length != UNSET
		       ? role->worker->context_length
		       : role->config->engine.context_length;
}

/* The stages' passes in flight take the place of the overlap. */
bool role_overlaps(const struct role *role)
{
	if (role->layout.stages > 1)
		return false;
	return role->config->engine.backend == BACKEND_VLLM
		       ? role->worker->scheduler.async_scheduling
		       : role->worker->host_loop;
}

int64_t role_encoder_budget(const struct role *role)
{
	if (!role->model.tower || role->kind == ROLE_ENCODER ||
	    role->config->engine.backend != BACKEND_VLLM)
		return 0;
	return max64(role->worker->scheduler.max_batched_tokens,
		     image_geometry_most_outputs(&role->geometry));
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
	return max64(SGLANG_PREFILL_TOKENS,
		     role->worker->scheduler.max_batched_tokens);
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

		if (kind->count &&
		    image_geometry_shape(&role->geometry, kind->width,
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
