/* The rules that join roles to the engine and to one another. */
#include "compile/config/config.h"

const char *role_path(enum role_kind role, const char *key, struct arena *arena)
{
	return arena_printf(arena, "engine.workers.%s%s%s", role_names[role],
			    key ? "." : "", key ? key : "");
}

bool config_blame(enum role_kind role, struct error *error)
{
	error_under(error, role_names[role]);
	return error_under(error, "engine.workers");
}

static bool refuse(struct error *error, const char *key, const char *message,
		   const char *hint)
{
	error_key(error, key, "%s", message);
	return error_hint(error, "%s", hint);
}

static bool check_presence(const struct engine_config *engine,
			   enum role_kind role, struct error *error)
{
	bool needed =
		(role == ROLE_AGGREGATED) == (engine->mode == MODE_AGGREGATED);

	if (needed == (engine->workers.roles[role] != NULL))
		return true;
	if (needed) {
		error_set(error, "missing, and engine.mode is disaggregated");
		return error_hint(error, "add it; `%s: {}` takes the defaults",
				  role_names[role]);
	}
	error_set(error, "applies only when engine.mode is %saggregated",
		  role == ROLE_AGGREGATED ? "" : "dis");
	return error_hint(error, "remove it, or change the mode%s",
			  role == ROLE_AGGREGATED
				  ? "; --tp and --replicas set this role, and "
				    "--set reaches the others"
				  : "");
}

static bool check_chunking(const struct engine_config *engine,
			   const struct worker_config *worker,
			   struct error *error)
{
	const struct scheduler_config *scheduler = &worker->scheduler;

	if (!engine->enable_chunked_prefill && scheduler->mixed_chunk)
		return refuse(error, "scheduler.mixed_chunk",
			      "needs chunked prefill",
			      "remove it, or engine.enable_chunked_prefill");
	if (!engine->enable_chunked_prefill ||
	    engine->backend == BACKEND_VLLM ||
	    scheduler->max_batched_tokens >= worker->kv_cache.block_size)
		return true;
	error_key(error, "scheduler.max_batched_tokens",
		  "a chunk must hold at least one block");
	return error_hint(error, "raise it to kv_cache.block_size, %lld",
			  (long long)worker->kv_cache.block_size);
}

static bool check_one_source(const struct frontend_config *frontend,
			     const struct host_profile *profile,
			     struct error *error)
{
	return !frontend || !profile ||
	       refuse(error, "host_profile",
		      "gives the stages, and so does frontend",
		      "remove one of the two");
}

static bool check_frontend(const struct config *config, enum role_kind role,
			   const struct worker_config *worker,
			   struct error *error)
{
	const char *key = worker->frontend ? "frontend" : "host_profile";

	if (!worker->frontend && !worker->host_profile)
		return true;
	if (role == ROLE_DECODE)
		return refuse(error, key, "decode workers have none",
			      "move it to the prefill workers");
	if (config->engine.tokenization)
		return refuse(error, key,
			      "tokenizes already, so engine.tokenization would "
			      "price that twice",
			      "remove one of the two");
	if (config->engine.workers.encoder &&
	    (!worker->frontend ||
	     frontend_rows(worker->frontend).items->measured_for))
		return refuse(
			error, key,
			"was measured on images, which the encoder pool takes",
			"move it to workers.encoder, in native mode");
	return check_one_source(worker->frontend, worker->host_profile, error);
}

static bool check_worker(struct config *config, enum role_kind role,
			 const json_t *given, struct error *error)
{
	static const int64_t block_sizes[] = {
		[BACKEND_VLLM] = 64, [BACKEND_SGLANG] = 1, [BACKEND_TRTLLM] = 32
	};
	const struct engine_config *engine = &config->engine;
	struct worker_config *worker = engine->workers.roles[role];

	if (!worker)
		return true;
	if (worker->kv_cache.block_size == UNSET)
		worker->kv_cache.block_size = block_sizes[engine->backend];
	if (role == ROLE_PREFILL && !json_at(given, "scheduler.max_sequences"))
		worker->scheduler.max_sequences = 1;
	if (role == ROLE_AGGREGATED && worker->hardware)
		return refuse(
			error, "hardware",
			"not supported: aggregated workers use engine.hardware",
			"remove it");
	if (worker->kv_cache.decode_radix_cache &&
	    (role != ROLE_DECODE || engine->backend != BACKEND_SGLANG))
		return refuse(error, "kv_cache.decode_radix_cache",
			      "is a setting of SGLang's decode workers",
			      "remove it; here prefix_caching decides");
	return check_chunking(engine, worker, error) &&
	       check_frontend(config, role, worker, error);
}

bool config_check_roles(struct config *config, const json_t *root,
			struct error *error)
{
	struct engine_config *engine = &config->engine;
	const struct tokenization *tokenization = engine->tokenization;
	const json_t *workers = json_at(root, "engine.workers");

	if (tokenization && tokenization->workers == 1 &&
	    tokenization->base_ms == 0 && tokenization->per_input_token_us == 0)
		engine->tokenization = NULL;
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (!check_presence(engine, role, error) ||
		    !check_worker(config, role,
				  json_at(workers, role_names[role]), error))
			return config_blame(role, error);
	if (engine->mode == MODE_AGGREGATED && engine->kv_transfer)
		return refuse(error, "engine.kv_transfer",
			      "applies only when engine.mode is disaggregated",
			      "remove it, or change the mode");

	const struct encoder_config *encoder = engine->workers.encoder;

	return !encoder ||
	       check_one_source(encoder->frontend, encoder->host_profile,
				error) ||
	       config_blame(ROLE_ENCODER, error);
}

static bool check_settings(const struct worker_config *worker,
			   enum backend backend, struct error *error)
{
	const struct scheduler_config *scheduler = &worker->scheduler;
	const struct {
		bool is_set;
		enum backend backend;
		const char *key;
	} settings[] = {
		{ scheduler->policy == POLICY_LPM ||
			  scheduler->policy == POLICY_LOF,
		  BACKEND_SGLANG, "scheduler.policy" },
		{ scheduler->policy >= POLICY_NO_EVICT, BACKEND_TRTLLM,
		  "scheduler.policy" },
		{ scheduler->mixed_chunk, BACKEND_SGLANG,
		  "scheduler.mixed_chunk" },
		{ scheduler->skip_finishing_rows, BACKEND_SGLANG,
		  "scheduler.skip_finishing_rows" },
		{ scheduler->prefill_decode_interval != 0, BACKEND_SGLANG,
		  "scheduler.prefill_decode_interval" },
		{ scheduler->receive_interval != 1, BACKEND_SGLANG,
		  "scheduler.receive_interval" },
		{ scheduler->prefill_schedule_interval != 1, BACKEND_VLLM,
		  "scheduler.prefill_schedule_interval" },
		{ !scheduler->async_scheduling, BACKEND_VLLM,
		  "scheduler.async_scheduling" },
		{ scheduler->batch_wait_passes != 0, BACKEND_TRTLLM,
		  "scheduler.batch_wait_passes" },
		{ scheduler->batch_wait_ratio != 0, BACKEND_TRTLLM,
		  "scheduler.batch_wait_ratio" },
		{ worker->vision.cuda_ipc, BACKEND_SGLANG, "vision.cuda_ipc" },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		if (!settings[i].is_set || settings[i].backend == backend)
			continue;
		error_key(error, settings[i].key,
			  "this value is for %s, and engine.backend is %s",
			  backend_names[settings[i].backend],
			  backend_names[backend]);
		return error_hint(error, "remove it, or change the backend");
	}
	return !worker->host_loop || scheduler->async_scheduling ||
	       refuse(error, "host_loop",
		      "is vLLM's async scheduling, which is turned off",
		      "remove one of the two");
}

bool config_check_backend(const struct config *config, struct error *error)
{
	const struct engine_config *engine = &config->engine;

	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (engine->workers.roles[role] &&
		    !check_settings(engine->workers.roles[role],
				    (enum backend)engine->backend, error))
			return config_blame(role, error);
	return true;
}
