#include "compile/role/memory.h"

#include "compile/role/footprint.h"

/* Refuses a fixed capacity of this many blocks unless it is in range. */
static bool check_blocks(const struct kv_cache_config *cache, int64_t blocks,
			 int64_t block_bytes, struct error *error)
{
	if (blocks < 1)
		error_set(error, "is less than one block");
	else if ((double)blocks * (double)cache->block_size > KV_TOKENS_MAX ||
		 (double)blocks * (double)block_bytes > 4e18)
		error_limit(error,
			    "is beyond any real cache: over 1e13 tokens");
	else
		return true;
	error_hint(error, "a block of %lld tokens takes %lld bytes",
		   (long long)cache->block_size, (long long)block_bytes);
	error_under(error,
		    cache->capacity.blocks == UNSET ? "bytes" : "blocks");
	return error_under(error, "kv_cache.capacity");
}

static bool size_fixed(struct memory *memory, const struct role *role,
		       int64_t block_bytes, struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	int64_t blocks = cache->capacity.blocks;

	if (blocks == UNSET)
		blocks = cache->capacity.bytes / block_bytes;
	if (!check_blocks(cache, blocks, block_bytes, error))
		return config_blame(role->kind, error);
	memory->kv_bytes = blocks * block_bytes;
	/*
	 * A given capacity is believed, so only the weights and one block must
	 * fit. If the times are given too, the GPU plays no part.
	 */
	if (role->worker->timing.type == TIMING_DEFAULT)
		memory->shortfall_bytes = max64(
			0, memory->weights_bytes + role->forward.tower_bytes +
				   block_bytes - memory->total_bytes);
	return true;
}

/*
 * Sets the memory fraction, and returns the bytes that it leaves for KV, which
 * may be negative.
 */
static int64_t size_by_fraction(struct memory *memory, const struct role *role,
				const struct footprint *footprint)
{
	const struct capacity_config *capacity =
		&role->worker->kv_cache.capacity;

	memory->memory_fraction = capacity->memory_fraction;
	if (memory->memory_fraction == UNSET) {
		struct server_facts facts = role_facts(role);

		memory->memory_fraction =
			role->backend->defaults->memory_fraction(&facts);
	}
	return role->backend->memory->kv_bytes(memory->memory_fraction,
					       footprint) -
	       capacity->cuda_graph_reserved_bytes;
}

struct kv_spec memory_kv_spec(const struct memory *memory,
			      const struct role *role)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;

	return (struct kv_spec){
		.tokens = memory->kv_tokens,
		.block_size = cache->block_size,
		.prefix_caching = role_facts(role).prefix_caching,
		.window = role->forward.window,
		.window_share = (double)role->forward.window_bytes_per_token /
				(double)memory->kv_bytes_per_token,
		.state_tokens = divide_up(role->forward.state_bytes,
					  memory->kv_bytes_per_token),
	};
}

/* Returns how many requests of mean length the cache holds, or UNSET. */
static int64_t requests_held(const struct memory *memory,
			     const struct role *role)
{
	struct kv_spec kv = memory_kv_spec(memory, role);
	double tokens = role_mean_request_tokens(role);

	if (tokens == UNSET)
		return UNSET;
	tokens += (double)kv_private_tokens(&kv, llround(tokens));
	return (int64_t)((double)kv.tokens / tokens);
}

/* An encoder server has no cache of any kind. */
static void account_encoder(struct memory *memory, const struct role *role)
{
	struct footprint footprint =
		footprint_of_role(role, role->forward.tower_bytes);
	int64_t shortfall =
		max64(0, footprint_used(&footprint) - footprint.total);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.fits = !shortfall,
		.total_bytes = footprint.total,
		.vision_bytes = footprint.loaded,
		.activation_bytes = footprint.activations,
		.reserved_bytes = footprint.nccl + footprint.runtime,
		.shortfall_bytes = shortfall,
		.max_concurrent_requests = UNSET,
		.memory_fraction = UNSET,
	};
}

static int64_t kv_bytes_per_token(const struct role *role)
{
	int64_t given = role->worker->kv_cache.bytes_per_token;

	return given == UNSET ? role->forward.kv_bytes_per_token : given;
}

static int64_t state_bytes_per_request(const struct forward *forward)
{
	double windows = (double)forward->window *
			 (double)forward->window_bytes_per_token;

	return forward->state_bytes + (int64_t)fmin(windows, 1e18);
}

static bool account_worker(struct memory *memory, const struct role *role,
			   struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	const struct forward *forward = &role->forward;
	int64_t vision_bytes =
		forward->tower_bytes + role_embedding_bytes(role);
	struct footprint footprint =
		footprint_of_role(role, forward->language_bytes + vision_bytes);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.total_bytes = footprint.total,
		.weights_bytes = forward->language_bytes,
		.vision_bytes = vision_bytes,
		.activation_bytes = footprint.activations,
		.kv_bytes_per_token = kv_bytes_per_token(role),
		.state_bytes_per_request = state_bytes_per_request(forward),
		.memory_fraction = UNSET,
	};

	int64_t block_bytes = cache->block_size * memory->kv_bytes_per_token;

	if (cache->capacity.type == CAPACITY_DEFAULT) {
		int64_t left = size_by_fraction(memory, role, &footprint);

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
		max64(0, footprint.total - footprint.loaded -
				 footprint.activations - memory->kv_bytes);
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
