/* Puts an account of memory in words: as a table, a record or an error. */
#include "compile/role/memory.h"
#include "io/text_table.h"
#include "record/stream.h"

static double gib(int64_t bytes)
{
	return (double)bytes / (double)GIB;
}

static bool refuse_encoder(const struct memory *memory, const struct role *role,
			   struct error *error)
{
	error_key(error, "tensor",
		  "the vision tower does not fit on %lld x %s: each GPU lacks "
		  "%.2f GiB",
		  (long long)role_gpus(role), role->gpu.name,
		  gib(memory->shortfall_bytes));
	error_hint(error, "raise it, or use a GPU with more memory");
	return config_blame(role->kind, error);
}

/*
 * Returns the smallest tensor size above the role's own that fits, and fills in
 * its account. Returns UNSET if none fits.
 */
static int64_t find_wider(struct memory *memory, const struct role *role)
{
	struct role wider = *role;
	struct error unfit;

	for (int64_t tensor = role->layout.tensor + 1;
	     tensor <= role->model.dimensions.num_attention_heads; tensor++)
		if (role_lay_out(&wider, tensor, &unfit) &&
		    memory_account(memory, &wider, &unfit) && memory->fits)
			return tensor;
	return UNSET;
}

static int64_t all_weights_bytes(const struct memory *memory,
				 const struct role *role)
{
	return memory->weights_bytes + role->forward.tower_bytes;
}

/* Returns a hint on making room without more GPUs, or "" if there is none. */
static const char *cure_in_place(const struct memory *memory,
				 const struct role *role)
{
	bool has_cache = role->model.tower && role_has(role, SETTING_CACHE_MIB);

	if (all_weights_bytes(memory, role) >= memory->total_bytes ||
	    memory->memory_fraction == UNSET)
		return "";
	return arena_printf(role->arena,
			    "raise memory_fraction from %.3f, or lower "
			    "max_batched_tokens%s",
			    memory->memory_fraction,
			    has_cache ? " or vision.cache_mib" : "");
}

bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error)
{
	if (role->kind == ROLE_ENCODER)
		return refuse_encoder(memory, role, error);

	struct memory wider;
	long long tensor = find_wider(&wider, role);
	const char *cure = cure_in_place(memory, role);

	error_key(error, "parallelism.tensor",
		  "%s does not fit on %lld x %s: each GPU holds %.1f GiB of "
		  "weights, and lacks %.2f GiB for any KV",
		  role->config->engine.model, (long long)role_gpus(role),
		  role->gpu.name, gib(all_weights_bytes(memory, role)),
		  gib(memory->shortfall_bytes));
	if (tensor == UNSET)
		error_hint(error, "no tensor size fits: %s",
			   *cure ? cure : "use a GPU with more memory");
	else
		error_hint(error,
			   "the smallest layout that fits is TP %lld "
			   "(tensor: %lld), with %s tokens of KV%s%s",
			   tensor, tensor,
			   number_grouped((double)wider.kv_tokens, 0).text,
			   *cure ? "; or " : "", cure);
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

static void add_row(struct text_table *table, const char *name, double value,
		    int places, const char *unit)
{
	text_table_cell(table, "%s", name);
	text_table_number(table, value, places);
	text_table_cell(table, "%s", unit);
	text_table_end_row(table);
}

void memory_write(struct buffer *out, const struct memory *memory,
		  bool as_table)
{
	struct text_table table = { .left = 1 << 2 };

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
	text_table_finish(&table, out, "  ");
}
