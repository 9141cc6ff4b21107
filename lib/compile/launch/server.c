#include "compile/launch/server.h"

#include <string.h>

#include "compile/launch/launcher.h"

enum {
	MODELLED_CONNECTOR = 0 /* a value of KNOB_CONNECTOR */
};

static const struct server_rules *rules_of(const struct invocation *server)
{
	return &server->program->launcher->server_rules;
}

static const struct backend_traits *traits_of(const struct invocation *server)
{
	return backend_traits(launcher_backend(server->program->launcher));
}

struct backend_defaults server_defaults(const struct invocation *server,
					const struct gpu *gpu,
					const struct server_facts *facts)
{
	struct server_facts all = { 0 };

	if (facts)
		all = *facts;
	if (gpu)
		all.gpu = (struct gpu_facts){ .memory_mib = gpu->memory_mib,
					      .architecture = gpu->architecture,
					      .device = gpu->device };
	return traits_of(server)->defaults->resolve(&all);
}

/* Reading: from a server's knobs to the keys of its role. */

bool server_check_default(const struct server_reader *reader, enum knob knob)
{
	if (reader->gpu || knob_given(reader->server, knob))
		return true;
	error_key(reader->error, knob_name(reader->server, knob),
		  "its default depends on the GPU");
	return error_hint(reader->error,
			  "name one GPU with --hardware, or give the flag");
}

enum role_kind server_stated_role(struct invocation *server)
{
	bool only_encodes = knob_take_switch(server, KNOB_ENCODER_ONLY,
					     server->program->encodes);
	bool produces_embeddings =
		knob_take_switch(server, KNOB_EMBEDDING_ROLE, false);

	if (only_encodes || produces_embeddings)
		return ROLE_ENCODER;
	if (knob_take_switch(server, KNOB_PREFILLS, false))
		return ROLE_PREFILL;
	if (knob_take_switch(server, KNOB_DECODES, false))
		return ROLE_DECODE;
	return (enum role_kind)knob_take_int(server, KNOB_ROLE,
					     ROLE_AGGREGATED);
}

bool server_read_role(enum role_kind *kind, struct invocation *server,
		      bool beside_prefill, struct error *error)
{
	const char *hint = rules_of(server)->role_hint;
	bool transfers_kv = knob_take_int(server, KNOB_CONNECTOR, UNSET) ==
			    MODELLED_CONNECTOR;

	*kind = server_stated_role(server);
	if (*kind != ROLE_AGGREGATED)
		return true;
	if (server->program->discovers_peers) {
		if (beside_prefill)
			*kind = ROLE_DECODE;
		return true;
	}
	if (!transfers_kv || !hint)
		return true;
	error_key(error, knob_name(server, KNOB_ROLE),
		  "does not say whether this server prefills or decodes");
	return error_hint(error, "give %s", hint);
}

static void put_count(json_t *keys, const char *key, int64_t count)
{
	json_put(keys, key, count == UNSET ? json_null() : json_integer(count));
}

static void put_switch(json_t *keys, const char *key, bool on)
{
	json_put(keys, key, json_boolean(on));
}

static void put_word(json_t *keys, const char *key, const char *word)
{
	json_put(keys, key, word ? json_string(word) : json_null());
}

/* A flag may say "inf", which JSON cannot hold. The key's range refuses it. */
static json_t *take_ratio(struct invocation *server, enum knob knob)
{
	return json_real(fmin(knob_take(server, knob, 0), INT32_MAX));
}

static void put_settings(json_t *keys, const struct server_settings *settings)
{
	put_count(keys, "parallelism.replicas", settings->replicas);
	put_count(keys, "parallelism.tensor", settings->tensor);
	put_count(keys, "parallelism.attention_data", settings->ranks);
	put_count(keys, "parallelism.pipeline", settings->stages);
	put_count(keys, "parallelism.moe_expert", settings->moe_expert);
	put_count(keys, "parallelism.moe_tensor", settings->moe_tensor);
	put_word(keys, "engine.moe_backend",
		 settings->all_to_all == ALL_TO_ALL_NONE ? NULL : "deepep_moe");
	put_count(keys, "scheduler.max_batched_tokens",
		  settings->max_batched_tokens);
	put_count(keys, "scheduler.max_sequences", settings->max_sequences);
	put_switch(keys, "engine.enable_chunked_prefill",
		   settings->chunked_prefill);
	put_count(keys, "kv_cache.block_size", settings->block_size);
	put_switch(keys, "kv_cache.prefix_caching", settings->prefix_caching);
	put_switch(keys, "kv_cache.decode_radix_cache",
		   settings->decode_radix_cache);
}

static json_t *fixed_capacity(const char *unit, int64_t size)
{
	return json_pack("{sssI}", "type", "fixed", unit, (json_int_t)size);
}

static bool read_capacity(json_t *keys, struct invocation *server,
			  int64_t block_size, struct error *error)
{
	enum knob fixed = KNOB_CAPACITY_BYTES;
	json_t *capacity = json_null();

	if (knob_given(server, KNOB_CAPACITY))
		fixed = KNOB_CAPACITY;

	int64_t size = knob_take_int(server, fixed, UNSET);

	if (size != UNSET && knob_given(server, KNOB_FRACTION)) {
		error_key(error, knob_name(server, fixed),
			  "sizes the KV cache, and so does %s",
			  knob_name(server, KNOB_FRACTION));
		return error_hint(error, "keep the one that binds");
	}
	if (fixed == KNOB_CAPACITY && rules_of(server)->capacity_in_blocks)
		capacity = fixed_capacity("blocks", size);
	else if (fixed == KNOB_CAPACITY)
		capacity = fixed_capacity("blocks", size / block_size);
	else if (size != UNSET)
		capacity = fixed_capacity("bytes", size);
	else if (knob_given(server, KNOB_FRACTION))
		capacity = json_pack("{so}", "memory_fraction",
				     take_ratio(server, KNOB_FRACTION));
	json_put(keys, "kv_cache.capacity", capacity);
	return true;
}

static void read_scheduler(json_t *keys, struct invocation *server,
			   const struct server_settings *settings)
{
	int64_t policy = knob_take_int(server, KNOB_POLICY, POLICY_FCFS);

	put_switch(keys, rules_of(server)->overlap_key, settings->overlap);
	put_word(keys, "scheduler.policy", queue_policy_names[policy]);
	put_switch(keys, "scheduler.mixed_chunk",
		   settings->chunked_prefill &&
			   knob_take_switch(server, KNOB_MIXED_CHUNK, false));
	put_count(keys, "engine.context_length",
		  knob_take_int(server, KNOB_CONTEXT, UNSET));
	if (knob_take_switch(server, KNOB_EAGER, false))
		knob_not_modelled(server, KNOB_EAGER,
				  "passes are priced with CUDA graphs");
}

/* Reads the settings by which an engine holds prompts back. */
static void read_delays(json_t *keys, struct invocation *server)
{
	put_count(keys, rules_of(server)->interval_key,
		  knob_take_int(server, KNOB_INTERVAL, UNSET));
	put_count(keys, "scheduler.receive_interval",
		  max64(knob_take_int(server, KNOB_RECEIVE_INTERVAL, 1), 1));
	put_count(keys, "scheduler.batch_wait_passes",
		  knob_take_int(server, KNOB_WAIT_PASSES, 0));
	json_put(keys, "scheduler.batch_wait_ratio",
		 take_ratio(server, KNOB_WAIT_RATIO));
}

static void read_precisions(json_t *keys, struct invocation *server,
			    const struct model *checkpoint)
{
	int64_t kv_dtype = knob_take_int(server, KNOB_KV_DTYPE, KV_AUTO);
	const char *method = NULL;
	const char *weights = NULL;

	/* For a quantized checkpoint, the flag only repeats what that says. */
	if (!model_is_quantized(checkpoint))
		method = knob_take_text(server, KNOB_QUANTIZATION, NULL);
	if (method && strcmp(method, "fp8") == 0)
		weights = dtype_names[DTYPE_FP8];
	else if (method)
		knob_not_modelled(server, KNOB_QUANTIZATION,
				  "the checkpoint is in 16 bits, and only fp8 "
				  "is modelled at loading");
	put_word(keys, "engine.gemm_quant_mode", weights);
	put_word(keys, "engine.moe_quant_mode",
		 model_has_experts(checkpoint) ? weights : NULL);
	put_word(keys, "engine.kvcache_quant_mode",
		 kv_dtype == KV_AUTO ? NULL : kv_dtype_names[kv_dtype]);
}

static void read_vision(json_t *keys, struct invocation *server)
{
	bool copies_tower = knob_take_switch(server, KNOB_ENCODER_DP, false);
	enum knob cuda_ipc = KNOB_OLD_CUDA_IPC;

	if (knob_given(server, KNOB_CUDA_IPC))
		cuda_ipc = KNOB_CUDA_IPC;
	if (knob_has_flag(server, KNOB_EMBEDDING_CACHE))
		put_count(keys, "vision.cache_mib",
			  knob_take_int(server, KNOB_EMBEDDING_CACHE, UNSET));
	put_switch(keys, "vision.cuda_ipc",
		   knob_take_switch(server, cuda_ipc, false));
	put_word(keys, "vision.encoder_parallel", copies_tower ? "dp" : "tp");
}

static void read_encoder(json_t *keys, struct invocation *server)
{
	put_count(keys, "replicas", knob_take_int(server, KNOB_DP, 1));
	put_count(keys, "tensor", knob_take_int(server, KNOB_TP, 1));
	put_count(keys, "batch_size",
		  knob_take_int(server, rules_of(server)->encoder_batch_knob,
				UNSET));
	if (knob_take_switch(server, KNOB_ENCODER_DP, false))
		knob_not_modelled(
			server, KNOB_ENCODER_DP,
			"an encoder server's tower is split over its GPUs");
}

bool server_read(json_t *keys, const struct server_reader *reader)
{
	struct invocation *server = reader->server;

	if (reader->kind == ROLE_ENCODER) {
		read_encoder(keys, server);
		return true;
	}

	struct server_settings settings = {
		.stages = knob_take_int(server, KNOB_PP, 1),
		.moe_expert = UNSET,
		.moe_tensor = UNSET,
	};

	if (!rules_of(server)->read(&settings, reader))
		return false;
	put_settings(keys, &settings);
	if (!read_capacity(keys, server, settings.block_size, reader->error))
		return false;
	read_scheduler(keys, server, &settings);
	read_delays(keys, server);
	read_precisions(keys, server, reader->checkpoint);
	if (reader->checkpoint->tower)
		read_vision(keys, server);
	return true;
}

/* Writing: from a role to the knobs of its servers. */

void server_caveat(const struct server_writer *writer, const char *text)
{
	json_append_printf(writer->caveats, "%s workers: %s",
			   role_names[writer->role->kind], text);
}

static void caveat_no_flag(const struct server_writer *writer,
			   const char *purpose)
{
	server_caveat(writer,
		      arena_printf(writer->role->arena, "%s has no flag %s",
				   traits_of(writer->server)->title, purpose));
}

void server_write_context(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	int64_t most = role->model.dimensions.max_position_embeddings;
	int64_t asked = role_context_asked(role);

	if (asked != UNSET)
		knob_set_int(writer->server, KNOB_CONTEXT, asked);
	if (most != UNSET && asked > most)
		server_caveat(writer,
			      "context_length is above the model's own, which "
			      "the engine must be told to allow");
}

/*
 * Returns whether the role asks for types of weights that the checkpoint lacks.
 */
static bool requantizes(const struct estimator_config *asked,
			const struct model *checkpoint)
{
	for (size_t i = 0; i < checkpoint->layers.count; i++) {
		const struct layer_kind *layer = &checkpoint->layers.items[i];

		if (asked->gemm_quant_mode != UNSET &&
		    asked->gemm_quant_mode !=
			    (int)layer->dtypes[MODULE_MIXER_OUT])
			return true;
		if (layer->sparse && asked->moe_quant_mode != UNSET &&
		    asked->moe_quant_mode != (int)layer->dtypes[MODULE_EXPERTS])
			return true;
	}
	return false;
}

static void write_weights_type(const struct server_writer *writer)
{
	const struct estimator_config *asked = &writer->role->estimator;
	const struct model *checkpoint = writer->checkpoint;
	bool all_fp8 = asked->gemm_quant_mode == DTYPE_FP8 &&
		       (asked->moe_quant_mode == DTYPE_FP8 ||
			!model_has_experts(checkpoint));

	/* An engine can quantize only a 16-bit checkpoint as it loads it. */
	if (all_fp8 && !model_is_quantized(checkpoint) &&
	    knob_has_flag(writer->server, KNOB_QUANTIZATION))
		knob_set_text(writer->server, KNOB_QUANTIZATION, "fp8");
	else if (requantizes(asked, checkpoint))
		server_caveat(writer,
			      "no flag gives the weights the types that were "
			      "scored: name a checkpoint that has them");
}

static void write_kv_type(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	int dtype = role->estimator.kvcache_quant_mode;

	/* Not every engine has a word for 16 bits, so prefer "auto". */
	if (dtype == KV_BFLOAT16 && role_default_kv_dtype(role) == KV_BFLOAT16)
		dtype = KV_AUTO;
	if (dtype != UNSET) {
		knob_set(writer->server, KNOB_KV_DTYPE, dtype);
		if (!knob_has_choice(writer->server, KNOB_KV_DTYPE, dtype))
			server_caveat(writer, "the engine has no flag for this "
					      "type of KV cache");
	}
	if (role->estimator.fmha_quant_mode != UNSET &&
	    role->kv_dtype == KV_FP8)
		server_caveat(writer, "fmha_quant_mode has no flag");
}

/* Returns whether the role's KV cache is larger than its engine's default. */
static bool exceeds_default_capacity(const struct server_writer *writer)
{
	struct worker_config worker = *writer->role->worker;
	struct role role = *writer->role;
	struct memory memory;
	struct error unused;

	worker.kv_cache.capacity =
		(struct capacity_config){ .type = CAPACITY_DEFAULT,
					  .memory_fraction = UNSET };
	worker.kv_cache.bytes_per_token = UNSET;
	role.worker = &worker;
	return memory_account(&memory, &role, &unused) &&
	       memory.kv_tokens < writer->memory->kv_tokens;
}

static void write_capacity(const struct server_writer *writer)
{
	const struct kv_cache_config *cache = &writer->role->worker->kv_cache;
	struct invocation *server = writer->server;

	if (cache->capacity.type == CAPACITY_FIXED) {
		int64_t size = writer->memory->kv_tokens;

		if (rules_of(server)->capacity_in_blocks)
			size /= cache->block_size;
		knob_set_int(server, KNOB_CAPACITY, size);
		if (exceeds_default_capacity(writer))
			server_caveat(
				writer,
				"the fixed KV capacity is more than the "
				"engine's default fraction leaves, so the real "
				"cache may be smaller or not fit");
		return;
	}
	if (cache->capacity.memory_fraction != UNSET)
		knob_set(server, KNOB_FRACTION,
			 cache->capacity.memory_fraction);
	if (cache->capacity.cuda_graph_reserved_bytes ||
	    cache->bytes_per_token != UNSET)
		server_caveat(
			writer,
			"cuda_graph_reserved_bytes and bytes_per_token have no "
			"flag, so the engine sizes the cache without them");
}

void server_write_memory(const struct server_writer *writer)
{
	const struct kv_cache_config *cache = &writer->role->worker->kv_cache;

	write_weights_type(writer);
	write_kv_type(writer);
	knob_set_int(writer->server, KNOB_BLOCK_SIZE, cache->block_size);
	knob_set(writer->server, KNOB_PREFIX_CACHING, cache->prefix_caching);
	write_capacity(writer);
}

static void write_pixel_budget(const struct server_writer *writer)
{
	const struct images *images =
		writer->role->config->traffic.source.images;

	if (images->min_pixels != UNSET)
		knob_set_int(writer->server, KNOB_MIN_PIXELS,
			     images->min_pixels);
	if (images->max_pixels != UNSET)
		knob_set_int(writer->server, KNOB_MAX_PIXELS,
			     images->max_pixels);
	if (!knob_has_flag(writer->server, KNOB_MAX_PIXELS) &&
	    max64(images->min_pixels, images->max_pixels) != UNSET)
		caveat_no_flag(writer, "for the pixel budget");
}

/* Sets the knobs that mean the same on every engine. */
static void write_common(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct worker_config *worker = role->worker;
	struct invocation *server = writer->server;

	if (role->layout.stages > 1)
		knob_set_int(server, KNOB_PP, role->layout.stages);
	else
		knob_set(server, KNOB_OVERLAP, role_overlaps(role));
	if (worker->scheduler.policy != POLICY_FCFS)
		knob_set(server, KNOB_POLICY, worker->scheduler.policy);
	if (role->kind != ROLE_AGGREGATED) {
		knob_set(server, KNOB_ROLE, role->kind);
		knob_set(server, KNOB_CONNECTOR, MODELLED_CONNECTOR);
	}
	if (role->model.tower &&
	    worker->vision.encoder_parallel == ENCODER_DP) {
		knob_set(server, KNOB_ENCODER_DP, true);
		if (!knob_has_flag(server, KNOB_ENCODER_DP))
			caveat_no_flag(writer, "that copies the vision tower");
	}
}

static void write_encoder(const struct server_writer *writer)
{
	const struct encoder_config *encoder =
		writer->role->config->engine.workers.encoder;
	struct invocation *server = writer->server;
	const struct server_rules *rules = rules_of(server);

	knob_set(server, KNOB_ENCODER_ONLY, true);
	knob_set_int(server, KNOB_TP, encoder->tensor);
	knob_set_int(server, rules->encoder_batch_knob, encoder->batch_size);
	if (rules->write_encoder)
		rules->write_encoder(writer);
}

/* Takes out the flags that the role's release lacks, and says so. */
static void drop_refused(const struct server_writer *writer)
{
	struct invocation *server = writer->server;

	for (enum knob knob = KNOB_MODEL; knob < KNOBS; knob++) {
		struct knob_value *value = &server->knobs[knob];

		if (!value->given || !knob_has_flag(server, knob) ||
		    knob_is_accepted(server, knob))
			continue;
		value->given = false;
		server_caveat(writer, invocation_refusal(
					      server, knob_name(server, knob)));
	}
}

bool server_write(struct invocation *server, const struct role *role,
		  const struct memory *memory, json_t *caveats,
		  struct error *error)
{
	struct server_writer writer = {
		.server = server,
		.role = role,
		.memory = memory,
		.caveats = caveats,
	};

	server->release = server_release(role);
	if (role->config->traffic.source.images)
		write_pixel_budget(&writer);
	if (role->kind == ROLE_ENCODER) {
		write_encoder(&writer);
		return true;
	}
	writer.checkpoint = compile_cache_model(
		role->cache, role->config->engine.model, error);
	if (!writer.checkpoint)
		return false;
	rules_of(server)->write(&writer);
	write_common(&writer);
	drop_refused(&writer);
	return true;
}
