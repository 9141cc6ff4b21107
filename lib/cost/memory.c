#include "cost/memory.h"

#include "base/table.h"
#include "record/stream.h"

enum {
	CUDA_CONTEXT_MIB = 512
};

static int64_t nccl_bytes(int64_t tensor)
{
	if (tensor == 1)
		return 0;
	return (tensor == 2 ? 342 : 392) * MIB;
}

/* The largest batch for which SGLang captures a CUDA graph. */
static int64_t sglang_graph_batch(int64_t memory_mib, int64_t tensor)
{
	static const struct {
		int64_t below_gib, narrow, wide;
	} classes[] = {
		{ 20, 8, 8 }, { 35, 24, 80 }, { 60, 32, 160 }, { 160, 256, 512 }
	};

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (memory_mib < classes[i].below_gib * 1024)
			return tensor < 4 ? classes[i].narrow : classes[i].wide;
	return 512;
}

/*
 * SGLang scales this by the tower's num_hidden_layers against 24. Qwen3-VL
 * calls that depth, so SGLang takes 24 and only the width counts.
 */
static double sglang_tower_factor(const struct tower *tower)
{
	double complexity = (double)(tower->hidden_size * tower->hidden_size) /
			    (1024 * 1024);

	return 0.95 * fmax(0.8, fmin(1.05, 1.1 - 0.1 * complexity));
}

static double sglang_default_fraction(const struct role *role)
{
	int64_t memory_mib = role->gpu.memory_mib;
	int64_t tensor = role->layout.tensor;
	double reserve_mib =
		1.5 * (double)max64(role_pass_tokens(role), 2048) +
		(double)(512 + 128 * tensor +
			 2 * sglang_graph_batch(memory_mib, tensor));

	if (memory_mib * MIB > 60 * GIB)
		reserve_mib = fmax(reserve_mib, 10240);

	double fraction = fmax(
		0, rint(1000 * (1 - reserve_mib / (double)memory_mib)) / 1000);

	return role->model.tower
		       ? fraction * sglang_tower_factor(role->model.tower)
		       : fraction;
}

/* AIConfigurator's estimate. It does not change what SGLang gives to KV. */
static int64_t sglang_activation_bytes(const struct role *role)
{
	static const double factors[] = { 14, 8.5, 6.5 };
	const struct language_model *language = &role->model.language;
	double factor = factors[min64(role->layout.tensor / 2, 2)];
	double bytes =
		ACTIVATION_BYTES * factor * (double)role_pass_tokens(role) *
		(double)(language->num_attention_heads * language->head_dim);

	return (int64_t)fmin(1.15 * fmax(bytes, 90 * MIB), 1e18);
}

/* What is left for KV, which may be negative. */
static int64_t size_by_fraction(struct memory *memory, const struct role *role)
{
	const struct capacity_config *capacity =
		&role->worker->kv_cache.capacity;
	int64_t before_loading = memory->total_bytes -
				 nccl_bytes(role->layout.tensor) -
				 CUDA_CONTEXT_MIB * MIB;

	memory->memory_fraction = capacity->memory_fraction == UNSET
					  ? sglang_default_fraction(role)
					  : capacity->memory_fraction;
	return (int64_t)(memory->memory_fraction * (double)before_loading) -
	       memory->weights_bytes - memory->vision_bytes -
	       capacity->cuda_graph_reserved_bytes;
}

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
		return role_blame(role, error);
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

bool memory_account(struct memory *memory, const struct role *role,
		    struct error *error)
{
	const struct kv_cache_config *cache = &role->worker->kv_cache;
	double request_tokens = role_mean_request_tokens(role);

	*memory = (struct memory){
		.role = role->name,
		.total_bytes = role->gpu.memory_mib * MIB,
		.weights_bytes = role->forward.language_bytes,
		.vision_bytes =
			role->model.tower
				? role->forward.tower_bytes +
					  role->worker->vision.cache_mib * MIB
				: 0,
		.activation_bytes = sglang_activation_bytes(role),
		.kv_bytes_per_token = cache->bytes_per_token == UNSET
					      ? role->forward.kv_bytes_per_token
					      : cache->bytes_per_token,
		.memory_fraction = UNSET,
	};

	int64_t block_bytes = cache->block_size * memory->kv_bytes_per_token;

	if (cache->capacity.type == CAPACITY_DEFAULT) {
		int64_t left = size_by_fraction(memory, role);

		memory->kv_bytes = max64(0, left);
		memory->shortfall_bytes = max64(0, block_bytes - left);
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
		max64(0, memory->total_bytes - memory->weights_bytes -
				 memory->vision_bytes -
				 memory->activation_bytes - memory->kv_bytes);
	memory->max_concurrent_requests =
		request_tokens == UNSET
			? UNSET
			: (int64_t)((double)memory->kv_tokens / request_tokens);
	return true;
}

static double gib(int64_t bytes)
{
	return (double)bytes / (double)GIB;
}

bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error)
{
	struct role wider = *role;

	error_key(error, "parallelism.tensor",
		  "%s does not fit on %lld x %s: each GPU holds %.1f GiB of "
		  "weights, and lacks %.2f GiB for any KV",
		  role->config->engine.model, (long long)role->layout.tensor,
		  role->gpu.name,
		  gib(memory->weights_bytes + role->forward.tower_bytes),
		  gib(memory->shortfall_bytes));
	error_hint(error, "no tensor size fits; use a GPU with more memory, or "
			  "leave more of it to KV");
	for (int64_t tensor = role->layout.tensor + 1;
	     tensor <= role->model.language.num_attention_heads; tensor++) {
		struct memory trial;
		struct error out_of_range;

		if (role_split(&wider, tensor) &&
		    memory_account(&trial, &wider, &out_of_range) &&
		    trial.fits) {
			error_hint(error,
				   "the smallest layout that fits is TP %lld "
				   "(tensor: %lld), with %s tokens of KV",
				   (long long)tensor, (long long)tensor,
				   number_grouped((double)trial.kv_tokens, 0)
					   .text);
			break;
		}
	}
	return role_blame(role, error);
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
	add_row(&table, "A token of KV takes",
		(double)memory->kv_bytes_per_token, 0, "bytes");
	add_row(&table, "The cache holds", (double)memory->kv_tokens, 0,
		"tokens");
	if (memory->max_concurrent_requests != UNSET)
		add_row(&table, "  which is",
			(double)memory->max_concurrent_requests, 0,
			"requests of mean length");
	table_finish(&table, out, "  ");
}
