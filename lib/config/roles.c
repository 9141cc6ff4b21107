/* The rules that join roles to the engine and to one another. */
#include <string.h>

#include "config/config.h"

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

/* The key at which the traffic's images differ from the measured ones, or NULL.
 */
static const char *other_images(const struct measured_for *measured,
				const struct traffic *traffic)
{
	const struct images *images = traffic->source.images;
	size_t count;
	const struct image_kind *kinds = traffic_image_kinds(traffic, &count);
	const char *key = NULL;

	for (size_t i = 0; i < count; i++) {
		key = kinds[i].height != measured->height ? "height"
		      : kinds[i].width != measured->width ? "width"
		      : kinds[i].count != measured->count ? "count"
							  : NULL;
		if (!key)
			break;
	}
	if (key || !images)
		return key;
	if (count && images->encoding != measured->encoding)
		return "encoding";
	return images->min_pixels != measured->min_pixels   ? "min_pixels"
	       : images->max_pixels != measured->max_pixels ? "max_pixels"
							    : NULL;
}

static bool check_measured(const struct config *config,
			   const struct frontend_config *frontend,
			   int64_t tensor, struct error *error)
{
	static const char cure[] = "measure the stages for this prediction, or "
				   "remove measured_for";
	const struct measured_for *measured =
		frontend ? frontend->measured_for : NULL;

	if (!measured)
		return true;

	bool shared_memory =
		measured->frontend == FRONTEND_PYTHON || tensor > 1;
	const char *key = other_images(measured, &config->traffic);

	if (strcmp(measured->model, config->engine.model) != 0)
		refuse(error, "model", "is not engine.model", cure);
	else if (key)
		refuse(error, key, "is not that of traffic.source.images",
		       cure);
	else if (shared_memory !=
		 (measured->feature_transport == TRANSPORT_SHM))
		refuse(error, "feature_transport",
		       shared_memory
			       ? "is shm with the Python frontend or a tensor "
				 "size above 1"
			       : "is inline with the Rust frontend on one GPU",
		       cure);
	else
		return true;
	return error_under(error, "frontend.measured_for");
}

static bool check_frontend(const struct config *config, enum role_kind role,
			   const struct worker_config *worker,
			   struct error *error)
{
	if (!worker->frontend)
		return true;
	if (role == ROLE_DECODE)
		return refuse(error, "frontend", "decode workers have none",
			      "move it to the prefill workers");
	if (config->engine.tokenization)
		return refuse(error, "frontend",
			      "tokenizes already, so engine.tokenization would "
			      "price that twice",
			      "remove one of the two");
	if (config->engine.workers.encoder && worker->frontend->measured_for)
		return refuse(
			error, "frontend",
			"was measured on images, which the encoder pool takes",
			"move it to workers.encoder, in native mode");
	return check_measured(config, worker->frontend,
			      worker->parallelism.tensor, error);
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

static bool check_encoder(const struct config *config, struct error *error)
{
	const struct encoder_config *encoder = config->engine.workers.encoder;
	const struct frontend_config *frontend =
		encoder ? encoder->frontend : NULL;

	if (frontend && frontend->measured_for &&
	    frontend->measured_for->frontend != FRONTEND_PYTHON)
		return refuse(error, "frontend.measured_for.frontend",
			      "encoder servers have the Python frontend",
			      "measure that one");
	return check_measured(config, frontend, 1, error);
}

bool config_check_roles(struct config *config, const json_t *given,
			struct error *error)
{
	struct engine_config *engine = &config->engine;
	const struct tokenization *tokenization = engine->tokenization;

	if (tokenization && tokenization->workers == 1 &&
	    tokenization->base_ms == 0 && tokenization->per_input_token_us == 0)
		engine->tokenization = NULL;
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++)
		if (!check_presence(engine, role, error) ||
		    !check_worker(config, role,
				  json_at(json_at(given, "workers"),
					  role_names[role]),
				  error))
			return config_blame(role, error);
	if (engine->mode == MODE_AGGREGATED && engine->kv_transfer)
		return refuse(error, "engine.kv_transfer",
			      "applies only when engine.mode is disaggregated",
			      "remove it, or change the mode");
	return check_encoder(config, error) ||
	       config_blame(ROLE_ENCODER, error);
}

static bool check_scheduler(const struct worker_config *worker,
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
		  BACKEND_SGLANG, "policy" },
		{ scheduler->policy >= POLICY_NO_EVICT, BACKEND_TRTLLM,
		  "policy" },
		{ scheduler->mixed_chunk, BACKEND_SGLANG, "mixed_chunk" },
		{ scheduler->skip_finishing_rows, BACKEND_SGLANG,
		  "skip_finishing_rows" },
		{ scheduler->prefill_decode_interval != 0, BACKEND_SGLANG,
		  "prefill_decode_interval" },
		{ scheduler->prefill_schedule_interval != 1, BACKEND_VLLM,
		  "prefill_schedule_interval" },
		{ !scheduler->async_scheduling, BACKEND_VLLM,
		  "async_scheduling" },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		if (!settings[i].is_set || settings[i].backend == backend)
			continue;
		error_key(error, settings[i].key,
			  "this value is for %s, and engine.backend is %s",
			  backend_names[settings[i].backend],
			  backend_names[backend]);
		error_hint(error, "remove it, or change the backend");
		return error_under(error, "scheduler");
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
		    !check_scheduler(engine->workers.roles[role],
				     (enum backend)engine->backend, error))
			return config_blame(role, error);
	return true;
}
