/*
 * This file holds vLLM's rules for reading and writing the commands whose flags
 * are in vllm_flags.c. launcher.h explains how they are used.
 */
#include "compile/engines/features.h"
#include "compile/engines/vllm_buckets.h"
#include "compile/launch/launcher.h"
#include "compile/launch/shared_flags.h"
#include "compile/role/lower.h"

enum {
	USUAL_GRAPH_ROWS = 512,
	NIXL_PORT = 5600 /* a host's ranks take one port each from here on */
};

/* Reading a server. */

/*
 * Data parallelism gives ranks that share the experts, or independent replicas
 * of a dense model. Expert parallelism is a switch, and uses all the GPUs.
 */
static void read_layout(struct server_settings *settings,
			const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	int64_t dp = knob_take_int(server, KNOB_DP, 1);

	settings->tensor = knob_take_int(server, KNOB_TP, 1);
	settings->prefill_context = knob_take_int(server, KNOB_CP, 1);
	if (!model_has_experts(reader->checkpoint)) {
		settings->replicas = dp;
		settings->ranks = 1;
		return;
	}
	settings->replicas = 1;
	settings->ranks = dp;
	if (knob_take_switch(server, KNOB_EP, false)) {
		settings->moe_expert = (int64_t)fmin(
			(double)settings->tensor * (double)settings->ranks *
				(double)settings->prefill_context,
			1e18);
		settings->all_to_all = (enum all_to_all)knob_take_int(
			server, KNOB_ALL_TO_ALL, ALL_TO_ALL_NONE);
	}
}

/*
 * Returns whether the ranks exchange tokens with other kernels than compile
 * takes: DeepEP's for low latency on decode servers, and for throughput on the
 * rest.
 */
static bool exchange_is_unusual(const struct server_settings *settings,
				enum role_kind kind)
{
	bool low_latency = settings->all_to_all == ALL_TO_ALL_LOW_LATENCY;

	return settings->all_to_all != ALL_TO_ALL_NONE && settings->ranks > 1 &&
	       low_latency != (kind == ROLE_DECODE);
}

/*
 * Fills in the batch limits that a command leaves out, where its flags move
 * them from the defaults that compile would take: throughput mode doubles them,
 * and they depend on the kernels of the exchange.
 */
static bool read_moved_limits(struct server_settings *settings,
			      const struct server_reader *reader)
{
	struct invocation *server = reader->server;
	int64_t factor =
		knob_take_switch(server, KNOB_THROUGHPUT_MODE, false) ? 2 : 1;
	bool low_latency = settings->all_to_all == ALL_TO_ALL_LOW_LATENCY &&
			   settings->ranks > 1;
	bool moved = factor > 1 || exchange_is_unusual(settings, reader->kind);

	if (!moved || (settings->max_batched_tokens != UNSET &&
		       settings->max_sequences != UNSET))
		return true;
	if (!reader->gpu) {
		error_key(reader->error, knob_name(server, KNOB_TOKENS),
			  "with these flags, its default depends on the GPU");
		return error_hint(
			reader->error,
			"name one GPU with --hardware, or give it and %s",
			knob_name(server, KNOB_SEQUENCES));
	}

	struct server_facts facts = {
		.version = server->release,
		.gpu = gpu_facts_of(reader->gpu),
		.layout = { .low_latency_exchange = low_latency },
	};
	struct backend_defaults usual =
		server_traits(server)->defaults->resolve(&facts);
	int64_t tokens = factor * usual.max_batched_tokens;
	int64_t context = knob_take_int(
		server, KNOB_CONTEXT,
		model_context(reader->checkpoint, CONTEXT_LONGEST));

	if (!settings->chunked_prefill)
		tokens = max64(tokens, context);
	if (settings->max_batched_tokens == UNSET)
		settings->max_batched_tokens = tokens;
	if (settings->max_sequences == UNSET)
		settings->max_sequences = min64(factor * usual.max_sequences,
						settings->max_batched_tokens);
	return true;
}

static bool read_server(struct server_settings *settings,
			const struct server_reader *reader)
{
	read_layout(settings, reader);
	if (!read_moved_limits(settings, reader))
		return false;
	/* Of DeepEP's kernels, only those for low latency run in graphs. */
	if (!exchange_is_unusual(settings, reader->kind))
		return true;
	settings->graph_rows = 0;
	if (settings->all_to_all == ALL_TO_ALL_LOW_LATENCY)
		settings->graph_rows =
			min64(settings->max_batched_tokens, USUAL_GRAPH_ROWS);
	return true;
}

/* Writing a server. */

static void write_experts(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	enum all_to_all kernels = ALL_TO_ALL_WIDE;

	if (role->kind == ROLE_DECODE)
		kernels = ALL_TO_ALL_LOW_LATENCY;
	if (role->estimator.moe_backend == MOE_WIDE)
		knob_set(writer->server, KNOB_ALL_TO_ALL, kernels);
	if (role->layout.moe_expert == 1)
		return;
	knob_set(writer->server, KNOB_EP, true);
	if (role->layout.moe_tensor > 1)
		server_caveat(writer, "vLLM cannot both share out and split "
				      "the experts, and only shares them out");
}

static void write_layout(const struct server_writer *writer)
{
	const struct role *role = writer->role;

	knob_set_int(writer->server, KNOB_TP, role->layout.tensor);
	if (role->layout.prefill_context > 1)
		knob_set_int(writer->server, KNOB_CP,
			     role->layout.prefill_context);
	if (role->layout.ranks > 1)
		knob_set_int(writer->server, KNOB_DP, role->layout.ranks);
	if (server_spreads_experts(role))
		write_experts(writer);
	else if (role->layout.ranks > 1)
		server_caveat(
			writer,
			"vLLM runs a dense model's ranks apart, not in step");
}

static void write_scheduler(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	const struct scheduler_config *scheduler = &role->worker->scheduler;
	struct invocation *server = writer->server;
	int64_t sequences = scheduler->max_sequences;

	if (sequences > scheduler->max_batched_tokens) {
		sequences = scheduler->max_batched_tokens;
		server_caveat(writer, "max_sequences is lowered to "
				      "max_batched_tokens, as vLLM demands");
	}
	knob_set_int(server, KNOB_SEQUENCES, sequences);
	knob_set_int(server, KNOB_TOKENS, scheduler->max_batched_tokens);
	knob_set(server, KNOB_CHUNKING,
		 role->config->engine.enable_chunked_prefill);
	if (scheduler->prefill_schedule_interval > 1)
		knob_set_int(server, KNOB_INTERVAL,
			     scheduler->prefill_schedule_interval);
}

/*
 * vLLM refuses to start with a context that its cache, or without chunking one
 * pass, cannot hold. Past the cache's limit it gets "auto", which tells it to
 * find the longest context that fits.
 */
static void limit_context(const struct server_writer *writer)
{
	const struct role *role = writer->role;
	int64_t asked = role_context_asked(role);
	int64_t context = lower_context(role, writer->memory);
	int64_t cache =
		writer->memory->kv_tokens - writer->memory->plan.block_size;
	int64_t pass = role->worker->scheduler.max_batched_tokens;

	if (!role->config->engine.enable_chunked_prefill && context > pass) {
		knob_set_int(writer->server, KNOB_CONTEXT, min64(pass, cache));
		server_caveat(writer,
			      "without chunking, vLLM's context is at most "
			      "max_batched_tokens, so replies stop there");
	} else if (context > cache) {
		knob_set(writer->server, KNOB_CONTEXT, UNSET);
		if (asked != UNSET)
			server_caveat(
				writer,
				arena_printf(role->arena,
					     "the context is cut to what the "
					     "cache holds, about %lld tokens",
					     (long long)cache));
	}
}

/* Encoders pass embeddings to the other servers through a shared folder, unless
 * they send them directly. */
static void write_embedding_transfer(struct invocation *server, bool produces)
{
	knob_set(server, KNOB_EMBEDDING_ROLE, produces);
	if (knob_given(server, KNOB_EMBEDDING_CONNECTOR))
		return;
	knob_set(server, KNOB_EMBEDDING_CONNECTOR, false);
	knob_set_text(server, KNOB_EMBEDDING_FOLDER, "embeddings");
}

static void write_server(const struct server_writer *writer)
{
	const struct role *role = writer->role;

	write_layout(writer);
	write_scheduler(writer);
	server_write_context(writer);
	limit_context(writer);
	server_write_memory(writer);
	if (role->worker->kv_cache.block_size % 16 != 0)
		server_caveat(writer, "vLLM's usual kernels need a block_size "
				      "that is a multiple of 16");
	if (role->config->engine.workers.encoder && role->kind != ROLE_DECODE)
		write_embedding_transfer(writer->server, false);
}

static void write_encoder(const struct server_writer *writer)
{
	knob_set(writer->server, KNOB_EAGER, true);
	knob_set(writer->server, KNOB_PREFIX_CACHING, false);
	write_embedding_transfer(writer->server, true);
}

/* Wiring servers together. */

static void wire_router(struct plan *plan)
{
	plan_router(plan, &vllm_router_program, plan_url);
}

static void wire_process(struct plan_process *process, const struct plan *plan,
			 const struct plan_replica *replica)
{
	struct invocation *server = &process->server;

	vllm_wire_lmcache(process, plan, replica);
	if (knob_given(server, KNOB_CONNECTOR)) {
		knob_set_code(server, KNOB_HANDSHAKE_HOST,
			      plan_host_address(plan, process->host));
		knob_set_int(server, KNOB_HANDSHAKE_PORT,
			     NIXL_PORT + replica->first_gpu);
	}
	if (replica->hosts == 1)
		return;

	const char *leader = plan_host_address(plan, replica->first_host);
	int64_t port = plan_join_hosts(process, replica);

	knob_set_code(server, KNOB_LEADER, leader);
	knob_set_int(server, KNOB_LEADER_PORT, port);
	if (process->host > replica->first_host)
		knob_set(server, KNOB_HEADLESS, true);
	if (knob_given(server, KNOB_DP))
		knob_set_code(server, KNOB_DP_LEADER, leader);
}

const struct launcher vllm_launcher = {
	.server = &vllm_server_program,
	.router = &vllm_router_program,
	.client = &vllm_client_program,
	.image = "vllm/vllm-openai",
	.release_image = "vllm/vllm-openai",
	.image_suffixes = { [VENDOR_AMD] = "-rocm", [VENDOR_INTEL] = "-xpu" },
	.registry = "",
	.tag_prefix = "v",
	.prometheus = {
		.queued = "vllm:num_requests_waiting",
		.running = "vllm:num_requests_running",
		.kv_usage = "vllm:kv_cache_usage_perc",
		.requests = "vllm:request_success_total",
	},
	.server_rules = {
		.read = read_server,
		.write = write_server,
		.write_encoder = write_encoder,
		.read_speculation = vllm_read_speculation,
		.write_speculation = vllm_write_speculation,
		.read_tiers = vllm_read_tiers,
		.write_tiers = vllm_write_tiers,
		.overlap_key = "scheduler.async_scheduling",
		.interval_key = "scheduler.prefill_schedule_interval",
		.role_hint = "kv_producer or kv_consumer",
		.capacity_in_blocks = true,
		.shares_graphs = true,
		.video_frames_since = "0.30",
		.encoder_batch_knob = KNOB_SEQUENCES,
	},
	.client_rules = {
		.draw = DRAW_AROUND_OUTWARD,
		.output_tokens = 128,
		.random_by_default = true,
		.ignores_eos = true,
		.text_protocol = "openai",
		.chat_protocol = "openai-chat",
		.even_burstiness = INFINITY,
		.mixes_image_sizes = true,
		.sends_clips = true,
		.image_position = IMAGES_LAST,
		.read_images = vllm_read_buckets,
		.write_images = vllm_write_buckets,
	},
	.fleet_rules = {
		.wire_router = wire_router,
		.wire_process = wire_process,
		.first_token = FIRST_TOKEN_DECODE,
		.encoder_caveat =
			"the proxy that sends images to the encoder servers is "
			"not launched, as vLLM has it only among its examples; "
			"all hosts must share the folder 'embeddings'",
	},
};
