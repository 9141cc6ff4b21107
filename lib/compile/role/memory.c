#include "compile/role/memory.h"

#include "compile/role/memory_rules.h"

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
		error_key(
			error,
			by_blocks ? "kv_cache.capacity.blocks"
				  : "kv_cache.capacity.bytes",
			"%s",
			blocks < 1
				? "is less than one block"
				: "is beyond any real cache: over 1e13 tokens");
		error_hint(error, "a block of %lld tokens takes %lld bytes",
			   (long long)cache->block_size,
			   (long long)block_bytes);
		return config_blame(role->kind, error);
	}
	memory->kv_bytes = blocks * block_bytes;
	/*
	 * A given capacity is believed. With given times too, the GPU plays no
	 * part.
	 */
	if (role->worker->timing.type == TIMING_DEFAULT)
		memory->shortfall_bytes = max64(
			0, memory->weights_bytes + role->forward.tower_bytes +
				   block_bytes - memory->total_bytes);
	return true;
}

/* What is left for KV, which may be negative. */
static int64_t size_by_fraction(struct memory *memory, const struct role *role,
				const struct footprint *footprint)
{
	const struct capacity_config *capacity =
		&role->worker->kv_cache.capacity;

	memory->memory_fraction = capacity->memory_fraction == UNSET
					  ? memory_default_fraction(role)
					  : capacity->memory_fraction;
	return memory_kv_bytes((enum backend)role->config->engine.backend,
			       memory->memory_fraction, footprint) -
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
	struct footprint footprint =
		memory_footprint(role, role->forward.tower_bytes);
	int64_t reserved = footprint.nccl + footprint.runtime;
	int64_t shortfall = max64(0, footprint.loaded + footprint.activations +
					     reserved - footprint.total);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.fits = !shortfall,
		.total_bytes = footprint.total,
		.vision_bytes = footprint.loaded,
		.activation_bytes = footprint.activations,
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
	struct footprint footprint =
		memory_footprint(role, forward->language_bytes + vision_bytes);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.total_bytes = footprint.total,
		.weights_bytes = forward->language_bytes,
		.vision_bytes = vision_bytes,
		.activation_bytes = footprint.activations,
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
