/*
 * This file holds SGLang's rules for reading and writing the commands whose
 * flags are in sglang_flags.c. launcher.h explains how they are used.
 */
#include <string.h>

#include "backend/version.h"
#include "base/text.h"
#include "compile/engines/features.h"
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"
#include "record/images/image.h"

#define TOWER_STAYS                                                         \
	"SGLang loads the vision tower of most models even when it serves " \
	"only text"

/* A server's other ports, by their distance above its HTTP port. */
enum {
	BOOTSTRAP_OFFSET = 1, /* where decode servers reach a prefill server */
	ENCODER_OFFSET = 12,  /* for its exchange with encoder servers */
};

static bool has_dense_layers(const struct model *model)
{
	for (size_t i = 0; i < model->layers.count; i++)
		if (model->layers.items[i].mlp_width)
			return true;
	return false;
}

/* Returns the facts that the model's kinds of attention state of themselves. */
static struct model_facts attention_of(const struct model *model)
{
	struct model_facts facts = { 0 };

	for (size_t i = 0; i < model->layers.count; i++) {
		const struct mixer *mixer = &model->layers.items[i].mixer;

		if (mixer->ops && mixer->ops->describe)
			mixer->ops->describe(mixer->sizes, &facts);
	}
	return facts;
}

/* Reading a server. */

/*
 * Each rank is taken to have its own copy of the dense layers among the
 * experts. Unless told so, SGLang splits them over all the GPUs, which costs
 * about the same but fails if it cuts a block of quantized weights.
 */
static void read_dense_layers(const struct server_reader *reader, int64_t gpus)
{
	const struct model *model = reader->checkpoint;
	int64_t block = max64(model->quantization.block_outputs, 1);
	int64_t split = knob_take_int(reader->server, KNOB_DENSE_TP, gpus);

	if (model->dimensions.intermediate_size % (split * block) != 0)
		knob_not_modelled(reader->server, KNOB_DENSE_TP,
				  "SGLang cannot split the dense layers over "
				  "these GPUs, and starts only if it is 1");
}

/*
 * Divides the GPUs of a rank, which settings->tensor holds on entry, among the
 * parts of a prompt. With latent attention each GPU has a part, unless told.
 */
static bool read_prefill_context(struct server_settings *settings,
				 const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	bool latent = attention_of(reader->checkpoint).latent_attention;

	if (!knob_take_switch(server, KNOB_PREFILL_CP, false)) {
		if (knob_take_int(server, KNOB_ATTENTION_CP, 1) > 1)
			knob_not_modelled(
				server, KNOB_ATTENTION_CP,
				"it is modelled only with --enable-prefill-cp");
		return true;
	}

	int64_t parts = knob_take_int(server, KNOB_ATTENTION_CP,
				      latent ? settings->tensor : 1);

	if (settings->tensor % parts != 0)
		return error_key(reader->error,
				 knob_name(server, KNOB_ATTENTION_CP),
				 "it must divide the GPUs of a rank, %lld",
				 (long long)settings->tensor);
	settings->prefill_context = parts;
	settings->tensor /= parts;
	return true;
}

/*
 * With DP attention, the data-parallel size divides the tensor size's GPUs into
 * ranks. Without it, that size is a number of independent replicas.
 */
static bool read_layout(struct server_settings *settings,
			const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	int64_t gpus = knob_take_int(server, KNOB_TP, 1);
	int64_t dp = knob_take_int(server, KNOB_DP, 1);
	bool has_ranks = knob_take_switch(server, KNOB_DP_ATTENTION, false);

	settings->replicas = has_ranks ? 1 : dp;
	settings->ranks = knob_take_int(server, KNOB_RANKS, has_ranks ? dp : 1);
	if (settings->replicas > 1 && settings->ranks > 1)
		return error_key(reader->error, knob_name(server, KNOB_DP),
				 "SGLang refuses it together with %s",
				 knob_name(server, KNOB_RANKS));
	if (gpus % settings->ranks != 0)
		return error_key(
			reader->error,
			knob_name(server, has_ranks ? KNOB_DP : KNOB_RANKS),
			"with DP attention, it must divide the tensor "
			"size, %lld",
			(long long)gpus);
	settings->tensor = gpus / settings->ranks;
	if (!read_prefill_context(settings, reader))
		return false;
	if (knob_take_switch(server, KNOB_RANK_HEADS, false) &&
	    !drafter_makes_blocks(
		    (int)knob_take_int(server, KNOB_DRAFTER, UNSET)))
		knob_not_modelled(server, KNOB_RANK_HEADS, WHY_KERNELS);
	if (!model_has_experts(reader->checkpoint))
		return true;
	if (settings->ranks > 1 && has_dense_layers(reader->checkpoint))
		read_dense_layers(reader, gpus);
	settings->moe_expert = knob_take_int(server, KNOB_EP, UNSET);
	settings->all_to_all = (enum all_to_all)knob_take_int(
		server, KNOB_ALL_TO_ALL, ALL_TO_ALL_NONE);
	/* DeepEP spreads the experts over all GPUs, whatever --ep-size says. */
	if (knob_take_switch(server, KNOB_OLD_EP, false) ||
	    settings->all_to_all != ALL_TO_ALL_NONE)
		settings->moe_expert = gpus;
	return true;
}

/* The flags for the chunk and the requests are totals over all the ranks. */
static void read_batch(struct server_settings *settings,
		       struct invocation *server)
{
	int64_t prefill_limit = knob_take_int(server, KNOB_PREFILL_TOKENS,
					      SGLANG_PREFILL_TOKENS);
	int64_t full_pass = SGLANG_PREFILL_TOKENS;

	if (settings->max_sequences != UNSET)
		settings->max_sequences /= settings->ranks;
	if (settings->max_batched_tokens != UNSET) {
		settings->max_batched_tokens /= settings->ranks;
		full_pass = settings->max_batched_tokens;
	} else if (knob_given(server, KNOB_TOKENS)) {
		settings->chunked_prefill = false;
		if (prefill_limit > full_pass)
			settings->max_batched_tokens = prefill_limit;
	}
	if (prefill_limit < full_pass)
		knob_not_modelled(server, KNOB_PREFILL_TOKENS,
				  "a pass is taken to hold a whole chunk, or "
				  "without chunking 16384 tokens");
}

/*
 * Recurrent states can be cached while a pass is in flight only if they are
 * staged, so the strategy decides the overlap, and the pool follows that.
 */
static void read_state_staging(const struct server_reader *reader)
{
	struct invocation *server = reader->server;

	if (!knob_given(server, KNOB_STATE_STAGING) ||
	    !attention_of(reader->checkpoint).state_value_heads ||
	    !knob_take_switch(server, KNOB_PREFIX_CACHING, true))
		return;
	if (!knob_take_switch(server, KNOB_STATE_STAGING, true))
		knob_set(server, KNOB_OVERLAP, false);
	else if (!knob_given(server, KNOB_OVERLAP) &&
		 !knob_given(server, KNOB_DRAFTER))
		knob_set(server, KNOB_OVERLAP, true);
}

static bool read_server(struct server_settings *settings,
			const struct server_reader *reader)
{
	if (!read_layout(settings, reader))
		return false;
	read_batch(settings, reader->server);
	if (knob_given(reader->server, KNOB_DRAFTER) &&
	    !knob_given(reader->server, KNOB_OVERLAP) &&
	    knob_given(reader->server, KNOB_DRAFT_OVERLAP))
		knob_set(reader->server, KNOB_OVERLAP,
			 knob_take_switch(reader->server, KNOB_DRAFT_OVERLAP,
					  true));
	read_state_staging(reader);
	if (reader->checkpoint->tower &&
	    knob_take_switch(reader->server, KNOB_TEXT_ONLY, false))
		knob_not_modelled(reader->server, KNOB_TEXT_ONLY, TOWER_STAYS);
	return true;
}

/* Writing a server. */

static void write_layout(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	struct invocation *server = writer->server;

	knob_set_int(server, KNOB_TP, layout_stage_gpus(&role->layout));
	if (role->layout.prefill_context > 1) {
		struct server_facts facts = role_facts(role);
		bool interleaves = facts.model.sparse_attention ||
				   facts.model.compressed_attention;

		knob_set(server, KNOB_PREFILL_CP, true);
		knob_set_int(server, KNOB_ATTENTION_CP,
			     role->layout.prefill_context);
		knob_set_text(server, KNOB_CP_STRATEGY,
			      interleaves ? "interleave" : "zigzag");
	}
	if (role->layout.ranks > 1 && knob_is_accepted(server, KNOB_RANKS)) {
		knob_set_int(server, KNOB_RANKS, role->layout.ranks);
	} else if (role->layout.ranks > 1) {
		knob_set_int(server, KNOB_DP, role->layout.ranks);
		knob_set(server, KNOB_DP_ATTENTION, true);
	}
	if (!server_spreads_experts(role))
		return;
	if (role->layout.ranks > 1 && has_dense_layers(&role->model))
		knob_set_int(server, KNOB_DENSE_TP, 1);
	if (role->layout.moe_expert > 1)
		knob_set_int(server, KNOB_EP, role->layout.moe_expert);
	if (role->estimator.moe_backend != MOE_WIDE)
		return;
	knob_set(server, KNOB_ALL_TO_ALL, ALL_TO_ALL_WIDE);
	if (role->layout.ranks > 1 && role->model.dimensions.vocab_size %
					      layout_stage_gpus(&role->layout))
		knob_set(server, KNOB_RANK_HEADS, true);
}

/* SGLang divides both limits among its ranks, so they are multiplied here. */
static void write_batch(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *scheduler = &role->worker->scheduler;
	struct invocation *server = writer->server;
	int64_t chunk = scheduler->max_batched_tokens;

	/* Given a limit, even its default, SGLang sizes its pools by it. */
	if (role->given->scheduler.max_sequences != UNSET)
		knob_set_int(server, KNOB_SEQUENCES,
			     scheduler->max_sequences * role->layout.ranks);
	if (role_prefill_tokens(role) > SGLANG_PREFILL_TOKENS)
		knob_set_int(server, KNOB_PREFILL_TOKENS,
			     role_prefill_tokens(role));
	if (!role->config->engine.enable_chunked_prefill) {
		knob_set_int(server, KNOB_TOKENS, UNSET);
		return;
	}
	if (role->kind != ROLE_DECODE)
		chunk = round_down(chunk, role->worker->kv_cache.block_size);
	knob_set_int(server, KNOB_TOKENS, chunk * role->layout.ranks);
	if (chunk != scheduler->max_batched_tokens)
		server_caveat(writer, "the chunk is rounded down to whole "
				      "pages, as SGLang demands");
}

static void write_scheduler(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *scheduler = &role->worker->scheduler;
	struct invocation *server = writer->server;

	knob_set(server, KNOB_MIXED_CHUNK, scheduler->mixed_chunk);
	/* For some vision models, the default is not 0. */
	if (scheduler->prefill_decode_interval ||
	    (writer->checkpoint->tower &&
	     knob_is_accepted(server, KNOB_INTERVAL)))
		knob_set_int(server, KNOB_INTERVAL,
			     scheduler->prefill_decode_interval);
	if (scheduler->receive_interval > 1)
		knob_set_int(server, KNOB_RECEIVE_INTERVAL,
			     scheduler->receive_interval);
	if (scheduler->skip_finishing_rows !=
	    role->defaults.skip_finishing_rows)
		server_caveat(writer, "skip_finishing_rows has no flag, and "
				      "follows the release");
}

static void write_cache(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	struct invocation *server = writer->server;

	knob_set(server, KNOB_DECODE_CACHING,
		 cache->decode_radix_cache && cache->prefix_caching);
	if (cache->block_size < 16 && role->defaults.block_size > 1)
		server_caveat(writer,
			      "on this GPU, SGLang raises block_size to 64");
}

static void write_vision(const struct server_writer *writer)
{
	const struct vision_config *vision = &writer->role->worker->vision;

	knob_set_int(writer->server, KNOB_EMBEDDING_CACHE, vision->cache_mib);
	if (vision->cuda_ipc || knob_is_accepted(writer->server, KNOB_CUDA_IPC))
		knob_set(writer->server, KNOB_CUDA_IPC, vision->cuda_ipc);
	/* Without it, Gemma 3 and Llama 4 take only text. */
	if (writer->role->config->traffic.source.images ||
	    writer->role->config->traffic.source.video ||
	    writer->role->config->engine.multimodal == MULTIMODAL_ON)
		knob_set(writer->server, KNOB_MULTIMODAL, true);
	if (vision->cuda_ipc &&
	    role_gpus(writer->role) > writer->role->gpu.gpus_per_node)
		server_caveat(
			writer,
			"SGLang refuses cuda_ipc on a worker that spans hosts");
}

/*
 * Chooses the frontend whose stages were timed, if the role has such timings.
 * They were measured with images preprocessed on the CPU.
 */
static void write_frontend(const struct server_writer *writer)
{
	const struct role *role = writer->role;

	if (!role->worker->frontend)
		return;

	const struct measured_for *measured =
		frontend_rows(role->worker->frontend).items->measured_for;

	if (role->model.tower)
		server_write_processor(writer, PROCESSOR_CPU);
	if (measured && measured->frontend == FRONTEND_RUST)
		knob_set(writer->server, KNOB_RUST_SERVER, 1);
}

static void write_server(const struct server_writer *writer)
{
	const struct role *role = writer->role;

	write_layout(writer);
	write_batch(writer);
	write_scheduler(writer);
	server_write_context(writer);
	server_write_memory(writer);
	write_cache(writer);
	write_frontend(writer);
	if (role->model.tower)
		write_vision(writer);
	if (role->config->engine.multimodal == MULTIMODAL_OFF &&
	    writer->checkpoint->tower)
		server_caveat(writer, TOWER_STAYS);
	if (role->config->engine.workers.encoder)
		knob_set(writer->server, KNOB_LANGUAGE_ONLY, true);
}

/* The benchmark client's images. */

/* A range of sizes is stood in for by so many, evenly spaced, on each side. */
enum {
	SIDE_STEPS = 3
};

/* Reads one resolution as height and width. Returns the rest, or NULL. */
static const char *scan_resolution(const char *text, double *sides)
{
	static const char *const presets[][2] = { { "4k", "2160x3840" },
						  { "1080p", "1080x1920" },
						  { "720p", "720x1280" },
						  { "360p", "360x640" } };

	for (size_t i = 0; i < COUNT_OF(presets); i++) {
		if (starts_with(text, presets[i][0])) {
			client_scan(presets[i][1], "#x#", sides);
			return text + strlen(presets[i][0]);
		}
	}
	return client_scan(text, "#x#", sides);
}

/* Reads SIZE or random:SIZE-SIZE. Returns whether the text is one of them. */
static bool scan_resolutions(const char *text, double *least, double *most)
{
	const char *range = client_scan(text, "random:", NULL);
	const char *rest = scan_resolution(range ? range : text, least);

	if (!range)
		rest = scan_resolution(text, most);
	else if (rest && *rest == '-')
		rest = scan_resolution(rest + 1, most);
	else
		return false;
	return rest && !*rest && least[0] <= most[0] && least[1] <= most[1];
}

/* Returns the middle of one of the equal parts of a range. */
static int64_t side_at(double least, double most, int step)
{
	return llround(least + (most - least) * (step + 0.5) / SIDE_STEPS);
}

static bool read_resolution(json_t *mix, struct invocation *client,
			    struct error *error)
{
	const char *text = knob_take_text(client, KNOB_IMAGE_SIZES, "1080p");
	int64_t count = knob_take_int(client, KNOB_IMAGES, 1);
	bool varies = knob_take_switch(client, KNOB_RANDOM_IMAGE_COUNT, false);
	double least[2], most[2]; /* height and width */

	if (!scan_resolutions(text, least, most))
		return client_refuse(client, KNOB_IMAGE_SIZES,
				     "HEIGHTxWIDTH, 4k, 1080p, 720p, 360p or "
				     "random:SIZE-SIZE",
				     error);
	if (count > REQUEST_IMAGES_MAX)
		return error_key(error, knob_name(client, KNOB_IMAGES),
				 "a request may have at most %d images",
				 REQUEST_IMAGES_MAX);

	int sizes = starts_with(text, "random:") ? SIDE_STEPS * SIDE_STEPS : 1;

	if (sizes > 1 && count > 1)
		knob_not_modelled(client, KNOB_IMAGE_SIZES,
				  "a request's images are all given one size");
	for (int64_t images = varies ? 1 : count; images <= count; images++) {
		for (int i = 0; i < sizes; i++) {
			int64_t height =
				side_at(least[0], most[0], i / SIDE_STEPS);
			int64_t width =
				side_at(least[1], most[1], i % SIDE_STEPS);

			client_add_kind(
				mix, client_image_size(width, height, images),
				1);
		}
	}
	return true;
}

static void write_resolution(struct invocation *client,
			     const struct image_bucket *buckets, size_t count)
{
	(void)count;
	knob_set_text(client, KNOB_IMAGE_SIZES,
		      arena_printf(client->arena, "%lldx%lld",
				   (long long)buckets->size.height,
				   (long long)buckets->size.width));
}

/* Wiring servers together. */

/* The router takes a prefill server's bootstrap port after its URL. */
static const char *address_for_router(const struct plan *plan,
				      const struct plan_replica *replica)
{
	const char *url = plan_url(plan, replica);

	if (plan_role(plan, replica)->kind != ROLE_PREFILL)
		return url;
	return arena_printf(plan->arena, "%s %lld", url,
			    (long long)replica->port + BOOTSTRAP_OFFSET);
}

static void wire_router(struct plan *plan)
{
	plan_router(plan, &sglang_router_program, address_for_router);
}

/* The servers that receive prompts call the encoder servers themselves. */
static void wire_role(const struct plan *plan, enum role_kind kind,
		      struct invocation *server)
{
	if (kind == config_front(plan->set->config))
		plan_list_replicas(plan, ROLE_ENCODER, plan_url, server,
				   KNOB_ENCODER_URLS);
}

static void wire_process(struct plan_process *process, const struct plan *plan,
			 const struct plan_replica *replica)
{
	struct invocation *server = &process->server;

	if (plan_role(plan, replica)->kind == ROLE_PREFILL)
		knob_set_int(server, KNOB_HANDSHAKE_PORT,
			     replica->port + BOOTSTRAP_OFFSET);
	if (knob_given(server, KNOB_LANGUAGE_ONLY))
		knob_set_int(server, KNOB_ENCODER_PORT,
			     replica->port + ENCODER_OFFSET);
	if (replica->hosts == 1)
		return;

	int64_t port = plan_join_hosts(process, replica);

	knob_set_code(server, KNOB_LEADER,
		      arena_printf(plan->arena, "\"$HOST%zu:%lld\"",
				   replica->first_host, (long long)port));
}

/* An image for AMD is built for one release of ROCm and one architecture. */
static const char *tag_suffix(const struct gpu *gpu, const char *release)
{
	bool mi350 = gpu->gfx >= 950;

	if (gpu->vendor != VENDOR_AMD)
		return gpu->vendor == VENDOR_INTEL ? "-xpu" : "";
	if (version_is_before(release, "0.5.19"))
		return mi350 ? "-rocm720-mi35x" : "-rocm720-mi30x";
	return mi350 ? "-rocm724-mi35x" : "-rocm724-mi30x";
}

const struct launcher sglang_launcher = {
	.server = &sglang_server_program,
	.router = &sglang_router_program,
	.client = &sglang_client_program,
	.release_image = "lmsysorg/sglang",
	.registry = "",
	.tag_prefix = "v",
	.tag_suffix = tag_suffix,
	.prometheus = {
		.queued = "sglang:num_queue_reqs",
		.running = "sglang:num_running_reqs",
		.kv_usage = "sglang:token_usage",
		.requests = "sglang:num_requests_total",
	},
	.server_rules = {
		.read = read_server,
		.write = write_server,
		.write_encoder = write_frontend,
		.read_speculation = sglang_read_speculation,
		.write_speculation = sglang_write_speculation,
		.read_tiers = sglang_read_tiers,
		.write_tiers = sglang_write_tiers,
		.overlap_key = "host_loop",
		.interval_key = "scheduler.prefill_decode_interval",
		.encoder_batch_knob = KNOB_ENCODER_BATCH,
	},
	.client_rules = {
		.draw = DRAW_BELOW,
		.output_tokens = 1024,
		.warmup_requests = 1,
		.ignores_eos = true,
		.text_protocol = "sglang",
		.chat_protocol = "sglang-oai-chat",
		.even_burstiness = INFINITY,
		.image_position = IMAGES_FIRST,
		.read_images = read_resolution,
		.write_images = write_resolution,
	},
	.fleet_rules = {
		.wire_router = wire_router,
		.wire_role = wire_role,
		.wire_process = wire_process,
		.first_token = FIRST_TOKEN_PREFILL,
	},
};
