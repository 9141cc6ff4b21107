/* From a server's knobs to its role, with the engine's own defaults. */
#include <string.h>

#include "compile/launch/role.h"

enum {
	/* It is up to 4096 if the cache holds over 4 contexts. */
	SGLANG_SEQUENCES = 2048,
	SGLANG_ENCODER_BATCH = 8,
	TRTLLM_TOKENS = 8192,
	TRTLLM_SEQUENCES = 2048,
	TRTLLM_BLOCK = 32,
	VLLM_BLOCK = 16,
	VLLM_LOW_LATENCY_TOKENS = 256,
};

struct reader {
	json_t *keys;
	struct invocation *server;
	enum backend backend;
	enum role_kind kind;
	const struct model *checkpoint;
	const struct gpu *gpu;
	struct error *error;

	int64_t ranks, stages;
	bool low_latency, chunked;
};

static bool has(const struct reader *reader, enum knob knob)
{
	return reader->server->knobs[knob].given;
}

static int64_t take(struct reader *reader, enum knob knob, int64_t fallback)
{
	return knob_take_int(reader->server, knob, fallback);
}

static void put_count(struct reader *reader, const char *key, int64_t count)
{
	json_put(reader->keys, key,
		 count == UNSET ? json_null() : json_integer(count));
}

static void put_switch(struct reader *reader, const char *key, bool on)
{
	json_put(reader->keys, key, json_boolean(on));
}

static void put_word(struct reader *reader, const char *key, const char *word)
{
	json_put(reader->keys, key, word ? json_string(word) : json_null());
}

/* Whether the knob has a value, or a GPU to find its default by. */
static bool is_decided(struct reader *reader, enum knob knob)
{
	if (reader->gpu || has(reader, knob))
		return true;
	error_key(reader->error, knob_name(reader->server, knob),
		  "its default depends on the GPU");
	return error_hint(reader->error,
			  "name one GPU with --hardware, or give the flag");
}

bool server_role(enum role_kind *kind, struct invocation *server,
		 struct error *error)
{
	bool encodes =
		knob_take(server, KNOB_ENCODER_ONLY, server->program->encodes) +
			knob_take(server, KNOB_EMBEDDING_ROLE, 0) >
		0;

	*kind = encodes ? ROLE_ENCODER
			: (enum role_kind)knob_take_int(server, KNOB_ROLE,
							ROLE_AGGREGATED);
	if (knob_take(server, KNOB_CONNECTOR, UNSET) == UNSET ||
	    *kind != ROLE_AGGREGATED || backend_of(server) == BACKEND_SGLANG)
		return true;
	error_key(error, knob_name(server, KNOB_ROLE),
		  "does not say whether this server prefills or decodes");
	return error_hint(error, "give %s",
			  backend_of(server) == BACKEND_VLLM
				  ? "kv_producer or kv_consumer"
				  : "CONTEXT or GENERATION");
}

static void read_experts(struct reader *reader, int64_t gpus)
{
	int64_t groups = UNSET;
	int64_t exchange = ALL_TO_ALL_NONE;
	int64_t split = UNSET;

	if (model_has_experts(reader->checkpoint)) {
		groups = take(reader, KNOB_EP, UNSET);
		split = take(reader, KNOB_MOE_TP, UNSET);
		if (reader->backend == BACKEND_VLLM)
			groups = groups > 0 ? gpus : UNSET;
		if (reader->backend != BACKEND_VLLM || groups != UNSET)
			exchange = take(reader, KNOB_ALL_TO_ALL, exchange);
		if (reader->backend == BACKEND_SGLANG && exchange)
			groups = gpus;
	}
	reader->low_latency =
		exchange == ALL_TO_ALL_LOW_LATENCY && reader->ranks > 1;
	put_count(reader, "parallelism.moe_expert", groups);
	put_count(reader, "parallelism.moe_tensor", split);
	put_word(reader, "engine.moe_backend", exchange ? "deepep_moe" : NULL);
}

/* Data parallelism gives ranks if they share experts, or else replicas. */
static bool read_layout(struct reader *reader)
{
	bool vllm = reader->backend == BACKEND_VLLM;
	int64_t tp = take(reader, KNOB_TP, 1);
	int64_t dp = take(reader, KNOB_DP, 1);
	bool ranked = take(reader, KNOB_DP_ATTENTION,
			   vllm && model_has_experts(reader->checkpoint));

	reader->ranks = !ranked				    ? 1
			: reader->backend == BACKEND_TRTLLM ? tp
							    : dp;
	reader->stages = take(reader, KNOB_PP, 1);
	if (!vllm && tp % reader->ranks)
		return error_key(reader->error,
				 knob_name(reader->server, KNOB_DP),
				 "with DP attention, it must divide the tensor "
				 "size, %lld",
				 (long long)tp);
	put_count(reader, "parallelism.replicas", ranked ? 1 : dp);
	put_count(reader, "parallelism.tensor", vllm ? tp : tp / reader->ranks);
	put_count(reader, "parallelism.attention_data", reader->ranks);
	put_count(reader, "parallelism.pipeline", reader->stages);
	read_experts(reader, vllm ? tp * reader->ranks : tp);
	return true;
}

static void put_batch(struct reader *reader, int64_t tokens, int64_t sequences)
{
	put_count(reader, "scheduler.max_batched_tokens", tokens);
	put_count(reader, "scheduler.max_sequences", sequences);
	put_switch(reader, "engine.enable_chunked_prefill", reader->chunked);
}

static int64_t memory_gib(const struct gpu *gpu)
{
	return gpu ? gpu->memory_mib / 1024 : 0;
}

static bool read_vllm_batch(struct reader *reader)
{
	if (!is_decided(reader, KNOB_TOKENS) ||
	    !is_decided(reader, KNOB_SEQUENCES))
		return false;

	const struct gpu *gpu = reader->gpu;
	bool large = memory_gib(gpu) >= 70 &&
		     !(gpu->device && strstr(gpu->device, "A100"));
	int64_t context = take(reader, KNOB_CONTEXT, UNSET);
	int64_t sequences = take(reader, KNOB_SEQUENCES, large ? 1024 : 256);
	int64_t tokens = reader->low_latency	  ? VLLM_LOW_LATENCY_TOKENS
			 : memory_gib(gpu) >= 160 ? 16384
			 : large		  ? 8192
						  : 2048;

	if (context == UNSET)
		context =
			reader->checkpoint->dimensions.max_position_embeddings;
	reader->chunked = take(reader, KNOB_CHUNKING, true);
	if (!reader->chunked)
		tokens = max64(tokens, context);
	if (context != UNSET)
		tokens = min64(tokens, sequences * context);
	tokens = take(reader, KNOB_TOKENS, tokens);
	put_batch(reader, tokens,
		  has(reader, KNOB_SEQUENCES) ? sequences
					      : min64(sequences, tokens));
	return true;
}

static bool read_sglang_batch(struct reader *reader)
{
	if (!is_decided(reader, KNOB_TOKENS))
		return false;

	int64_t gib = memory_gib(reader->gpu);
	int64_t chunk = take(reader, KNOB_TOKENS,
			     gib < 35	 ? 2048
			     : gib < 60	 ? 4096
			     : gib < 160 ? 8192
					 : 16384);
	int64_t most = take(reader, KNOB_PREFILL_TOKENS, SGLANG_PREFILL_TOKENS);
	int64_t unchunked = most > SGLANG_PREFILL_TOKENS ? most : UNSET;

	reader->chunked = chunk != UNSET;
	if (most <
	    (reader->chunked ? chunk / reader->ranks : SGLANG_PREFILL_TOKENS))
		knob_not_modelled(
			reader->server, KNOB_PREFILL_TOKENS,
			"a pass is taken to hold a whole chunk, or without "
			"chunking 16384 tokens");
	put_batch(
		reader, reader->chunked ? chunk / reader->ranks : unchunked,
		take(reader, KNOB_SEQUENCES, SGLANG_SEQUENCES * reader->ranks) /
			reader->ranks);
	return true;
}

static bool read_batch(struct reader *reader)
{
	if (reader->backend == BACKEND_VLLM)
		return read_vllm_batch(reader);
	if (reader->backend == BACKEND_SGLANG)
		return read_sglang_batch(reader);
	reader->chunked = take(reader, KNOB_CHUNKING, false);
	put_batch(reader, take(reader, KNOB_TOKENS, TRTLLM_TOKENS),
		  take(reader, KNOB_SEQUENCES, TRTLLM_SEQUENCES));
	return true;
}

static void read_delays(struct reader *reader)
{
	bool vllm = reader->backend == BACKEND_VLLM;
	int64_t polls = take(reader, KNOB_RECEIVE_INTERVAL, 1);

	put_count(reader,
		  vllm ? "scheduler.prefill_schedule_interval"
		       : "scheduler.prefill_decode_interval",
		  take(reader, KNOB_INTERVAL, UNSET));
	put_count(reader, "scheduler.receive_interval", max64(polls, 1));
	put_count(reader, "scheduler.batch_wait_passes",
		  take(reader, KNOB_WAIT_PASSES, 0));
	json_put(reader->keys, "scheduler.batch_wait_ratio",
		 json_real(fmin(knob_take(reader->server, KNOB_WAIT_RATIO, 0),
				INT32_MAX)));
}

static void read_scheduler(struct reader *reader)
{
	bool vllm = reader->backend == BACKEND_VLLM;
	bool overlap =
		reader->stages > 1 ? vllm : take(reader, KNOB_OVERLAP, true);

	put_switch(reader, vllm ? "scheduler.async_scheduling" : "host_loop",
		   overlap);
	put_word(reader, "scheduler.policy",
		 queue_policy_names[take(reader, KNOB_POLICY, POLICY_FCFS)]);
	put_switch(reader, "scheduler.mixed_chunk",
		   reader->chunked && take(reader, KNOB_MIXED_CHUNK, false));
	put_count(reader, "engine.context_length",
		  take(reader, KNOB_CONTEXT, UNSET));
	if (take(reader, KNOB_EAGER, false))
		knob_not_modelled(reader->server, KNOB_EAGER,
				  "passes are priced with CUDA graphs");
}

/* For a quantized checkpoint, the flag only repeats what that says. */
static void read_precisions(struct reader *reader)
{
	const char *method = model_is_quantized(reader->checkpoint)
				     ? NULL
				     : knob_take_text(reader->server,
						      KNOB_QUANTIZATION, NULL);
	const char *fp8 = method && strcmp(method, "fp8") == 0
				  ? dtype_names[DTYPE_FP8]
				  : NULL;
	int64_t kv_dtype = take(reader, KNOB_KV_DTYPE, KV_AUTO);

	if (method && !fp8)
		knob_not_modelled(
			reader->server, KNOB_QUANTIZATION,
			"the checkpoint is in 16 bits, and only fp8 is "
			"modelled at loading");
	put_word(reader, "engine.gemm_quant_mode", fp8);
	put_word(reader, "engine.moe_quant_mode",
		 model_has_experts(reader->checkpoint) ? fp8 : NULL);
	put_word(reader, "engine.kvcache_quant_mode",
		 kv_dtype == KV_AUTO ? NULL : kv_dtype_names[kv_dtype]);
}

static bool read_capacity(struct reader *reader, int64_t block)
{
	struct invocation *server = reader->server;
	enum knob fixed = has(reader, KNOB_CAPACITY) ? KNOB_CAPACITY
						     : KNOB_CAPACITY_BYTES;
	bool in_tokens = reader->backend != BACKEND_VLLM;
	json_t *capacity;

	if (has(reader, fixed) && has(reader, KNOB_FRACTION)) {
		error_key(reader->error, knob_name(server, fixed),
			  "sizes the KV cache, and so does %s",
			  knob_name(server, KNOB_FRACTION));
		return error_hint(reader->error, "keep the one that binds");
	}
	if (has(reader, fixed))
		capacity =
			json_pack("{sssI}", "type", "fixed",
				  fixed == KNOB_CAPACITY ? "blocks" : "bytes",
				  (json_int_t)(take(reader, fixed, 0) /
					       (in_tokens ? block : 1)));
	else if (has(reader, KNOB_FRACTION))
		capacity = json_pack(
			"{sf}", "memory_fraction",
			fmin(knob_take(server, KNOB_FRACTION, 0), INT32_MAX));
	else
		capacity = json_null();
	json_put(reader->keys, "kv_cache.capacity", capacity);
	return true;
}

static bool read_cache(struct reader *reader)
{
	bool sglang = reader->backend == BACKEND_SGLANG;

	if (sglang && !is_decided(reader, KNOB_BLOCK_SIZE))
		return false;

	int64_t block =
		take(reader, KNOB_BLOCK_SIZE,
		     sglang && reader->gpu ? sglang_default_page(reader->gpu)
		     : reader->backend == BACKEND_VLLM ? VLLM_BLOCK
						       : TRTLLM_BLOCK);
	bool own_switch = sglang && reader->kind == ROLE_DECODE;

	put_count(reader, "kv_cache.block_size", block);
	put_switch(reader, "kv_cache.prefix_caching",
		   own_switch || take(reader, KNOB_PREFIX_CACHING, true));
	put_switch(reader, "kv_cache.decode_radix_cache",
		   own_switch && take(reader, KNOB_DECODE_CACHING, false));
	return read_capacity(reader, block);
}

static void read_vision(struct reader *reader)
{
	if (reader->backend == BACKEND_SGLANG)
		put_count(reader, "vision.cache_mib",
			  take(reader, KNOB_EMBEDDING_CACHE, UNSET));
	put_switch(reader, "vision.cuda_ipc",
		   take(reader,
			has(reader, KNOB_CUDA_IPC) ? KNOB_CUDA_IPC
						   : KNOB_OLD_CUDA_IPC,
			false));
	put_word(reader, "vision.encoder_parallel",
		 take(reader, KNOB_TOWER_COPIES, false) ? "dp" : "tp");
}

static void read_encoder(struct reader *reader)
{
	put_count(reader, "replicas", take(reader, KNOB_DP, 1));
	put_count(reader, "tensor", take(reader, KNOB_TP, 1));
	put_count(
		reader, "batch_size",
		reader->backend == BACKEND_SGLANG
			? take(reader, KNOB_ENCODER_BATCH, SGLANG_ENCODER_BATCH)
			: take(reader, KNOB_SEQUENCES, UNSET));
	if (take(reader, KNOB_TOWER_COPIES, false))
		knob_not_modelled(
			reader->server, KNOB_TOWER_COPIES,
			"an encoder server's tower is split over its GPUs");
}

bool server_to_keys(json_t *keys, struct invocation *server,
		    const struct server_setting *setting, struct error *error)
{
	struct reader reader = { keys,
				 server,
				 backend_of(server),
				 setting->kind,
				 setting->checkpoint,
				 setting->gpu,
				 error };

	if (reader.kind == ROLE_ENCODER) {
		read_encoder(&reader);
		return true;
	}
	if (!read_layout(&reader) || !read_batch(&reader) ||
	    !read_cache(&reader))
		return false;
	read_scheduler(&reader);
	read_delays(&reader);
	read_precisions(&reader);
	if (reader.checkpoint->tower)
		read_vision(&reader);
	return true;
}
