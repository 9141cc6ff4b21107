#include "compile/role/memory.h"

#include "compile/role/footprint.h"
#include "compile/role/startup.h"
#include "record/engine_rules.h"

/* Refuses a fixed capacity of this many blocks unless it is in range. */
static bool check_blocks(const struct role *role, int64_t blocks,
			 int64_t block_bytes, struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;

	if (blocks < 1)
		error_set(error, "is less than one block");
	else if ((double)blocks * (double)role_page_tokens(role) >
			 KV_TOKENS_MAX ||
		 (double)blocks * (double)block_bytes > 4e18)
		error_limit(error,
			    "is beyond any real cache: over 1e13 tokens");
	else
		return true;
	error_hint(error, "a block of %lld tokens takes %lld bytes",
		   (long long)role_page_tokens(role), (long long)block_bytes);
	error_under(error,
		    cache->capacity.blocks == UNSET ? "bytes" : "blocks");
	return error_under(error, "kv_cache.capacity");
}

static int64_t kv_bytes_per_token(const struct role *role,
				  const struct stage_sizes *stage)
{
	int64_t given = role->worker->kv_cache.bytes_per_token;

	return given == UNSET ? stage->kv_bytes_per_token : given;
}

/* Sets *tokens to the full pool that the user fixed, or to UNSET. */
static bool find_fixed_tokens(int64_t *tokens, const struct role *role,
			      int64_t token_bytes, struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	int64_t block_bytes = role_page_tokens(role) * token_bytes;
	int64_t blocks = cache->capacity.blocks;

	*tokens = UNSET;
	if (cache->capacity.type == CAPACITY_DEFAULT)
		return true;
	if (blocks == UNSET)
		blocks = cache->capacity.bytes / block_bytes;
	if (!check_blocks(role, blocks, block_bytes, error))
		return config_blame(role->kind, error);
	*tokens = blocks * role_page_tokens(role);
	return true;
}

static struct cache_layers state_layers(const struct role *role,
					const struct stage_sizes *stage)
{
	const struct state_cache_config *asked =
		role->worker->kv_cache.state_cache;
	struct cache_layers layers = { .count = stage->recurrent_layers,
				       .bytes = stage->state_bytes };

	if (asked && asked->bytes_per_request != UNSET)
		return (struct cache_layers){
			.count = max64(1, layers.count),
			.bytes = asked->bytes_per_request,
		};
	return layers;
}

int64_t memory_state_bytes(const struct role *role)
{
	const struct state_cache_config *asked =
		role->worker->kv_cache.state_cache;
	int64_t bytes = 0;

	if (asked && asked->bytes_per_request != UNSET)
		return asked->bytes_per_request;
	for (size_t i = 0; i < role->forward.stages.count; i++)
		bytes = max64(bytes,
			      state_layers(role, &role->forward.stages.items[i])
				      .bytes);
	return bytes;
}

/* Returns a stage's budget, but for its bytes and its fixed tokens. */
static struct cache_budget budget_of(const struct role *role,
				     const struct stage_sizes *stage)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;

	return (struct cache_budget){
		.full = { .count = stage->full_layers,
			  .bytes = kv_bytes_per_token(role, stage) },
		.window = { .count = stage->window_layers,
			    .bytes = stage->window_bytes_per_token },
		.state = state_layers(role, stage),
		.window_tokens = role->forward.window,
		.max_tokens = cache->capacity.max_tokens,
		.window_ratio = cache->window_ratio,
		.state_ratio = cache->state_ratio,
		.state_slots = cache->state_slots,
		.match_tokens = cache->prefix_match_unit,
		.full_windows = cache->full_windows,
		.state_given = cache->state_cache &&
			       cache->state_cache->bytes_per_request != UNSET,
	};
}

/* Returns the bytes of `count` things, within the range of int64_t. */
static int64_t bytes_of(int64_t count, int64_t each)
{
	return (int64_t)fmin((double)count * (double)each, 2e18);
}

/* Lists the pools of memory->plan, and adds up their bytes. */
static void list_pools(struct memory *memory, const struct cache_budget *budget)
{
	const struct cache_plan *plan = &memory->plan;
	struct memory_pools *pools = &memory->pools;

	pools->full = (struct memory_pool){
		.size = plan->tokens,
		.bytes = bytes_of(plan->tokens, plan->token_bytes),
	};
	pools->window = (struct memory_pool){
		.size = plan->window_pool_tokens,
		.bytes = bytes_of(plan->window_pool_tokens,
				  budget->window.bytes),
	};
	pools->state = (struct memory_pool){
		.size = plan->state_slots,
		.bytes = bytes_of(plan->state_slots + plan->draft_states,
				  budget->state.bytes),
	};
	memory->kv_tokens = plan->tokens;
	memory->max_running_requests = plan->max_requests;
	memory->kv_bytes =
		pools->full.bytes + pools->window.bytes + pools->state.bytes;
}

/*
 * A given capacity is believed, so only the weights and one block must fit. If
 * the times are given too, the GPU plays no part.
 */
static int64_t fixed_shortfall(const struct role *role,
			       const struct stage_sizes *stage,
			       const struct memory *memory)
{
	if (role->worker->timing.type != TIMING_DEFAULT)
		return 0;
	return max64(0, stage->language_bytes + stage->tower_bytes +
				memory->plan.block_size *
					memory->plan.token_bytes -
				memory->total_bytes);
}

static double memory_fraction(const struct role *role,
			      const struct server_facts *facts)
{
	double given = role->worker->kv_cache.capacity.memory_fraction;

	if (given != UNSET)
		return given;
	return role->backend->memory->default_fraction(facts);
}

/*
 * A stage of a deep pipeline may have no full layer. Every pool is sized
 * against the full pool, so such a stage is taken to have one.
 */
static struct stage_sizes sizes_of_stage(const struct role *role, size_t index)
{
	struct stage_sizes sizes = role->forward.stages.items[index];

	for (size_t i = 0; i < role->forward.stages.count; i++) {
		const struct stage_sizes *other =
			&role->forward.stages.items[i];

		if (!sizes.full_layers && other->full_layers) {
			sizes.full_layers = 1;
			sizes.kv_bytes_per_token =
				other->kv_bytes_per_token / other->full_layers;
		}
	}
	return sizes;
}

/* Returns the drafter's part of a stage's weights, or UNSET without drafts. */
static int64_t draft_bytes_of_stage(const struct role *role, size_t index)
{
	if (!role->draft)
		return UNSET;
	if (index + 1 < role->forward.stages.count)
		return 0;
	return role->draft->forward.language_bytes;
}

/* Accounts for one pipeline stage, as if no other stage limited the cache. */
static bool account_stage(struct memory *memory, const struct role *role,
			  const struct server_facts *facts, size_t index,
			  struct error *error)
{
	const struct memory_rules *rules = role->backend->memory;
	struct stage_sizes sizes = sizes_of_stage(role, index);
	const struct stage_sizes *stage = &sizes;
	struct footprint footprint = footprint_of_stage(role, facts, index);
	struct cache_budget budget = budget_of(role, stage);
	double fraction = memory_fraction(role, facts);

	if (!find_fixed_tokens(&budget.fixed_tokens, role, budget.full.bytes,
			       error))
		return false;
	budget.bytes = rules->kv_bytes(facts, fraction, &footprint) -
		       max64(0, role->worker->kv_cache.capacity
					.cuda_graph_reserved_bytes);
	*memory = (struct memory){
		.role = role_names[role->kind],
		.total_bytes = footprint.total,
		.free_bytes = footprint_free_at_start(&footprint),
		.weights_bytes = stage->language_bytes,
		.draft_bytes = draft_bytes_of_stage(role, index),
		.vision_bytes = footprint.loaded - stage->language_bytes,
		.activation_bytes = footprint.activations,
		.memory_fraction = fraction,
		.plan = rules->plan_cache(facts, &budget),
	};
	memory->shortfall_bytes = memory->plan.shortfall_bytes;
	if (budget.fixed_tokens != UNSET) {
		memory->memory_fraction = UNSET;
		memory->shortfall_bytes += fixed_shortfall(role, stage, memory);
	}
	memory->kv_bytes_per_token = memory->plan.token_bytes;
	memory->state_bytes_per_request =
		budget.state.bytes +
		bytes_of(memory->plan.window_tokens, budget.window.bytes);
	if (!memory->shortfall_bytes)
		list_pools(memory, &budget);
	if (!memory->shortfall_bytes && budget.fixed_tokens == UNSET &&
	    rules->warm_up_bytes) {
		int64_t left = memory->free_bytes - footprint.loaded -
			       memory->kv_bytes;

		memory->shortfall_bytes =
			max64(0, rules->warm_up_bytes(facts) - left);
		memory->pools_too_large = memory->shortfall_bytes > 0;
	}
	memory->reserved_bytes =
		max64(0, footprint.total - footprint.loaded -
				 footprint.activations - memory->kv_bytes);
	return true;
}

static bool is_tighter(const struct memory *a, const struct memory *b)
{
	if (a->shortfall_bytes != b->shortfall_bytes)
		return a->shortfall_bytes > b->shortfall_bytes;
	return a->kv_tokens < b->kv_tokens;
}

/* Returns how many requests of mean length the cache holds, or UNSET. */
static int64_t requests_held(const struct memory *memory,
			     const struct role *role)
{
	struct kv_spec kv = memory_kv_spec(memory);
	double tokens = role_mean_request_tokens(role);

	if (tokens == UNSET)
		return UNSET;
	if (memory->shortfall_bytes)
		return 0;

	int64_t held = (int64_t)kv_requests_held(&kv, tokens, 0);

	/* A state pool keeps some of its slots for cached prefixes. */
	if (kv.state_slots)
		return min64(held, memory->max_running_requests);
	return held;
}

/* Refuses a fixed capacity that is less than the engine's block. */
static bool refuse_empty(const struct memory *memory, const struct role *role,
			 struct error *error)
{
	error_key(error, "kv_cache.capacity", "is less than one block");
	error_hint(error, "allow at least %lld tokens",
		   (long long)memory->plan.block_size);
	return config_blame(role->kind, error);
}

struct tier_facts memory_tier_facts(const struct memory *memory,
				    const struct role *role)
{
	struct tier_facts facts = role_tier_facts(role);

	facts.cache = &memory->plan;
	facts.cache_bytes = memory->kv_bytes;
	facts.state_bytes = memory_state_bytes(role);
	if (memory->plan.window_tokens)
		facts.window_bytes = role->forward.window_bytes_per_token;
	return facts;
}

static bool account_tiers(struct memory *memory, const struct role *role,
			  struct error *error)
{
	struct tier_facts facts = memory_tier_facts(memory, role);

	return tier_plan_make(&memory->tiers, &role->worker->kv_cache, &facts,
			      offload_host_key(&role->given->kv_cache),
			      error) ||
	       config_blame(role->kind, error);
}

/* Every stage keeps the same tokens, so the tightest sizes the cache. */
static bool refuse_wide_block(const struct memory *memory,
			      const struct role *role, struct error *error)
{
	error_limit(error, "grows to %lld tokens, and the limit is %d",
		    (long long)memory->plan.block_size, BLOCK_SIZE_MAX);
	error_hint(error, "lower it or decode_context, which multiplies it; on "
			  "vLLM a block also grows to hold a recurrent state");
	error_under(error, "kv_cache.block_size");
	return config_blame(role->kind, error);
}

static bool account_worker(struct memory *memory, const struct role *role,
			   struct error *error)
{
	struct server_facts facts = role_facts(role);

	for (size_t i = 0; i < role->forward.stages.count; i++) {
		struct memory stage;

		if (!account_stage(&stage, role, &facts, i, error))
			return false;
		if (i == 0 || is_tighter(&stage, memory))
			*memory = stage;
	}
	if (memory->plan.block_size > BLOCK_SIZE_MAX)
		return refuse_wide_block(memory, role, error);
	if (!memory->shortfall_bytes && !memory->kv_tokens)
		return refuse_empty(memory, role, error);
	memory->max_concurrent_requests = requests_held(memory, role);
	return !memory->kv_tokens || account_tiers(memory, role, error);
}

/* An encoder server has no cache of any kind. */
static void account_encoder(struct memory *memory, const struct role *role)
{
	struct footprint footprint = footprint_of_encoder(role);

	*memory = (struct memory){
		.role = role_names[role->kind],
		.total_bytes = footprint.total,
		.free_bytes = footprint_free_at_start(&footprint),
		.draft_bytes = UNSET,
		.vision_bytes = footprint.loaded,
		.activation_bytes = footprint.activations,
		.reserved_bytes = footprint.context + footprint.collectives,
		.shortfall_bytes =
			max64(0, -footprint_free_at_peak(&footprint)),
		.max_running_requests = UNSET,
		.max_concurrent_requests = UNSET,
		.memory_fraction = UNSET,
	};
}

bool memory_account(struct memory *memory, const struct role *role,
		    struct error *error)
{
	if (role->kind == ROLE_ENCODER)
		account_encoder(memory, role);
	else if (!account_worker(memory, role, error))
		return false;
	memory->fits = !memory->shortfall_bytes && startup_allows(role, memory);
	return true;
}

struct kv_spec memory_kv_spec(const struct memory *memory)
{
	const struct cache_plan *plan = &memory->plan;
	int64_t block_size = plan->block_size;

	/* Replay matches whole blocks, so none may exceed a checkpoint. */
	if (plan->checkpoint_tokens)
		block_size = min64(block_size, plan->checkpoint_tokens);
	return (struct kv_spec){
		.tokens = round_down(memory->kv_tokens, block_size),
		.block_size = block_size,
		.windows_grow = plan->windows_grow,
		.prefix_caching = plan->prefix_caching,
		.window = plan->window_tokens,
		.window_pool_tokens = plan->window_pool_tokens,
		.window_share = plan->window_share,
		.state_slots = plan->state_slots,
		.state_tokens = plan->state_tokens,
		.request_states = plan->request_states,
		.checkpoints = (int)plan->checkpoints,
		.checkpoint_tokens = plan->checkpoint_tokens,
		.reply_checkpoint_tokens = plan->reply_checkpoint_tokens,
	};
}

/*
 * While a prompt is computed, its window layers also keep the chunks that are
 * in flight, and a state that is cached is copied before it is updated.
 */
int64_t memory_longest_context(const struct memory *memory,
			       const struct role *role)
{
	const struct cache_plan *plan = &memory->plan;
	int64_t passes = role_overlaps(role) ? 2 : role->layout.stages;
	int64_t states = plan->request_states + (plan->prefix_caching ? 1 : 0);
	double left =
		(double)(memory->kv_tokens - states * plan->state_tokens) -
		plan->window_share * (double)plan->block_size;
	double reach =
		(double)(plan->window_tokens + passes * role_pass_tokens(role));
	double longest = fmax(left - plan->window_share * reach,
			      left / (1 + plan->window_share));

	return round_down((int64_t)fmax(0, longest), plan->block_size);
}
