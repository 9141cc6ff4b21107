#include "cost/lower.h"

#include "cost/roofline.h"
#include "cost/tabulate.h"

/* The axes end well past every bend; replay extends their last pieces. */
enum {
	ROWS_MAX = 1 << 17,
	KEYS_MAX = 1 << 24
};

struct kernels {
	const struct gpu *gpu;
	const struct ops *ops;
	const struct attention *attention;
};

static double ops_ms(const void *context, double rows, double unused)
{
	const struct kernels *kernels = context;

	(void)unused;
	return roofline_ops_ms(kernels->gpu, kernels->ops, rows);
}

static double chunk_attention_ms(const void *context, double keys,
				 double pairs_per_key)
{
	const struct kernels *kernels = context;

	return roofline_attention_ms(kernels->gpu, kernels->attention, keys,
				     keys * pairs_per_key);
}

static double decode_attention_ms(const void *context, double rows,
				  double keys_per_row)
{
	return chunk_attention_ms(context, rows * keys_per_row, 1);
}

static struct surface lower_ops(const struct gpu *gpu, const struct ops *ops,
				struct arena *arena)
{
	struct kernels kernels = { gpu, ops };

	if (!ops->count)
		return (struct surface){ 0 };
	return tabulate(&(struct priced){ ops_ms, &kernels, ROWS_MAX }, arena);
}

static struct cost_model lower_curves(const struct role *role,
				      struct arena *arena)
{
	const struct forward *forward = &role->forward;
	struct kernels language = { &role->gpu,
				    .attention = &forward->attention };
	struct kernels tower = { &role->gpu,
				 .attention = &forward->tower_attention };
	struct cost_model cost = {
		.kind = COST_CURVES,
		.tokens = lower_ops(&role->gpu, &forward->tokens, arena),
		.sampling = lower_ops(&role->gpu, &forward->sampling, arena),
		.prompt_attention = tabulate(
			&(struct priced){ chunk_attention_ms, &language,
					  KEYS_MAX, ROWS_MAX },
			arena),
		.decode_attention = tabulate(
			&(struct priced){ decode_attention_ms, &language,
					  ROWS_MAX, KEYS_MAX },
			arena),
		.patches = lower_ops(&role->gpu, &forward->patches, arena),
		.image_outputs =
			lower_ops(&role->gpu, &forward->image_outputs, arena),
	};

	if (role->model.tower)
		cost.patch_attention =
			tabulate(&(struct priced){ chunk_attention_ms, &tower,
						   KEYS_MAX, ROWS_MAX },
				 arena);
	return cost;
}

static struct cost_model lower_timing(const struct role *role,
				      int64_t kv_tokens, struct arena *arena)
{
	/* AISimulate's, so that its files mean the same here. */
	static const double prefill[] = { 16.50142, 1.518344e-2, 4.209989e-7 };
	static const double decode[] = { 5.74, 54.01, -25.74 };
	const struct timing_config *timing = &role->worker->timing;

	if (timing->type == TIMING_DEFAULT)
		return lower_curves(role, arena);
	if (timing->type == TIMING_FIXED)
		return (struct cost_model){
			.kind = COST_FIXED,
			.prefill_ms = timing->prefill_ms,
			.decode_ms = timing->decode_ms,
			.image_ms = fmax(0, timing->vision_ms),
		};
	return (struct cost_model){
		.kind = COST_POLYNOMIAL,
		.prefill = { arena_copy(arena, prefill, sizeof(prefill)),
			     COUNT_OF(prefill) },
		.decode = { arena_copy(arena, decode, sizeof(decode)),
			    COUNT_OF(decode) },
		.decode_floor_ms = 1,
		.kv_tokens = kv_tokens,
		.image_ms = fmax(0, timing->vision_ms),
	};
}

static struct vision_spec *lower_vision(const struct role *role,
					struct arena *arena)
{
	struct vision_spec vision = {
		.geometry = role->geometry,
		.cache_bytes = role->worker->vision.cache_mib * MIB,
		.bytes_per_output = role->forward.bytes_per_image_output,
		.towers = role->layout.tensor / role->layout.tower_tensor,
	};

	return role->model.tower ? arena_copy(arena, &vision, sizeof(vision))
				 : NULL;
}

struct worker_spec lower_role(const struct role *role,
			      const struct memory *memory, struct arena *arena)
{
	const struct engine_config *engine = &role->config->engine;
	const struct worker_config *worker = role->worker;

	return (struct worker_spec){
		.backend = engine->backend,
		.replicas = worker->parallelism.replicas,
		.gpus = role->layout.tensor,
		.host_loop = worker->host_loop,
		.context_length = worker->context_length == UNSET ? engine->context_length : worker->context_length,
		.scheduler = {
			.max_batched_tokens = worker->scheduler.max_batched_tokens,
			.max_prefill_tokens = role_prefill_tokens(role),
			.max_sequences = worker->scheduler.max_sequences,
			.chunked_prefill = engine->enable_chunked_prefill,
			.mixed_chunk = worker->scheduler.mixed_chunk,
			.skip_finishing_rows = worker->scheduler.skip_finishing_rows,
			.policy = worker->scheduler.policy,
		},
		.kv = { memory->kv_tokens, worker->kv_cache.block_size, worker->kv_cache.prefix_caching },
		.frontend = worker->frontend ? worker->frontend->stages : (struct stages){ 0 },
		.vision = lower_vision(role, arena),
		.cost = lower_timing(role, memory->kv_tokens, arena),
	};
}
