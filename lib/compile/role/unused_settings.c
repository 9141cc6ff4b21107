#include "compile/role/unused_settings.h"

#include "compile/role/lower_frontend.h"

static const char no_such_layers[] = "the model has no such layers";
static const char other_times[] =
	"the built-in frontend does not price their images";
static const char one_phase[] = "they do not both prefill and decode";

/* One case in which a key has no effect, and the reason that the note gives. */
struct unused_case {
	bool applies;
	const char *key, *why;
};

static void note(json_t *notes, const struct role *role,
		 const struct unused_case *cases, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (cases[i].applies)
			json_append_printf(
				notes, "%s has no effect on the %s workers: %s",
				cases[i].key, role_names[role->kind],
				cases[i].why);
}

/* Returns why calibration has no effect on the role, or NULL if it has one. */
static const char *why_uncalibrated(const struct role *role)
{
	if (role_uses_fits(role))
		return NULL;
	if (role->worker->timing.type == TIMING_DEFAULT)
		return "the roofline is not calibrated";
	return "the times are given";
}

/* Returns why cuda_ipc has no effect on the role, or NULL if it has one. */
static const char *why_no_ipc(const struct role *role)
{
	if (role->kind == ROLE_DECODE)
		return "they encode nothing";
	if (role->worker->frontend)
		return "the frontend's stages price the images' way to the "
		       "scheduler";
	return role->worker->host_profile ? NULL : why_uncalibrated(role);
}

static void note_calibration(json_t *notes, const struct role *role)
{
	const char *why = why_uncalibrated(role);
	struct unused_case unused = {
		.applies = role->config->engine.calibration && why,
		.key = "engine.calibration",
		.why = why,
	};

	note(notes, role, &unused, 1);
}

static void note_vision(json_t *notes, const struct role *role)
{
	const struct engine_config *engine = &role->config->engine;
	const struct worker_config *worker = role->given;
	const struct encoder_config *pool = engine->workers.encoder;
	const char *no_tower = pool ? "the encoder pool has the vision tower"
				    : "the model has no vision tower";
	bool text = !role->model.tower;
	bool ipc = !text && worker->vision.cuda_ipc && !role->defaults.cuda_ipc;
	bool sized = role->worker->vision.cache_mib !=
		     role->defaults.embedding_cache_mib;
	bool unpriced = !text && !role_preprocesses_images(role);
	bool has_size = role_has(role, SETTING_CACHE_MIB);
	bool never_encodes = role->kind == ROLE_DECODE &&
			     role->backend->frontend.decode_never_encodes;
	const struct unused_case cases[] = {
		{ text && worker->timing.vision_ms > 0 &&
			  (!pool || pool->timing),
		  "timing.vision_ms", no_tower },
		{ text && (sized || worker->vision.cuda_ipc ||
			   worker->vision.encoder_parallel != ENCODER_TP),
		  "vision", no_tower },
		{ !text && sized && !has_size, "vision.cache_mib",
		  "it is a setting of SGLang" },
		{ !text && sized && has_size && never_encodes,
		  "vision.cache_mib", "they encode nothing" },
		{ !text && worker->timing.vision_ms > 0 && never_encodes,
		  "timing.vision_ms", "they encode nothing" },
		{ unpriced && worker->vision.processor_cache_gib != UNSET,
		  "vision.processor_cache_gib", other_times },
		{ unpriced && worker->vision.processor_device != UNSET,
		  "vision.processor_device", other_times },
		{ unpriced && worker->vision.decode_threads != UNSET,
		  "vision.decode_threads", other_times },
		{ unpriced && worker->vision.processor_threads != UNSET,
		  "vision.processor_threads", other_times },
		{ !text && !unpriced && worker->vision.processor_threads > 1 &&
			  role->backend->frontend.processes_on_gpu &&
			  role_processor_device(role) == PROCESSOR_GPU,
		  "vision.processor_threads",
		  "threads that compete for the GPU are not modelled, and can "
		  "be slower than one" },
		{ ipc && why_no_ipc(role), "vision.cuda_ipc",
		  why_no_ipc(role) },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

static void note_kernels(json_t *notes, const struct role *role)
{
	static const char no_experts[] = "the model has no experts";
	const struct worker_config *worker = role->given;
	const struct estimator_config *estimator = &role->estimator;
	bool dense = !model_has_experts(&role->model);
	bool wide = role->estimator.moe_backend != UNSET;
	int64_t gpus = min64(role_gpus(role), role->gpu.gpus_per_node);
	const struct unused_case cases[] = {
		{ dense && worker->parallelism.moe_tensor > 1,
		  "parallelism.moe_tensor", no_experts },
		{ dense && worker->parallelism.moe_expert > 1,
		  "parallelism.moe_expert", no_experts },
		{ dense && estimator->moe_quant_mode != UNSET, "moe_quant_mode",
		  no_experts },
		{ dense && wide, "moe_backend", no_experts },
		{ !dense && wide &&
			  role->layout.tensor * role->layout.ranks == 1,
		  "moe_backend", "one GPU has all the experts" },
		{ role->kv_dtype != KV_FP8 &&
			  estimator->fmha_quant_mode > DTYPE_BF16,
		  "fmha_quant_mode", "fp8 attention needs an fp8 KV cache" },
		{ worker->timing.type != TIMING_DEFAULT &&
			  estimator->database_mode != DATABASE_SILICON,
		  "database_mode", "the times are given" },
		{ !worker->peer_copies && gpus > 1 &&
			  gpu_link_kind(&role->gpu, gpus) != LINK_PCIE,
		  "peer_copies",
		  "links other than PCIe are priced at their full speed, "
		  "though the real server may be far slower" },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

static void note_scheduler(json_t *notes, const struct role *role)
{
	static const char no_cache[] = "prefix caching is off";
	const struct worker_config *worker = role->given;
	const struct scheduler_config *scheduler = &worker->scheduler;
	bool split = role->kind != ROLE_AGGREGATED;
	bool staged = role->layout.stages > 1;
	bool skips = scheduler->skip_finishing_rows &&
		     !role->defaults.skip_finishing_rows;
	const struct unused_case cases[] = {
		{ !worker->host_loop && scheduler->async_scheduling &&
			  !staged && role_has(role, SETTING_ASYNC_SCHEDULING),
		  "host_loop", "on vLLM, scheduler.async_scheduling decides" },
		{ staged && !scheduler->async_scheduling,
		  "scheduler.async_scheduling",
		  "pipeline stages turn the overlap off" },
		{ skips && (!worker->host_loop || staged),
		  "scheduler.skip_finishing_rows",
		  "only the host loop has ghost rows" },
		{ skips && role->kind == ROLE_PREFILL,
		  "scheduler.skip_finishing_rows", "they do not decode" },
		{ scheduler->policy == POLICY_LPM &&
			  !worker->kv_cache.prefix_caching,
		  "scheduler.policy", no_cache },
		{ (scheduler->policy == POLICY_LPM &&
		   role->kind == ROLE_DECODE) ||
			  (scheduler->policy == POLICY_LOF && split),
		  "scheduler.policy", "they take requests in order" },
		{ worker->kv_cache.decode_radix_cache &&
			  !worker->kv_cache.prefix_caching,
		  "kv_cache.decode_radix_cache", no_cache },
		{ worker->kv_cache.block_size != UNSET &&
			  worker->kv_cache.block_size !=
				  role->worker->kv_cache.block_size,
		  "kv_cache.block_size",
		  "this model's attention kernel has its own" },
		{ split && scheduler->mixed_chunk, "scheduler.mixed_chunk",
		  one_phase },
		{ split && scheduler->prefill_decode_interval > 0,
		  "scheduler.prefill_decode_interval", one_phase },
		{ scheduler->prefill_schedule_interval > 1 &&
			  (!role_spaces_prefills(role) ||
			   role->kind == ROLE_PREFILL),
		  "scheduler.prefill_schedule_interval",
		  role->kind == ROLE_PREFILL
			  ? "they do not decode"
			  : "this release needs attention DP for it" },
		{ scheduler->receive_interval > 1 && role->kind == ROLE_PREFILL,
		  "scheduler.receive_interval", "they do not decode" },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

static void note_batch_wait(json_t *notes, const struct role *role)
{
	static const char passes[] = "scheduler.batch_wait_passes";
	const struct scheduler_config *scheduler = &role->given->scheduler;
	bool has_passes = scheduler->batch_wait_passes > 0;
	bool has_ratio = scheduler->batch_wait_ratio > 0;
	const struct unused_case cases[] = {
		{ has_passes && !has_ratio, passes,
		  "it needs batch_wait_ratio" },
		{ has_ratio && !has_passes, "scheduler.batch_wait_ratio",
		  "it needs batch_wait_passes" },
		{ has_passes && role->kind != ROLE_AGGREGATED, passes,
		  one_phase },
		{ has_passes && role->layout.ranks > 1, passes,
		  "attention DP turns the wait off" },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

/* Returns why a key that sizes a pool has no effect, or NULL if it has one. */
static const char *why_no_pool(const struct role *role,
			       enum engine_setting setting, bool has_layers)
{
	if (!role_has(role, setting))
		return arena_printf(
			role->arena, "it is a setting of %s",
			backend_traits(backend_with(setting))->title);
	return has_layers ? NULL : no_such_layers;
}

static void note_pools(json_t *notes, const struct role *role)
{
	const struct kv_cache_config *cache = &role->given->kv_cache;
	bool has_windows = role->forward.window > 0;
	bool has_state = role->forward.state_bytes > 0;
	const char *windows =
		why_no_pool(role, SETTING_POOL_SIZES, has_windows);
	const char *states = why_no_pool(role, SETTING_POOL_SIZES, has_state);
	const char *unit =
		why_no_pool(role, SETTING_PREFIX_MATCH_UNIT, has_state);
	const struct unused_case cases[] = {
		{ windows && cache->window_ratio != UNSET,
		  "kv_cache.window_ratio", windows },
		{ states && cache->state_ratio != UNSET, "kv_cache.state_ratio",
		  states },
		{ states && cache->state_slots != UNSET, "kv_cache.state_slots",
		  states },
		{ unit && cache->prefix_match_unit != UNSET,
		  "kv_cache.prefix_match_unit", unit },
		{ !has_windows && cache->full_windows, "kv_cache.full_windows",
		  no_such_layers },
		{ !has_state && cache->state_cache &&
			  cache->state_cache->bytes_per_request == UNSET,
		  "kv_cache.state_cache", no_such_layers },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

/* Notes a cap on a shared tier's link, if the tier is not shared. */
static void note_cap(json_t *notes, const struct role *role, const char *tier,
		     const char *key, bool given)
{
	struct unused_case unused = {
		.applies = given,
		.key = arena_printf(role->arena, "%s.%s", tier, key),
		.why = "that tier's scope is not cluster_shared",
	};

	note(notes, role, &unused, 1);
}

static bool is_own_cap(double gb_per_second)
{
	return gb_per_second > 0 && gb_per_second != SHARED_STORE_GBPS;
}

static void note_offload(json_t *notes, const struct role *role)
{
	static const char storage_key[] = "kv_cache.g3_offload";
	const struct kv_cache_config *cache = &role->given->kv_cache;
	const struct host_offload_config *host = offload_host(cache);
	const struct g3_offload_config *storage = cache->g3_offload;

	if (host && host->scope != SHARING_CLUSTER) {
		note_cap(notes, role, offload_host_key(cache),
			 "shared_d2h_bandwidth_gbps",
			 host->shared_d2h_bandwidth_gbps > 0);
		note_cap(notes, role, offload_host_key(cache),
			 "shared_h2d_bandwidth_gbps",
			 host->shared_h2d_bandwidth_gbps > 0);
	}
	if (storage && storage->scope != SHARING_CLUSTER) {
		note_cap(notes, role, storage_key, "shared_read_bandwidth_gbps",
			 is_own_cap(storage->shared_read_bandwidth_gbps));
		note_cap(notes, role, storage_key,
			 "shared_write_bandwidth_gbps",
			 is_own_cap(storage->shared_write_bandwidth_gbps));
	}
}

static void note_handoff(json_t *notes, const struct role *role)
{
	static const char no_time[] =
		"with unlimited bandwidth, a transfer takes no time";
	const struct engine_config *engine = &role->config->engine;
	const struct transfer_config *transfer = engine->kv_transfer;
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	bool instant = transfer->unlimited;
	const struct unused_case cases[] = {
		{ instant && transfer->bytes_per_token != UNSET,
		  "kv_transfer.bytes_per_token", no_time },
		{ instant && transfer->timing_mode != TRANSFER_MISSING,
		  "kv_transfer.timing_mode", no_time },
		{ role_has(role, SETTING_DECODE_RADIX_CACHE) &&
			  !cache->prefix_caching && !cache->decode_radix_cache,
		  "kv_cache.prefix_caching",
		  "they cache nothing without decode_radix_cache" },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

/* Of stages written by hand, an encoder uses only the first service_ms. */
static bool has_unused_stages(const struct frontend_config *frontend)
{
	if (!frontend || !frontend->own.stages.count ||
	    frontend->own.measured_for)
		return false;

	const struct stages *stages = &frontend->own.stages;

	return stages->count > 1 || stages->items->workers > 1 ||
	       stages->items->concurrency_scale.count > 0;
}

static void note_encoder(json_t *notes, const struct role *role)
{
	const struct encoder_config *encoder =
		role->config->engine.workers.encoder;
	const struct unused_case cases[] = {
		{ encoder->mode == ENCODER_NATIVE &&
			  encoder->rate_degradation != RATE_DEGRADATION,
		  "rate_degradation", "they are simulated" },
		{ has_unused_stages(encoder->frontend),
		  "frontend.stages, beyond the first service_ms,",
		  "a server preprocesses its own batch, an image at a time" },
	};

	note(notes, role, cases, COUNT_OF(cases));
}

static void note_startup(json_t *notes, const struct role *role)
{
	struct unused_case unused = {
		.applies = role->given->startup_seconds > 0 &&
			   !role->config->autoscaler,
		.key = "startup_seconds",
		.why = "no autoscaler adds any, and a lost one returns after "
		       "its fault's restart_seconds",
	};

	note(notes, role, &unused, 1);
}

void unused_settings_note(json_t *notes, const struct role *role)
{
	note_calibration(notes, role);
	if (role->kind == ROLE_ENCODER) {
		note_encoder(notes, role);
		return;
	}
	note_vision(notes, role);
	note_kernels(notes, role);
	note_scheduler(notes, role);
	note_batch_wait(notes, role);
	note_pools(notes, role);
	note_offload(notes, role);
	note_startup(notes, role);
	if (role->kind == ROLE_DECODE)
		note_handoff(notes, role);
}
