#include "cost/memory.h"

#include "base/table.h"
#include "cost/reserve.h"
#include "record/stream.h"

static bool size_fixed(struct memory *memory, const struct role *role,
		       int64_t block_bytes, struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	bool by_blocks = cache->capacity.blocks != UNSET;
	int64_t blocks = by_blocks ? cache->capacity.blocks
				   : cache->capacity.bytes / block_bytes;

	if (blocks < 1 ||
	    (double)blocks * (double)cache->block_size > KV_TOKENS_MAX ||
	    (double)blocks * (double)block_bytes > 4e18) {
		error_key(error,
			  by_blocks ? "kv_cache.capacity.blocks"
				    : "kv_cache.capacity.bytes",
			  "%s",
			  blocks < 1 ? "is less than one block"
				     : "is beyond any real cache");
		error_hint(error, "a block of %lld tokens takes %lld bytes",
			   (long long)cache->block_size,
			   (long long)block_bytes);
		return config_blame(role->kind, error);
	}
	memory->kv_bytes = blocks * block_bytes;
	/* A given capacity is believed. With given times too, the GPU plays no
	 * part. */
	if (role->worker->timing.type == TIMING_DEFAULT)
		memory->shortfall_bytes = max64(
			0, memory->weights_bytes + role->forward.tower_bytes +
				   block_bytes - memory->total_bytes);
	return true;
}

/* What is left for KV, which may be negative. */
static int64_t size_by_fraction(struct memory *memory, const struct role *role,
				const struct demand *demand)
{
	const struct capacity_config *capacity =
		&role->worker->kv_cache.capacity;

	memory->memory_fraction = capacity->memory_fraction == UNSET
					  ? reserve_default_fraction(role)
					  : capacity->memory_fraction;
	return reserve_kv_bytes((enum backend)role->config->engine.backend,
				memory->memory_fraction, demand) -
	       capacity->cuda_graph_reserved_bytes;
}

struct kv_spec memory_kv_spec(const struct memory *memory,
			      const struct role *role)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;

	return (struct kv_spec){
		.tokens = memory->kv_tokens,
		.block_size = cache->block_size,
		.prefix_caching =
			cache->prefix_caching &&
			(cache->decode_radix_cache ||
			 role->kind != ROLE_DECODE ||
			 role->config->engine.backend != BACKEND_SGLANG),
		.window = role->forward.window,
		.window_share = (double)role->forward.window_bytes_per_token /
				(double)memory->kv_bytes_per_token,
		.state_tokens = divide_up(role->forward.state_bytes,
					  memory->kv_bytes_per_token),
	};
}

static int64_t requests_held(const struct memory *memory,
			     const struct role *role)
{
	struct kv_spec kv = memory_kv_spec(memory, role);
	double tokens = role_mean_request_tokens(role);

	return tokens == UNSET
		       ? UNSET
		       : (int64_t)((double)kv.tokens /
				   (tokens + (double)kv_private_tokens(
						     &kv, llround(tokens))));
}

/* An encoder server has no cache of any kind. */
static void account_encoder(struct memory *memory, const struct role *role)
{
	struct demand demand = reserve_demand(role, role->forward.tower_bytes);
	int64_t reserved = demand.nccl + demand.runtime;
	int64_t shortfall = max64(0, demand.loaded + demand.activations +
					     reserved - demand.total);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.fits = !shortfall,
		.total_bytes = demand.total,
		.vision_bytes = demand.loaded,
		.activation_bytes = demand.activations,
		.reserved_bytes = reserved,
		.shortfall_bytes = shortfall,
		.max_concurrent_requests = UNSET,
		.memory_fraction = UNSET,
	};
}

static bool account_worker(struct memory *memory, const struct role *role,
			   struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	const struct forward *forward = &role->forward;
	int64_t vision_bytes =
		forward->tower_bytes + role_embedding_bytes(role);
	struct demand demand =
		reserve_demand(role, forward->language_bytes + vision_bytes);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.total_bytes = demand.total,
		.weights_bytes = forward->language_bytes,
		.vision_bytes = vision_bytes,
		.activation_bytes = demand.activations,
		.kv_bytes_per_token = cache->bytes_per_token == UNSET
					      ? forward->kv_bytes_per_token
					      : cache->bytes_per_token,
		.state_bytes_per_request =
			forward->state_bytes +
			(int64_t)fmin(
				(double)forward->window *
					(double)forward->window_bytes_per_token,
				1e18),
		.memory_fraction = UNSET,
	};

	int64_t block_bytes = cache->block_size * memory->kv_bytes_per_token;

	if (cache->capacity.type == CAPACITY_DEFAULT) {
		int64_t left = size_by_fraction(memory, role, &demand);

		memory->kv_bytes = max64(0, left);
		memory->shortfall_bytes =
			max64(0, block_bytes + forward->state_bytes - left);
	} else if (!size_fixed(memory, role, block_bytes, error)) {
		return false;
	}
	memory->fits = memory->shortfall_bytes == 0;
	if (!memory->fits)
		memory->kv_bytes = 0;
	memory->kv_tokens =
		round_down(min64(memory->kv_bytes / memory->kv_bytes_per_token,
				 (int64_t)KV_TOKENS_MAX),
			   cache->block_size);
	memory->reserved_bytes =
		max64(0, demand.total - demand.loaded - demand.activations -
				 memory->kv_bytes);
	memory->max_concurrent_requests = requests_held(memory, role);
	return true;
}

bool memory_account(struct memory *memory, const struct role *role,
		    struct error *error)
{
	if (role->kind != ROLE_ENCODER)
		return account_worker(memory, role, error);
	account_encoder(memory, role);
	return true;
}

static double gib(int64_t bytes)
{
	return (double)bytes / (double)GIB;
}

bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error)
{
	int64_t weights_bytes =
		memory->weights_bytes + role->forward.tower_bytes;
	struct role wider = *role;
	char other_cure[256] = "";

	if (role->kind == ROLE_ENCODER) {
		error_key(error, "tensor",
			  "the vision tower does not fit on %lld x %s: each "
			  "GPU lacks %.2f GiB",
			  (long long)role_gpus(role), role->gpu.name,
			  gib(memory->shortfall_bytes));
		error_hint(error, "raise it, or use a GPU with more memory");
		return config_blame(role->kind, error);
	}
	error_key(error, "parallelism.tensor",
		  "%s does not fit on %lld x %s: each GPU holds %.1f GiB of "
		  "weights, and lacks %.2f GiB for any KV",
		  role->config->engine.model, (long long)role_gpus(role),
		  role->gpu.name, gib(weights_bytes),
		  gib(memory->shortfall_bytes));
	if (weights_bytes < memory->total_bytes &&
	    memory->memory_fraction != UNSET)
		snprintf(other_cure, sizeof(other_cure),
			 "raise memory_fraction from %.3f, or lower "
			 "max_batched_tokens%s",
			 memory->memory_fraction,
			 role->model.tower && role->config->engine.backend ==
						      BACKEND_SGLANG
				 ? " or vision.cache_mib"
				 : "");
	if (*other_cure)
		error_hint(error, "no tensor size fits: %s", other_cure);
	else
		error_hint(error,
			   "no tensor size fits: use a GPU with more memory");
	for (int64_t tensor = role->layout.tensor + 1;
	     tensor <= role->model.dimensions.num_attention_heads; tensor++) {
		struct memory trial;
		struct error out_of_range;

		if (role_split(&wider, tensor) &&
		    memory_account(&trial, &wider, &out_of_range) &&
		    trial.fits) {
			error_hint(
				error,
				"the smallest layout that fits is TP %lld "
				"(tensor: %lld), with %s tokens of KV%s%s",
				(long long)tensor, (long long)tensor,
				number_grouped((double)trial.kv_tokens, 0).text,
				*other_cure ? "; or " : "", other_cure);
			break;
		}
	}
	return config_blame(role->kind, error);
}

#define AMOUNT(member) FIELD(INT, memory, member)

static const struct field memory_fields[] = {
	{ FIELD(STRING, memory, role) },
	{ FIELD(BOOL, memory, fits) },
	{ AMOUNT(total_bytes) },
	{ AMOUNT(weights_bytes) },
	{ AMOUNT(vision_bytes) },
	{ AMOUNT(activation_bytes) },
	{ AMOUNT(reserved_bytes) },
	{ AMOUNT(kv_bytes) },
	{ AMOUNT(kv_bytes_per_token) },
	{ AMOUNT(state_bytes_per_request) },
	{ AMOUNT(shortfall_bytes) },
	{ AMOUNT(kv_tokens) },
	{ AMOUNT(max_concurrent_requests), .nullable = true },
	{ FIELD(REAL, memory, memory_fraction), .nullable = true },
	{ .key = NULL },
};

static void add_row(struct table *table, const char *name, double value,
		    int places, const char *unit)
{
	table_cell(table, "%s", name);
	table_number(table, value, places);
	table_cell(table, "%s", unit);
	table_end_row(table);
}

void memory_write(struct buffer *out, const struct memory *memory,
		  bool as_table)
{
	struct table table = { .left = 1 << 2 };

	if (!as_table) {
		record_write(out, "memory",
			     &(struct field){ .type = FIELD_SECTION,
					      .fields = memory_fields },
			     memory);
		return;
	}
	buffer_printf(out, "Each GPU of the %s workers: %s\n\n", memory->role,
		      memory->fits ? "fits" : "DOES NOT FIT");
	add_row(&table, "Memory", gib(memory->total_bytes), 2, "GiB");
	add_row(&table, "  weights", gib(memory->weights_bytes), 2, "GiB");
	if (memory->vision_bytes)
		add_row(&table, "  tower and embedding cache",
			gib(memory->vision_bytes), 2, "GiB");
	add_row(&table, "  activations", gib(memory->activation_bytes), 2,
		"GiB");
	add_row(&table, "  runtime, graphs and slack",
		gib(memory->reserved_bytes), 2, "GiB");
	add_row(&table, "  KV cache", gib(memory->kv_bytes), 2, "GiB");
	if (!memory->fits)
		add_row(&table, "Shortfall", gib(memory->shortfall_bytes), 2,
			"GiB");
	if (memory->memory_fraction != UNSET)
		add_row(&table, "Memory fraction", memory->memory_fraction, 3,
			"");
	if (memory->kv_bytes_per_token)
		add_row(&table, "A token of KV takes",
			(double)memory->kv_bytes_per_token, 0, "bytes");
	if (memory->state_bytes_per_request)
		add_row(&table, "Windows and state, at most",
			(double)memory->state_bytes_per_request / (double)MIB,
			1, "MiB a request");
	if (memory->kv_bytes_per_token)
		add_row(&table, "The cache holds", (double)memory->kv_tokens, 0,
			"tokens");
	if (memory->max_concurrent_requests != UNSET)
		add_row(&table, "  which is",
			(double)memory->max_concurrent_requests, 0,
			"requests of mean length");
	table_finish(&table, out, "  ");
}
