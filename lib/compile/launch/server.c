/* This file is the half of server.h that turns a server's knobs into keys. */
#include "compile/launch/server.h"

#include <string.h>

#include "compile/launch/launcher.h"
#include "compile/launch/offload.h"
#include "compile/launch/shared_flags.h"
#include "compile/launch/speculation.h"

static const char *const state_dtype_names[] = { "auto", "float16", "float32",
						 "bfloat16" };

const struct server_rules *server_rules_of(const struct invocation *server)
{
	return &server->program->launcher->server_rules;
}

const struct backend_traits *server_traits(const struct invocation *server)
{
	return backend_traits(invocation_backend(server));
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
	const char *hint = server_rules_of(server)->role_hint;
	bool transfers_kv = knob_take_int(server, KNOB_CONNECTOR, UNSET) ==
			    MODELLED_CONNECTOR;

	knob_take(server, KNOB_BOTH_ROLES, 0);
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

enum knob server_frames_knob(const struct invocation *server)
{
	struct flag_lifetime lifetime = {
		.since = server_rules_of(server)->video_frames_since
	};

	if (knob_has_flag(server, KNOB_VIDEO_FRAMES) &&
	    lifetime_includes(&lifetime, server->release))
		return KNOB_VIDEO_FRAMES;
	return KNOB_LOADER_FRAMES;
}

static void put_count(json_t *keys, const char *key, int64_t count)
{
	json_put(keys, key, count == UNSET ? json_null() : json_integer(count));
}

static void put_word(json_t *keys, const char *key, const char *word)
{
	json_put(keys, key, word ? json_string(word) : json_null());
}

/* A key of a role that is a knob's value as it stands. */
struct plain_key {
	const char *key;
	enum knob knob;
};

static const struct plain_key plain_keys[] = {
	{ "scheduler.batch_wait_passes", KNOB_WAIT_PASSES },
	{ "scheduler.batch_wait_ratio", KNOB_WAIT_RATIO },
	{ "scheduler.cuda_graph_padding", KNOB_GRAPH_PADDING },
	{ "kv_cache.block_size", KNOB_BLOCK_SIZE },
	{ "kv_cache.full_windows", KNOB_FULL_WINDOWS },
	{ "kv_cache.window_ratio", KNOB_WINDOW_RATIO },
	{ "kv_cache.state_ratio", KNOB_STATE_RATIO },
	{ "kv_cache.state_slots", KNOB_STATE_SLOTS },
	{ "kv_cache.prefix_match_unit", KNOB_MATCH_UNIT },
};

/* Takes a knob as new JSON, which is null if the command does not give it. */
static json_t *take_json(struct invocation *server, enum knob knob)
{
	double number = knob_take(server, knob, UNSET);

	if (number == UNSET)
		return json_null();

	enum flag_kind kind = flag_of(server->program, knob)->kind;

	if (kind == FLAG_SWITCH || kind == FLAG_CHOICE)
		return json_boolean(number != 0);
	/*
	 * JSON cannot hold "inf". The key's range refuses what stands for it.
	 */
	if (kind == FLAG_NUMBER)
		return json_real(fmin(number, INT32_MAX));
	return json_integer((int64_t)number);
}

static void put_settings(json_t *keys, const struct server_settings *settings)
{
	put_count(keys, "parallelism.replicas", settings->replicas);
	put_count(keys, "parallelism.tensor", settings->tensor);
	put_count(keys, "parallelism.attention_data", settings->ranks);
	put_count(keys, "parallelism.pipeline", settings->stages);
	put_count(keys, "parallelism.prefill_context",
		  settings->prefill_context);
	put_count(keys, "parallelism.decode_context", settings->decode_context);
	put_count(keys, "parallelism.moe_expert", settings->moe_expert);
	put_count(keys, "parallelism.moe_tensor", settings->moe_tensor);
	put_word(keys, "engine.moe_backend",
		 settings->all_to_all == ALL_TO_ALL_NONE ? NULL : "deepep_moe");
	put_count(keys, "scheduler.max_batched_tokens",
		  settings->max_batched_tokens);
	put_count(keys, "scheduler.max_sequences", settings->max_sequences);
	json_put(keys, "engine.enable_chunked_prefill",
		 json_boolean(settings->chunked_prefill));
	put_word(keys, "scheduler.policy",
		 settings->policy == UNSET
			 ? NULL
			 : queue_policy_names[settings->policy]);
}

/* A fixed size goes before a memory fraction, and a bound goes beside it. */
static json_t *take_capacity(struct invocation *server)
{
	if (knob_given(server, KNOB_CAPACITY) &&
	    server_rules_of(server)->capacity_in_blocks)
		return json_pack("{ssso}", "type", "fixed", "blocks",
				 take_json(server, KNOB_CAPACITY));
	if (knob_given(server, KNOB_CAPACITY_BYTES))
		return json_pack("{ssso}", "type", "fixed", "bytes",
				 take_json(server, KNOB_CAPACITY_BYTES));

	json_t *capacity = json_object();

	if (knob_given(server, KNOB_FRACTION))
		json_put(capacity, "memory_fraction",
			 take_json(server, KNOB_FRACTION));
	if (knob_given(server, KNOB_CAPACITY))
		json_put(capacity, "max_tokens",
			 take_json(server, KNOB_CAPACITY));
	return capacity;
}

static void read_cache(json_t *keys, const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	int64_t dtype = knob_take_int(server, KNOB_STATE_DTYPE, STATE_AUTO);

	json_put(keys, "kv_cache.capacity", take_capacity(server));
	put_word(keys, "kv_cache.state_cache.mamba_cache_dtype",
		 dtype == STATE_AUTO ? NULL : state_dtype_names[dtype]);
	put_word(keys, "kv_cache.prefix_caching", NULL);
	put_word(keys, "kv_cache.decode_radix_cache", NULL);
	/* A decode server's prefix cache may have a switch of its own. */
	if (reader->kind == ROLE_DECODE &&
	    knob_has_flag(server, KNOB_DECODE_CACHING))
		json_put(keys, "kv_cache.decode_radix_cache",
			 take_json(server, KNOB_DECODE_CACHING));
	else
		json_put(keys, "kv_cache.prefix_caching",
			 take_json(server, KNOB_PREFIX_CACHING));
}

static void read_scheduler(json_t *keys, struct invocation *server,
			   const struct server_settings *settings)
{
	const struct server_rules *rules = server_rules_of(server);

	/* A pipeline keeps several passes in flight, whatever the flag says. */
	json_put(keys, rules->overlap_key,
		 settings->stages > 1 ? json_null()
				      : take_json(server, KNOB_OVERLAP));
	json_put(keys, "scheduler.mixed_chunk",
		 settings->chunked_prefill ? take_json(server, KNOB_MIXED_CHUNK)
					   : json_null());
	json_put(keys, rules->interval_key, take_json(server, KNOB_INTERVAL));
	put_count(keys, "scheduler.receive_interval",
		  max64(knob_take_int(server, KNOB_RECEIVE_INTERVAL, 1), 1));
	json_put(keys, "engine.context_length",
		 take_json(server, KNOB_CONTEXT));
}

static void read_graphs(json_t *keys, struct invocation *server,
			int64_t usual_rows)
{
	bool no_decodes = knob_take_switch(server, KNOB_DECODE_EAGER, false);
	bool no_prompts = knob_take_switch(server, KNOB_PREFILL_EAGER, false);
	bool eager =
		knob_take_switch(server, KNOB_EAGER, no_decodes && no_prompts);
	int64_t rows = UNSET;
	int64_t tokens = UNSET;

	if (!eager) {
		rows = no_decodes ? 0
				  : knob_take_int(server, KNOB_GRAPH_ROWS,
						  usual_rows);
		tokens = no_prompts ? 0
				    : knob_take_int(server, KNOB_GRAPH_TOKENS,
						    UNSET);
	}
	if (server_rules_of(server)->shares_graphs)
		tokens = rows;
	json_put(keys, "cuda_graphs", eager ? json_false() : json_null());
	put_count(keys, "scheduler.cuda_graph_max_rows", rows);
	put_count(keys, "scheduler.prefill_graph_tokens", tokens);
}

static void read_links(json_t *keys, struct invocation *server)
{
	if (knob_take_switch(server, KNOB_NO_PEER_COPIES, false))
		json_put(keys, "peer_copies", json_false());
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

static void read_kernels(json_t *keys, struct invocation *server)
{
	put_count(keys, "engine.redundant_experts",
		  knob_take_int(server, KNOB_REDUNDANT_EXPERTS, UNSET));
	if (knob_take_int(server, KNOB_ATTENTION_KERNEL, ATTENTION_USUAL) ==
	    ATTENTION_TRITON)
		put_word(keys, "engine.attention_kernel",
			 attention_kernel_names[ATTENTION_TRITON]);
}

/* Reads what a server changes in its model as it loads it. */
static void read_model_changes(json_t *keys, struct invocation *server)
{
	const char *overrides =
		knob_take_text(server, KNOB_MODEL_OVERRIDES, NULL);
	bool widens = knob_take_int(server, KNOB_DTYPE, MODEL_DTYPE_AUTO) ==
		      MODEL_DTYPE_FLOAT32;
	const char *rope = knob_take_text(server, KNOB_ROPE_SCALING, NULL);

	if (rope && overrides)
		knob_not_modelled(server, KNOB_ROPE_SCALING,
				  "give it among the other overrides");
	else if (rope)
		overrides = arena_printf(server->arena,
					 "{\"rope_scaling\": %s}", rope);
	put_word(keys, "engine.model_overrides", overrides);
	put_word(keys, "engine.dtype", widens ? "float32" : NULL);
}

static void read_modalities(json_t *keys, struct invocation *server)
{
	int64_t images = knob_take_int(server, KNOB_IMAGE_LIMIT, UNSET);
	int64_t clips = knob_take_int(server, KNOB_VIDEO_LIMIT, UNSET);
	const char *multimodal = NULL;

	/* The tower stays loaded while it may be sent either. */
	if (knob_take_switch(server, KNOB_TEXT_ONLY,
			     images == 0 && clips == 0)) {
		multimodal = "disabled";
		images = clips = UNSET;
	} else if (knob_take_switch(server, KNOB_MULTIMODAL, false)) {
		multimodal = "enabled";
	}
	put_word(keys, "engine.multimodal", multimodal);
	put_count(keys, "engine.max_images", images);
	put_count(keys, "engine.max_clips", clips);
}

/* A count of 0 leaves the threads to the engine. */
static int64_t take_threads(struct invocation *server, enum knob knob)
{
	int64_t count = knob_take_int(server, knob, 0);

	return count ? count : UNSET;
}

static void read_processor(json_t *keys, struct invocation *server)
{
	int64_t device = knob_take_int(server, KNOB_PROCESSOR, UNSET);
	const char *word = device == PROCESSOR_CPU ? "cpu" : "gpu";

	if (knob_take_switch(server, KNOB_OLD_PROCESSOR, false))
		word = "cpu";
	else if (device == UNSET)
		word = NULL;
	put_word(keys, "vision.processor_device", word);
	put_count(keys, "vision.decode_threads",
		  take_threads(server, KNOB_DECODE_THREADS));
	put_count(keys, "vision.processor_threads",
		  take_threads(server, KNOB_PROCESSOR_THREADS));
	if (knob_take_switch(server, KNOB_NO_PROCESSOR_CACHE, false))
		knob_set(server, KNOB_PROCESSOR_CACHE, 0);
	json_put(keys, "vision.processor_cache_gib",
		 take_json(server, KNOB_PROCESSOR_CACHE));
}

/*
 * Puts the cores that a container's limit leaves to each replica's frontend.
 * Without a limit, the user's own cpu_cores stands.
 */
static void read_cores(json_t *keys, const struct invocation *server,
		       int64_t replicas)
{
	if (server->frontend_cores)
		put_count(keys, "cpu_cores",
			  max64(1, server->frontend_cores / replicas));
}

/* The replicas behind one server share its API servers; 0 means headless. */
static void read_api_servers(json_t *keys, struct invocation *server,
			     int64_t replicas)
{
	int64_t count = knob_take_int(server, KNOB_API_SERVERS, 0);

	if (count % replicas != 0)
		knob_not_modelled(server, KNOB_API_SERVERS,
				  "each replica is given a whole number of its "
				  "own, and at least one");
	put_count(keys, "api_servers",
		  count ? max64(1, count / replicas) : UNSET);
}

static void read_vision(json_t *keys, struct invocation *server)
{
	bool copies_tower = knob_take_switch(server, KNOB_ENCODER_DP, false);
	enum knob cuda_ipc = KNOB_OLD_CUDA_IPC;

	if (knob_given(server, KNOB_CUDA_IPC))
		cuda_ipc = KNOB_CUDA_IPC;
	read_modalities(keys, server);
	json_put(keys, "vision.cache_mib",
		 take_json(server, KNOB_EMBEDDING_CACHE));
	json_put(keys, "vision.cuda_ipc", take_json(server, cuda_ipc));
	put_word(keys, "vision.encoder_parallel", copies_tower ? "dp" : "tp");
	read_processor(keys, server);
}

static void read_encoder(json_t *keys, struct invocation *server)
{
	put_count(keys, "replicas", knob_take_int(server, KNOB_DP, 1));
	put_count(keys, "tensor", knob_take_int(server, KNOB_TP, 1));
	read_cores(keys, server, knob_take_int(server, KNOB_DP, 1));
	json_put(keys, "transfer.direct",
		 knob_take_switch(server, KNOB_EMBEDDING_CONNECTOR, false)
			 ? json_true()
			 : json_null());
	put_count(keys, "batch_size",
		  knob_take_int(server,
				server_rules_of(server)->encoder_batch_knob,
				UNSET));
	if (knob_take_switch(server, KNOB_ENCODER_DP, false))
		knob_not_modelled(
			server, KNOB_ENCODER_DP,
			"an encoder server's tower is split over its GPUs");
}

/* Returns the lower of the two limits on running requests, or UNSET. */
static int64_t take_sequences(struct invocation *server)
{
	int64_t active = knob_take_int(server, KNOB_ACTIVE_SEQUENCES, UNSET);
	int64_t most = knob_take_int(server, KNOB_SEQUENCES, active);

	return active == UNSET ? most : min64(most, active);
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
		.prefill_context = 1,
		.decode_context = knob_take_int(server, KNOB_DCP, 1),
		.moe_expert = UNSET,
		.moe_tensor = UNSET,
		.graph_rows = UNSET,
		.max_batched_tokens = knob_take_int(server, KNOB_TOKENS, UNSET),
		.max_sequences = take_sequences(server),
		.chunked_prefill = knob_take_switch(
			server, KNOB_CHUNKING,
			server_traits(server)->defaults->chunked_prefill),
		.policy = (int)knob_take_int(server, KNOB_POLICY, UNSET),
	};

	if (!server_rules_of(server)->read(&settings, reader))
		return false;
	put_settings(keys, &settings);
	for (size_t i = 0; i < COUNT_OF(plain_keys); i++)
		json_put(keys, plain_keys[i].key,
			 take_json(server, plain_keys[i].knob));
	read_cache(keys, reader);
	read_cores(keys, server, settings.replicas);
	read_api_servers(keys, server, settings.replicas);
	put_count(keys, "stream_interval",
		  knob_take_int(server, KNOB_STREAM_INTERVAL, UNSET));
	read_scheduler(keys, server, &settings);
	read_graphs(keys, server, settings.graph_rows);
	read_links(keys, server);
	read_model_changes(keys, server);
	read_precisions(keys, server, reader->checkpoint);
	read_kernels(keys, server);
	if (reader->checkpoint->tower)
		read_vision(keys, server);

	json_t *speculation = speculation_read(reader);

	if (!speculation)
		return false;
	json_put(keys, SPECULATION_KEY, speculation);
	return offload_read(keys, &settings, reader);
}
