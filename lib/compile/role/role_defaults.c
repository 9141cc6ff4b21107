#include "compile/role/role_defaults.h"

static int64_t given_or(int64_t given, int64_t fallback)
{
	return given == UNSET ? fallback : given;
}

/* Describes the role as it stands before it is settled or laid out. */
static struct server_facts given_facts(const struct role *role, int64_t tensor)
{
	const struct parallelism_config *sizes = &role->given->parallelism;
	int64_t gpus = parallelism_gpus(sizes) / sizes->tensor * tensor;
	bool wide = role->estimator.moe_backend == MOE_WIDE &&
		    model_has_experts(&role->model);
	struct server_facts facts = role_facts(role);

	facts.layout = (struct layout_facts){
		.tensor = tensor,
		.ranks = sizes->attention_data,
		.stages = sizes->pipeline,
		.prefill_context = sizes->prefill_context,
		.decode_context = sizes->decode_context,
		.nodes = divide_up(gpus, role->gpu.gpus_per_node),
		.wide_experts = wide,
		.low_latency_exchange = wide && role->kind == ROLE_DECODE &&
					sizes->attention_data > 1,
	};
	return facts;
}

void role_find_defaults(struct role *role, int64_t tensor)
{
	struct server_facts facts = given_facts(role, tensor);

	role->defaults = role->backend->defaults->resolve(&facts);
}

static void settle_scheduler(struct scheduler_config *scheduler,
			     const struct role *role)
{
	const struct backend_defaults *defaults = &role->defaults;

	scheduler->max_batched_tokens = given_or(scheduler->max_batched_tokens,
						 defaults->max_batched_tokens);
	scheduler->max_sequences =
		given_or(scheduler->max_sequences, defaults->max_sequences);
	if (scheduler->policy == UNSET)
		scheduler->policy = defaults->maximizes_utilization
					    ? POLICY_MAX_UTILIZATION
					    : POLICY_FCFS;
	if (defaults->serial_scheduling && !role->given->has.async_scheduling)
		scheduler->async_scheduling =
			role->given->has.host_loop && role->given->host_loop;
	if (!role->given->has.skip_finishing_rows)
		scheduler->skip_finishing_rows = defaults->skip_finishing_rows;
	if (!role->given->has.cuda_graph_padding)
		scheduler->cuda_graph_padding = defaults->graphs.pads;
	/* Only a worker that both prefills and decodes takes turns at them. */
	if (scheduler->prefill_decode_interval == UNSET)
		scheduler->prefill_decode_interval =
			role->kind == ROLE_AGGREGATED
				? defaults->prefill_decode_interval
				: 0;
}

static void settle_vision(struct vision_config *vision, const struct role *role)
{
	const struct backend_defaults *defaults = &role->defaults;

	vision->cache_mib =
		given_or(vision->cache_mib, defaults->embedding_cache_mib);
	/* A worker that retains embeddings does not take CUDA IPC unasked. */
	if (!role->given->has.cuda_ipc)
		vision->cuda_ipc = defaults->cuda_ipc && !vision->cache_mib &&
				   role->model.tower &&
				   role->kind == config_front(role->config);
}

void role_take_defaults(struct role *role)
{
	struct worker_config *worker =
		arena_copy(role->arena, role->given, sizeof(*worker));
	struct tier_facts tiers = role_tier_facts(role);

	tier_keys_settle(&worker->kv_cache, &tiers, role->arena);
	settle_scheduler(&worker->scheduler, role);
	settle_vision(&worker->vision, role);
	if (worker->kv_cache.block_size == UNSET ||
	    role->defaults.forces_block_size)
		worker->kv_cache.block_size = role->defaults.block_size;
	if (role->defaults.skips_prefix_cache &&
	    !role->given->has.prefix_caching)
		worker->kv_cache.prefix_caching = false;
	if (role->defaults.prefix_cache_stops_overlap &&
	    worker->kv_cache.prefix_caching && !role->given->has.host_loop)
		worker->host_loop = false;
	if (role->defaults.drafts.stops_overlap && !role->given->has.host_loop)
		worker->host_loop = false;
	if (role->defaults.drafts.stops_mixed_chunk)
		worker->scheduler.mixed_chunk = false;
	role->worker = worker;
}

int64_t worker_pool_gpus(const struct worker_config *worker)
{
	const struct parallelism_config *sizes = &worker->parallelism;

	return sizes->replicas * parallelism_gpus(sizes);
}

/* Returns the GPUs of both roles, once an autoscaler has added all it may. */
static int64_t most_split_gpus(const struct config *config)
{
	struct autoscaler_config *autoscaler = config->autoscaler;
	int64_t gpus = 0;

	for (enum role_kind kind = ROLE_PREFILL; kind <= ROLE_DECODE; kind++) {
		const struct worker_config *worker =
			config->engine.workers.roles[kind];
		const struct scaling_config *scaling =
			autoscaler ? autoscaler_role(autoscaler, kind) : NULL;
		int64_t most = scaling ? scaling->max_replicas : UNSET;

		gpus += max64(worker_pool_gpus(worker),
			      most * parallelism_gpus(&worker->parallelism));
	}
	if (autoscaler && autoscaler->max_gpus != UNSET)
		return min64(gpus, autoscaler->max_gpus);
	return gpus;
}

static bool find_kv_link(struct role *prefill, struct error *error)
{
	const struct engine_config *engine = &prefill->config->engine;
	const struct worker_config *decode = engine->workers.roles[ROLE_DECODE];
	const struct gpu *other = compile_cache_gpu(
		prefill->cache,
		decode->hardware ? decode->hardware : engine->hardware, error);

	if (!other)
		return false;
	prefill->link_gb_per_second = gpu_link_between(
		&prefill->gpu, other, most_split_gpus(prefill->config));
	return true;
}

bool role_find_link(struct role *role, struct error *error)
{
	const struct engine_config *engine = &role->config->engine;

	role->link_gb_per_second = UNSET;
	if (role->kind == ROLE_PREFILL && !engine->kv_transfer->unlimited) {
		role->link_gb_per_second =
			engine->kv_transfer->bandwidth_gb_per_second;
		return role->link_gb_per_second != UNSET ||
		       find_kv_link(role, error);
	}
	if (role->kind == ROLE_ENCODER &&
	    engine->workers.encoder->mode == ENCODER_NATIVE) {
		role->link_gb_per_second = engine->workers.encoder->transfer
						   .bandwidth_gb_per_second;
		/* Embeddings go through the hosts, even within a node. */
		if (role->link_gb_per_second == UNSET)
			role->link_gb_per_second =
				role->gpu.link_gb_per_second.across_nodes;
	}
	return true;
}
