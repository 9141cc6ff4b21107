/* This file is the half of server.h that sets the knobs of a role's servers. */
#include <string.h>

#include "base/text.h"
#include "compile/launch/launcher.h"
#include "compile/launch/offload.h"
#include "compile/launch/speculation.h"
#include "compile/role/lower.h"

/* The types of model whose checkpoints load only with their own code. */
#define TYPES_WITH_CODE                                            \
	"internlm* internvl_chat kimi_* mimo* minicpm* minimax_* " \
	"nemotron-nas nemotron_h step3* step_robotics"

const char *server_checkpoint_name(const char *name, struct arena *arena)
{
	static const char file[] = "config.json";
	size_t length = strlen(name);

	if (strcmp(name, file) == 0 || ends_with(name, "/config.json"))
		length -= strlen(file);
	return arena_printf(arena, "%s%.*s",
			    *name == '-' || !length ? "./" : "", (int)length,
			    name);
}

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
				   server_traits(writer->server)->title,
				   purpose));
}

static void set_if_given(struct invocation *server, enum knob knob,
			 double value)
{
	if (value != UNSET)
		knob_set(server, knob, value);
}

void server_write_key(const struct server_writer *writer, const char *key,
		      enum knob knob, double value)
{
	set_if_given(writer->server, knob, value);
	if (value != UNSET && !knob_has_flag(writer->server, knob))
		caveat_no_flag(writer, arena_printf(writer->role->arena,
						    "for %s", key));
}

void server_write_context(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	int64_t context = lower_context(role, writer->memory);
	int64_t derived =
		model_context(&role->model, role->layout.loading.context);

	if (context == UNSET)
		return;
	knob_set_int(writer->server, KNOB_CONTEXT, context);
	if (derived != UNSET && context > derived)
		knob_set(writer->server, KNOB_LONG_CONTEXT, true);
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
					  .memory_fraction = UNSET,
					  .max_tokens = UNSET };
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

		if (server_rules_of(server)->capacity_in_blocks)
			size /= writer->memory->plan.block_size;
		knob_set_int(server, KNOB_CAPACITY, size);
		if (exceeds_default_capacity(writer))
			server_caveat(
				writer,
				"the fixed KV capacity is more than the "
				"engine's default fraction leaves, so the real "
				"cache may be smaller or not fit");
		return;
	}
	set_if_given(server, KNOB_FRACTION, cache->capacity.memory_fraction);
	if (cache->capacity.max_tokens != UNSET &&
	    server_rules_of(server)->capacity_in_blocks)
		knob_set_int(server, KNOB_CAPACITY,
			     writer->memory->kv_tokens /
				     writer->memory->plan.block_size);
	else
		set_if_given(server, KNOB_CAPACITY,
			     (double)cache->capacity.max_tokens);
	if (cache->capacity.cuda_graph_reserved_bytes ||
	    cache->bytes_per_token != UNSET)
		server_caveat(
			writer,
			"cuda_graph_reserved_bytes and bytes_per_token have no "
			"flag, so the engine sizes the cache without them");
}

/* Sets the knobs for the pools of window layers and of recurrent states. */
static void write_pools(const struct server_writer *writer)
{
	const struct kv_cache_config *cache = &writer->role->given->kv_cache;
	const struct state_cache_config *state = cache->state_cache;

	server_write_key(writer, "window_ratio", KNOB_WINDOW_RATIO,
			 cache->window_ratio);
	server_write_key(writer, "state_ratio", KNOB_STATE_RATIO,
			 cache->state_ratio);
	server_write_key(writer, "state_slots", KNOB_STATE_SLOTS,
			 (double)cache->state_slots);
	server_write_key(writer, "prefix_match_unit", KNOB_MATCH_UNIT,
			 (double)cache->prefix_match_unit);
	if (cache->full_windows)
		server_write_key(writer, "full_windows", KNOB_FULL_WINDOWS,
				 true);
	if (state && state->mamba_cache_dtype != STATE_AUTO)
		server_write_key(writer, "mamba_cache_dtype", KNOB_STATE_DTYPE,
				 state->mamba_cache_dtype);
	if (state && state->bytes_per_request != UNSET)
		caveat_no_flag(writer, "for bytes_per_request");
}

static void write_redundant_experts(const struct server_writer *writer)
{
	int64_t copies = writer->role->layout.redundant_experts;

	if (!copies)
		return;
	if (knob_has_flag(writer->server, KNOB_REDUNDANT_EXPERTS))
		knob_set_int(writer->server, KNOB_REDUNDANT_EXPERTS, copies);
	else
		server_caveat(writer,
			      "redundant_experts is left out: add it to the "
			      "engine's options for balancing experts");
}

void server_write_memory(const struct server_writer *writer)
{
	const struct kv_cache_config *cache = &writer->role->worker->kv_cache;

	write_weights_type(writer);
	write_redundant_experts(writer);
	write_kv_type(writer);
	if (writer->role->layout.triton_attention)
		knob_set(writer->server, KNOB_ATTENTION_KERNEL,
			 ATTENTION_TRITON);
	knob_set_int(writer->server, KNOB_BLOCK_SIZE, cache->block_size);
	knob_set(writer->server, KNOB_PREFIX_CACHING, cache->prefix_caching);
	write_capacity(writer);
	write_pools(writer);
}

/* Returns whether a checkpoint comes with Python code that loads it. */
static bool ships_code(const struct model *model)
{
	struct error unused = { 0 };

	if (names_include(TYPES_WITH_CODE, model->model_type))
		return true;

	json_t *config = json_read_file(model->path, &unused);
	bool names_classes = json_at(config, "auto_map") != NULL;

	json_decref(config);
	return names_classes;
}

static void write_trust(const struct server_writer *writer)
{
	if (!ships_code(&writer->role->model))
		return;
	knob_set(writer->server, KNOB_TRUSTS_CODE, true);
	json_add_once(writer->caveats,
		      json_string("the commands run the checkpoint's own "
				  "Python code, which it needs to load; start "
				  "them only if you trust its publisher"));
}

static void write_model_changes(const struct server_writer *writer)
{
	const struct engine_config *engine = &writer->role->config->engine;

	if (engine->dtype != MODEL_DTYPE_AUTO)
		server_write_key(writer, "dtype", KNOB_DTYPE, engine->dtype);
	if (engine->multimodal == MULTIMODAL_OFF)
		server_write_key(writer, "multimodal", KNOB_TEXT_ONLY, true);
	server_write_key(writer, "max_images", KNOB_IMAGE_LIMIT,
			 (double)engine->max_images);
	server_write_key(writer, "max_clips", KNOB_VIDEO_LIMIT,
			 (double)engine->max_clips);
	if (!engine->model_overrides)
		return;
	knob_set_text(writer->server, KNOB_MODEL_OVERRIDES,
		      engine->model_overrides);
	if (!knob_has_flag(writer->server, KNOB_MODEL_OVERRIDES))
		caveat_no_flag(writer, "for model_overrides");
}

/* The traffic's own pixel budget goes before the server's. */
static void write_pixel_budget(const struct server_writer *writer)
{
	const struct config *config = writer->role->config;
	const struct images *images = config->traffic.source.images;
	int64_t least = config->engine.min_pixels;
	int64_t most = config->engine.max_pixels;

	if (images && images->min_pixels != UNSET)
		least = images->min_pixels;
	if (images && images->max_pixels != UNSET)
		most = images->max_pixels;
	server_write_key(writer, "min_pixels", KNOB_MIN_PIXELS, (double)least);
	server_write_key(writer, "max_pixels", KNOB_MAX_PIXELS, (double)most);
}

static void write_video(const struct server_writer *writer)
{
	const struct video_config *video = writer->role->config->engine.video;

	if (!video)
		return;
	server_write_key(writer, "video.fps", KNOB_VIDEO_FPS, video->fps);
	server_write_key(writer, "video.max_frames",
			 server_frames_knob(writer->server),
			 (double)video->max_frames);
	server_write_key(writer, "video.max_pixels", KNOB_VIDEO_PIXELS,
			 (double)video->max_pixels);
}

void server_write_processor(const struct server_writer *writer,
			    enum processor_device device)
{
	struct invocation *server = writer->server;

	if (!knob_is_accepted(server, KNOB_PROCESSOR) &&
	    knob_has_flag(server, KNOB_OLD_PROCESSOR))
		knob_set(server, KNOB_OLD_PROCESSOR, device == PROCESSOR_CPU);
	else
		server_write_key(writer, "processor_device", KNOB_PROCESSOR,
				 device);
}

static void write_frontend(const struct server_writer *writer)
{
	const struct worker_config *given = writer->role->given;

	server_write_key(writer, "api_servers", KNOB_API_SERVERS,
			 (double)given->api_servers);
	server_write_key(writer, "stream_interval", KNOB_STREAM_INTERVAL,
			 (double)given->stream_interval);
	if (!writer->role->model.tower)
		return;
	server_write_key(writer, "processor_cache_gib", KNOB_PROCESSOR_CACHE,
			 given->vision.processor_cache_gib);
	server_write_key(writer, "decode_threads", KNOB_DECODE_THREADS,
			 (double)given->vision.decode_threads);
	server_write_key(writer, "processor_threads", KNOB_PROCESSOR_THREADS,
			 (double)given->vision.processor_threads);
	if (given->vision.processor_device != UNSET)
		server_write_processor(
			writer,
			(enum processor_device)given->vision.processor_device);
}

/* Sets the size of one kind of graph, by its own switch if the size is 0. */
static void write_graph_size(const struct server_writer *writer,
			     const char *key, int64_t size, enum knob knob,
			     enum knob none)
{
	if (size == 0)
		server_write_key(writer, key, none, true);
	else
		server_write_key(writer, key, knob, (double)size);
}

static void write_graphs(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *given = &role->given->scheduler;
	struct graphs graphs = role_graphs(role);
	int64_t rows = given->cuda_graph_max_rows;
	int64_t tokens = given->prefill_graph_tokens;

	if (!graphs.decode_rows && !graphs.prefill_tokens) {
		if (knob_is_accepted(writer->server, KNOB_EAGER)) {
			knob_set(writer->server, KNOB_EAGER, true);
			return;
		}
		rows = 0;
		tokens = 0;
	}
	if (server_rules_of(writer->server)->shares_graphs && tokens == rows)
		tokens = UNSET;
	else if (server_rules_of(writer->server)->shares_graphs &&
		 tokens == UNSET)
		server_caveat(writer,
			      "cuda_graph_max_rows bounds the graphs of "
			      "passes with prompts too");
	write_graph_size(writer, "this cuda_graph_max_rows", rows,
			 KNOB_GRAPH_ROWS, KNOB_DECODE_EAGER);
	write_graph_size(writer, "this prefill_graph_tokens", tokens,
			 KNOB_GRAPH_TOKENS, KNOB_PREFILL_EAGER);
	if (graphs.pads != role->defaults.graphs.pads)
		server_write_key(writer, "cuda_graph_padding",
				 KNOB_GRAPH_PADDING, graphs.pads);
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
	if (role->layout.ranks > 1)
		set_if_given(server, KNOB_ROUTING,
			     role->config->router.rank_policy);
	if (role->layout.decode_context > 1)
		knob_set_int(server, KNOB_DCP, role->layout.decode_context);
	if (!worker->peer_copies)
		knob_set(server, KNOB_NO_PEER_COPIES, true);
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

static void write_embedding_link(const struct server_writer *writer)
{
	const struct encoder_config *encoder =
		writer->role->config->engine.workers.encoder;

	if (encoder && encoder->transfer.direct &&
	    writer->role->kind != ROLE_DECODE)
		server_write_key(writer, "transfer.direct",
				 KNOB_EMBEDDING_CONNECTOR, true);
}

static void write_encoder(const struct server_writer *writer)
{
	const struct encoder_config *encoder =
		writer->role->config->engine.workers.encoder;
	struct invocation *server = writer->server;
	const struct server_rules *rules = server_rules_of(server);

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
		.drafts = role->draft ? role->draft->facts.drafts : 0,
		.caveats = caveats,
	};

	server->release = role_platform(role).version;
	write_trust(&writer);
	write_model_changes(&writer);
	write_pixel_budget(&writer);
	write_video(&writer);
	write_embedding_link(&writer);
	if (role->kind == ROLE_ENCODER) {
		write_encoder(&writer);
		return true;
	}
	writer.checkpoint = compile_cache_model(
		role->cache, role->config->engine.model, error);
	if (!writer.checkpoint)
		return false;
	server_rules_of(server)->write(&writer);
	write_common(&writer);
	write_frontend(&writer);
	write_graphs(&writer);
	offload_write(&writer);
	if (!speculation_write(&writer, error))
		return false;
	drop_refused(&writer);
	return true;
}
