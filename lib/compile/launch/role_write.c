/* From a role to its servers' knobs. */
#include "compile/launch/role.h"

#include "compile/role/lower.h"

enum {
	KV_EVENTS = 16384 /* that TensorRT-LLM keeps for its proxy */
};

struct writer {
	struct invocation *server;
	const struct role *role;
	const struct worker_config *worker;
	const struct memory *memory;
	enum backend backend;
	json_t *caveats;
};

struct caveat {
	bool holds;
	const char *text;
};

static void caveat(const struct writer *writer, const char *text)
{
	json_say(writer->caveats, "%s workers: %s",
		 role_names[writer->role->kind], text);
}

static void caveats(const struct writer *writer, const struct caveat *list,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (list[i].holds)
			caveat(writer, list[i].text);
}

static void write_experts(const struct writer *writer)
{
	const struct layout *layout = &writer->role->layout;
	struct invocation *server = writer->server;
	bool vllm = writer->backend == BACKEND_VLLM;

	if (layout->moe_expert > 1 || writer->backend == BACKEND_TRTLLM)
		knob_set_int(server, KNOB_EP, layout->moe_expert);
	knob_set_int(server, KNOB_MOE_TP, layout->moe_tensor);
	if (writer->role->config->engine.moe_backend == MOE_WIDE)
		knob_set(server, KNOB_ALL_TO_ALL,
			 vllm && writer->role->kind == ROLE_DECODE
				 ? ALL_TO_ALL_LOW_LATENCY
				 : ALL_TO_ALL_WIDE);
	if (vllm && layout->moe_expert > 1 && layout->moe_tensor > 1)
		caveat(writer, "vLLM cannot both share out and split the "
			       "experts, and only shares them out");
}

static void write_layout(const struct writer *writer)
{
	const struct layout *layout = &writer->role->layout;
	struct invocation *server = writer->server;
	bool vllm = writer->backend == BACKEND_VLLM;
	bool has_experts = model_has_experts(&writer->role->model);
	bool ranked = layout->ranks > 1;
	const struct caveat list[] = {
		{ ranked && writer->backend == BACKEND_TRTLLM &&
			  layout->tensor > 1,
		  "TensorRT-LLM's attention DP has no tensor parallelism "
		  "inside it, so each GPU is a rank" },
		{ ranked && vllm && !has_experts,
		  "vLLM runs a dense model's ranks apart, not in step" },
	};

	knob_set_int(server, KNOB_TP,
		     layout->tensor * (vllm ? 1 : layout->ranks));
	if (layout->stages > 1)
		knob_set_int(server, KNOB_PP, layout->stages);
	if (ranked) {
		knob_set_int(server, KNOB_DP, layout->ranks);
		knob_set(server, KNOB_DP_ATTENTION, true);
	}
	if (has_experts && layout->tensor * layout->ranks > 1)
		write_experts(writer);
	caveats(writer, list, COUNT_OF(list));
}

/* SGLang divides both limits among its ranks. */
static void write_sglang_batch(const struct writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *scheduler = &writer->worker->scheduler;
	struct invocation *server = writer->server;
	bool chunked = role->config->engine.enable_chunked_prefill;
	int64_t chunk =
		role->kind == ROLE_DECODE
			? scheduler->max_batched_tokens
			: round_down(scheduler->max_batched_tokens,
				     writer->worker->kv_cache.block_size);

	knob_set_int(server, KNOB_SEQUENCES,
		     scheduler->max_sequences * role->layout.ranks);
	knob_set_int(server, KNOB_TOKENS,
		     chunked ? chunk * role->layout.ranks : UNSET);
	if (role_prefill_tokens(role) > SGLANG_PREFILL_TOKENS)
		knob_set_int(server, KNOB_PREFILL_TOKENS,
			     role_prefill_tokens(role));
	knob_set(server, KNOB_MIXED_CHUNK, scheduler->mixed_chunk);
	if (chunked && chunk != scheduler->max_batched_tokens)
		caveat(writer, "the chunk is rounded down to whole pages, as "
			       "SGLang demands");
	if (scheduler->skip_finishing_rows)
		caveat(writer, "skip_finishing_rows has no flag, and needs "
			       "SGLang 0.5.22");
}

static void write_delays(const struct writer *writer)
{
	const struct scheduler_config *scheduler = &writer->worker->scheduler;
	struct invocation *server = writer->server;

	if (scheduler->prefill_decode_interval)
		knob_set_int(server, KNOB_INTERVAL,
			     scheduler->prefill_decode_interval);
	if (scheduler->prefill_schedule_interval > 1)
		knob_set_int(server, KNOB_INTERVAL,
			     scheduler->prefill_schedule_interval);
	if (scheduler->receive_interval > 1)
		knob_set_int(server, KNOB_RECEIVE_INTERVAL,
			     scheduler->receive_interval);
	if (scheduler->batch_wait_passes)
		knob_set_int(server, KNOB_WAIT_PASSES,
			     scheduler->batch_wait_passes);
	if (scheduler->batch_wait_ratio > 0)
		knob_set(server, KNOB_WAIT_RATIO, scheduler->batch_wait_ratio);
}

static void write_scheduler(const struct writer *writer)
{
	const struct scheduler_config *scheduler = &writer->worker->scheduler;
	struct invocation *server = writer->server;
	bool vllm = writer->backend == BACKEND_VLLM;

	if (writer->backend == BACKEND_SGLANG) {
		write_sglang_batch(writer);
	} else {
		knob_set_int(server, KNOB_SEQUENCES, scheduler->max_sequences);
		knob_set_int(server, KNOB_TOKENS,
			     scheduler->max_batched_tokens);
		knob_set(server, KNOB_CHUNKING,
			 writer->role->config->engine.enable_chunked_prefill);
	}
	if (vllm && scheduler->max_sequences > scheduler->max_batched_tokens) {
		knob_set_int(server, KNOB_SEQUENCES,
			     scheduler->max_batched_tokens);
		caveat(writer, "max_sequences is lowered to "
			       "max_batched_tokens, as vLLM demands");
	}
	if (scheduler->policy != POLICY_FCFS)
		knob_set(server, KNOB_POLICY, scheduler->policy);
	if (writer->role->layout.stages == 1)
		knob_set(server, KNOB_OVERLAP, role_overlaps(writer->role));
}

/*
 * vLLM refuses to start with a context that its cache, or without chunking one
 * pass, cannot hold. Past that limit it is told to find the longest that fits.
 */
static void write_vllm_context(const struct writer *writer, int64_t asked)
{
	const struct role *role = writer->role;
	int64_t context = lower_context(role, writer->memory);
	int64_t cache =
		writer->memory->kv_tokens - writer->worker->kv_cache.block_size;
	int64_t pass = writer->worker->scheduler.max_batched_tokens;

	if (!role->config->engine.enable_chunked_prefill && context > pass) {
		knob_set_int(writer->server, KNOB_CONTEXT, min64(pass, cache));
		caveat(writer, "without chunking, vLLM's context is at most "
			       "max_batched_tokens, so replies stop there");
	} else if (asked == UNSET &&
		   context < role->model.dimensions.max_position_embeddings) {
		knob_set(writer->server, KNOB_CONTEXT, (double)context);
	} else if (context > cache) {
		knob_set(writer->server, KNOB_CONTEXT, UNSET);
		if (asked != UNSET)
			caveat(writer,
			       arena_printf(role->arena,
					    "the context is cut to what the "
					    "cache holds, about %lld tokens",
					    (long long)cache));
	}
}

static void write_context(const struct writer *writer)
{
	const struct role *role = writer->role;
	int64_t most = role->model.dimensions.max_position_embeddings;
	int64_t asked = role_context_asked(role);

	if (asked != UNSET)
		knob_set_int(writer->server, KNOB_CONTEXT, asked);
	if (most != UNSET && asked > most)
		caveat(writer, "context_length is above the model's own, which "
			       "the engine must be told to allow");
	if (writer->backend == BACKEND_VLLM)
		write_vllm_context(writer, asked);
}

/* Whether the role asks for other types of weights than the checkpoint has. */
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

static void write_precisions(const struct writer *writer,
			     const struct model *checkpoint)
{
	const struct estimator_config *asked = &writer->role->estimator;
	struct invocation *server = writer->server;
	bool at_loading = knob_name(server, KNOB_QUANTIZATION) &&
			  !model_is_quantized(checkpoint) &&
			  asked->gemm_quant_mode == DTYPE_FP8 &&
			  (asked->moe_quant_mode == DTYPE_FP8 ||
			   !model_has_experts(checkpoint));
	int kv_dtype = asked->kvcache_quant_mode == KV_BFLOAT16 &&
				       role_default_kv_dtype(writer->role) ==
					       KV_BFLOAT16
			       ? KV_AUTO
			       : asked->kvcache_quant_mode;
	const struct caveat list[] = {
		{ !at_loading && requantizes(asked, checkpoint),
		  "no flag gives the weights the types that were scored: name "
		  "a checkpoint that has them" },
		{ kv_dtype != UNSET &&
			  !knob_offers(server, KNOB_KV_DTYPE, kv_dtype),
		  "the engine has no flag for this type of KV cache" },
		{ asked->fmha_quant_mode != UNSET &&
			  writer->role->kv_dtype == KV_FP8,
		  "fmha_quant_mode has no flag" },
	};

	if (at_loading)
		knob_set_text(server, KNOB_QUANTIZATION, "fp8");
	if (kv_dtype != UNSET)
		knob_set(server, KNOB_KV_DTYPE, kv_dtype);
	caveats(writer, list, COUNT_OF(list));
}

static bool exceeds_default_capacity(const struct writer *writer)
{
	struct worker_config worker = *writer->worker;
	struct role role = *writer->role;
	struct memory memory;
	struct error unused;

	worker.kv_cache.capacity =
		(struct capacity_config){ CAPACITY_DEFAULT, UNSET };
	worker.kv_cache.bytes_per_token = UNSET;
	role.worker = &worker;
	return memory_account(&memory, &role, &unused) &&
	       memory.kv_tokens < writer->memory->kv_tokens;
}

static void write_cache(const struct writer *writer)
{
	const struct kv_cache_config *cache = &writer->worker->kv_cache;
	struct invocation *server = writer->server;
	int64_t block = cache->block_size;
	bool fixed = cache->capacity.type == CAPACITY_FIXED;
	bool vllm = writer->backend == BACKEND_VLLM;
	const struct caveat list[] = {
		{ fixed && exceeds_default_capacity(writer),
		  "the fixed KV capacity is more than the engine's default "
		  "fraction leaves, so the real cache may be smaller or not "
		  "fit" },
		{ !fixed && (cache->capacity.cuda_graph_reserved_bytes ||
			     cache->bytes_per_token != UNSET),
		  "cuda_graph_reserved_bytes and bytes_per_token have no flag, "
		  "so the engine sizes the cache without them" },
		{ writer->backend == BACKEND_TRTLLM &&
			  (block < 2 || (block & (block - 1))),
		  "TensorRT-LLM needs a block_size that is a power of two, "
		  "from 2" },
		{ vllm && block % 16, "vLLM's usual kernels need a block_size "
				      "that is a multiple of 16" },
		{ writer->backend == BACKEND_SGLANG && block < 16 &&
			  sglang_default_page(&writer->role->gpu) > 1,
		  "on this GPU, SGLang raises block_size to 64" },
	};

	knob_set_int(server, KNOB_BLOCK_SIZE, block);
	knob_set(server, KNOB_PREFIX_CACHING, cache->prefix_caching);
	knob_set(server, KNOB_DECODE_CACHING,
		 cache->decode_radix_cache && cache->prefix_caching);
	if (fixed)
		knob_set_int(server, KNOB_CAPACITY,
			     writer->memory->kv_tokens / (vllm ? block : 1));
	else if (cache->capacity.memory_fraction != UNSET)
		knob_set(server, KNOB_FRACTION,
			 cache->capacity.memory_fraction);
	caveats(writer, list, COUNT_OF(list));
}

static void write_pixel_budget(const struct writer *writer)
{
	const struct images *images =
		writer->role->config->traffic.source.images;

	if (images->min_pixels != UNSET)
		knob_set_int(writer->server, KNOB_MIN_PIXELS,
			     images->min_pixels);
	if (images->max_pixels != UNSET)
		knob_set_int(writer->server, KNOB_MAX_PIXELS,
			     images->max_pixels);
	if (writer->backend == BACKEND_TRTLLM &&
	    max64(images->min_pixels, images->max_pixels) != UNSET)
		caveat(writer, "TensorRT-LLM has no flag for the pixel budget");
}

static void write_vision(const struct writer *writer)
{
	const struct vision_config *vision = &writer->worker->vision;

	if (vision->cache_mib != EMBEDDING_CACHE_MIB)
		knob_set_int(writer->server, KNOB_EMBEDDING_CACHE,
			     vision->cache_mib);
	if (vision->cuda_ipc)
		knob_set(writer->server, KNOB_CUDA_IPC, true);
	if (vision->cuda_ipc &&
	    role_gpus(writer->role) > writer->role->gpu.gpus_per_node)
		caveat(writer,
		       "SGLang refuses cuda_ipc on a worker that spans hosts");
	if (vision->encoder_parallel != ENCODER_DP)
		return;
	knob_set(writer->server, KNOB_TOWER_COPIES, true);
	if (writer->backend == BACKEND_TRTLLM)
		caveat(writer,
		       "TensorRT-LLM has no flag that copies the vision tower");
}

/* The stages were measured with images preprocessed on the CPU. */
static void write_frontend(const struct writer *writer)
{
	const struct measured_for *measured =
		frontend_rows(writer->worker->frontend).items->measured_for;

	if (writer->role->model.tower)
		knob_set_text(writer->server, KNOB_PROCESSOR, "pil");
	if (measured && measured->frontend == FRONTEND_RUST)
		knob_set(writer->server, KNOB_RUST, 1);
}

static void write_embedding_transfer(struct invocation *server, bool produces)
{
	knob_set_text(server, KNOB_EMBEDDING_CONNECTOR, "ECExampleConnector");
	knob_set(server, KNOB_EMBEDDING_ROLE, produces);
	knob_set_text(server, KNOB_EMBEDDING_FOLDER, "embeddings");
}

static void write_topology(const struct writer *writer)
{
	const struct config *config = writer->role->config;
	struct invocation *server = writer->server;
	enum role_kind kind = writer->role->kind;

	if (kind != ROLE_AGGREGATED) {
		knob_set(server, KNOB_ROLE, kind);
		knob_set(server, KNOB_CONNECTOR, 0);
		if (config->router.policy >= ROUTER_CACHE_AWARE)
			knob_set(server, KNOB_KV_EVENTS, KV_EVENTS);
	}
	if (!config->engine.workers.encoder)
		return;
	knob_set(server, KNOB_LANGUAGE_ONLY, true);
	if (kind != ROLE_DECODE)
		write_embedding_transfer(server, false);
}

static void write_encoder(const struct writer *writer)
{
	const struct encoder_config *encoder =
		writer->role->config->engine.workers.encoder;
	struct invocation *server = writer->server;

	knob_set(server, KNOB_ENCODER_ONLY, true);
	knob_set_int(server, KNOB_TP, encoder->tensor);
	knob_set_int(server,
		     writer->backend == BACKEND_SGLANG ? KNOB_ENCODER_BATCH
						       : KNOB_SEQUENCES,
		     encoder->batch_size);
	if (writer->backend != BACKEND_VLLM)
		return;
	knob_set(server, KNOB_EAGER, true);
	knob_set(server, KNOB_PREFIX_CACHING, false);
	write_embedding_transfer(server, true);
}

bool role_to_server(struct invocation *server, const struct role *role,
		    const struct memory *memory, json_t *caveats,
		    struct error *error)
{
	const struct engine_config *engine = &role->config->engine;
	const struct writer writer = { server,
				       role,
				       role->worker,
				       memory,
				       (enum backend)engine->backend,
				       caveats };
	bool encodes = role->kind == ROLE_ENCODER;

	*server =
		(struct invocation){ encodes && writer.backend == BACKEND_TRTLLM
					     ? &trtllm_encoder
					     : &launch_servers[writer.backend],
				     role->arena };
	if (role->worker->frontend)
		write_frontend(&writer);
	if (role->config->traffic.source.images)
		write_pixel_budget(&writer);
	if (encodes) {
		write_encoder(&writer);
		return true;
	}

	const struct model *checkpoint =
		compile_cache_model(role->cache, engine->model, error);

	if (!checkpoint)
		return false;
	write_layout(&writer);
	write_scheduler(&writer);
	write_delays(&writer);
	write_context(&writer);
	write_precisions(&writer, checkpoint);
	write_cache(&writer);
	write_topology(&writer);
	if (role->model.tower)
		write_vision(&writer);
	return true;
}
