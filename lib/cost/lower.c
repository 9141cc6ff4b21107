#include "cost/lower.h"

#include "cost/curves.h"

/* Fits step at every tile and wave, and are themselves only good to a few
 * percent. */
static const double fit_tolerance = 0.008;
static const double roofline_tolerance = 0.0005;

/* SGLang reserves less for future output under attention data parallelism. */
static const double data_parallel_conservativeness = 0.3;

static struct cost_model lower_timing(const struct role *role,
				      int64_t kv_tokens, struct arena *arena)
{
	/* AISimulate's, so that its files mean the same here. */
	static const double prefill[] = { 16.50142, 1.518344e-2, 4.209989e-7 };
	static const double decode[] = { 5.74, 54.01, -25.74 };
	const struct timing_config *timing = &role->worker->timing;

	if (timing->type == TIMING_DEFAULT)
		return curves_of(&role->forward, &role->gpu,
				 role_uses_fits(role) ? fit_tolerance
						      : roofline_tolerance,
				 arena);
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
		.gpus = role_gpus(role),
		.ranks = role->layout.ranks,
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
			.conservativeness = role->layout.ranks > 1 ? data_parallel_conservativeness : 1,
		},
		.kv = memory_kv_spec(memory, role),
		.frontend = worker->frontend ? worker->frontend->stages : (struct stages){ 0 },
		.vision = lower_vision(role, arena),
		.cost = lower_timing(role, memory->kv_tokens, arena),
	};
}
