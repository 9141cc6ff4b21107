/* Prints an account of memory, as a table or as a record. */
#include "compile/role/memory.h"
#include "io/text_table.h"
#include "record/engine_rules.h"
#include "record/stream.h"

#define AMOUNT(member) FIELD(INT, memory, member)

static const struct field token_pool_fields[] = {
	{ .key = "tokens",
	  .type = FIELD_INT,
	  .offset = offsetof(struct memory_pool, size) },
	{ FIELD(INT, memory_pool, bytes) },
	{ .key = NULL },
};

static const struct field state_pool_fields[] = {
	{ .key = "slots",
	  .type = FIELD_INT,
	  .offset = offsetof(struct memory_pool, size) },
	{ FIELD(INT, memory_pool, bytes) },
	{ .key = NULL },
};

static const struct field pools_fields[] = {
	{ FIELD(SECTION, memory_pools, full), .fields = token_pool_fields },
	{ FIELD(SECTION, memory_pools, window), .fields = token_pool_fields },
	{ FIELD(SECTION, memory_pools, state), .fields = state_pool_fields },
	{ .key = NULL },
};

static const struct field tier_fields[] = {
	{ FIELD(BOOL, tier_size, shared) },
	{ FIELD(INT, tier_size, tokens) },
	{ FIELD(INT, tier_size, bytes) },
	{ .key = NULL },
};

static const struct field tiers_fields[] = {
	{ FIELD(SECTION, tier_plan, host), .fields = tier_fields },
	{ FIELD(SECTION, tier_plan, storage), .fields = tier_fields },
	{ FIELD(INT, tier_plan, node_bytes) },
	{ .key = NULL },
};

static const struct field memory_fields[] = {
	{ FIELD(STRING, memory, role) },
	{ FIELD(BOOL, memory, fits) },
	{ FIELD(STRING, memory, reason), .nullable = true },
	{ AMOUNT(total_bytes) },
	{ AMOUNT(weights_bytes) },
	{ AMOUNT(draft_bytes) },
	{ AMOUNT(vision_bytes) },
	{ AMOUNT(activation_bytes) },
	{ AMOUNT(reserved_bytes) },
	{ AMOUNT(kv_bytes) },
	{ AMOUNT(kv_bytes_per_token) },
	{ AMOUNT(state_bytes_per_request) },
	{ AMOUNT(shortfall_bytes) },
	{ AMOUNT(kv_tokens) },
	{ FIELD(SECTION, memory, pools), .fields = pools_fields },
	{ FIELD(SECTION, memory, tiers), .fields = tiers_fields },
	{ AMOUNT(max_running_requests), .nullable = true },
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

static void add_shares(struct text_table *table, const struct memory *memory)
{
	add_row(table, "Memory", gib_from_bytes(memory->total_bytes), 2, "GiB");
	add_row(table, "  weights", gib_from_bytes(memory->weights_bytes), 2,
		"GiB");
	if (memory->draft_bytes > 0)
		add_row(table, "    of which the drafter's",
			gib_from_bytes(memory->draft_bytes), 2, "GiB");
	if (memory->vision_bytes)
		add_row(table, "  tower and embedding cache",
			gib_from_bytes(memory->vision_bytes), 2, "GiB");
	add_row(table, "  activations",
		gib_from_bytes(memory->activation_bytes), 2, "GiB");
	add_row(table, "  runtime, graphs and slack",
		gib_from_bytes(memory->reserved_bytes), 2, "GiB");
	add_row(table, "  KV cache", gib_from_bytes(memory->kv_bytes), 2,
		"GiB");
	if (memory->shortfall_bytes)
		add_row(table, "Shortfall",
			gib_from_bytes(memory->shortfall_bytes), 2, "GiB");
	if (memory->memory_fraction != UNSET)
		add_row(table, "Memory fraction", memory->memory_fraction, 3,
			"");
}

/* Adds how many requests the cache holds, of the mean and the longest size. */
static void add_requests(struct text_table *table, const struct memory *memory,
			 const struct role *role)
{
	struct kv_spec kv = memory_kv_spec(memory);
	int64_t context = role_context_asked(role);

	if (memory->max_concurrent_requests != UNSET)
		add_row(table, "  which is",
			(double)memory->max_concurrent_requests, 0,
			arena_printf(role->arena,
				     "requests of %s tokens, the mean",
				     number_grouped(
					     role_mean_request_tokens(role), 0)
					     .text));
	if (context != UNSET && !memory->shortfall_bytes)
		add_row(table, "  which is",
			floor(kv_requests_held(&kv, (double)context, 0)), 0,
			arena_printf(role->arena,
				     "requests of %s tokens, the context",
				     number_grouped((double)context, 0).text));
}

static void add_cache(struct text_table *table, const struct memory *memory,
		      const struct role *role)
{
	const struct memory_pools *pools = &memory->pools;

	add_row(table, "A token of KV takes",
		(double)memory->kv_bytes_per_token, 0, "bytes");
	if (memory->state_bytes_per_request)
		add_row(table, "Windows and state, at most",
			(double)memory->state_bytes_per_request / (double)MIB,
			1, "MiB a request");
	add_row(table, "The cache holds", (double)memory->kv_tokens, 0,
		"tokens");
	if (pools->window.size)
		add_row(table, "  and for windows", (double)pools->window.size,
			0, "tokens");
	if (pools->state.size)
		add_row(table, "  and for recurrent layers",
			(double)pools->state.size, 0, "states");
	if (memory->plan.draft_states)
		add_row(table, "  and for their drafts",
			(double)memory->plan.draft_states, 0, "states");
	add_requests(table, memory, role);
	add_row(table, "At most", (double)memory->max_running_requests, 0,
		"requests run at once");
}

static void add_tiers(struct text_table *table, const struct tier_plan *tiers)
{
	add_row(table, "The host's cache holds", (double)tiers->host.tokens, 0,
		tiers->host.shared ? "tokens, for all ranks" : "tokens");
	add_row(table, "  for which a node needs",
		gib_from_bytes(tiers->node_bytes), 2, "GiB of RAM");
	if (!tiers->storage.tokens)
		return;
	add_row(table, "Storage holds", (double)tiers->storage.tokens, 0,
		tiers->storage.shared ? "tokens, for all workers"
				      : "tokens for each worker");
	add_row(table, "  which take", gib_from_bytes(tiers->storage.bytes), 2,
		"GiB");
}

static void write_table(struct buffer *out, const struct memory *memory,
			const struct role *role)
{
	struct text_table table = { .left = 1 << 2 };
	const char *verdict = "fits";

	if (memory->shortfall_bytes)
		verdict = "DOES NOT FIT";
	else if (!memory->fits)
		verdict = "DOES NOT START";
	buffer_printf(out, "Each GPU of the %s workers: %s\n\n", memory->role,
		      verdict);
	add_shares(&table, memory);
	if (memory->kv_bytes_per_token)
		add_cache(&table, memory, role);
	if (memory->tiers.host.tokens)
		add_tiers(&table, &memory->tiers);
	text_table_finish(&table, out, "  ");
}

static const char *reason_text(const struct role *role,
			       const struct error *error)
{
	return arena_printf(role->arena, "%s%s%s", error->message,
			    error->hint[0] ? "; " : "", error->hint);
}

static const char *reason_of(const struct memory *memory,
			     const struct role *role)
{
	struct error error = { 0 };

	memory_refuse(memory, role, &error);
	return reason_text(role, &error);
}

void memory_report_undivided(struct buffer *out, const struct role *role,
			     const struct error *why, bool as_table)
{
	const char *name = role_names[role->kind];

	if (as_table) {
		buffer_printf(out, "The %s workers: DO NOT START\n", name);
		return;
	}

	json_t *record = record_new("memory");

	json_put(record, "role", json_string(name));
	json_put(record, "fits", json_false());
	json_put(record, "reason", json_string(reason_text(role, why)));
	json_write_line(out, record);
	json_decref(record);
}

json_t *memory_state_cache(const struct memory *memory, const struct role *role)
{
	const struct state_cache_config *asked =
		role->worker->kv_cache.state_cache;

	if (role->kind == ROLE_ENCODER || !asked)
		return NULL;

	int64_t bytes = memory_state_bytes(role);
	int64_t block_bytes =
		memory->plan.block_size * memory->plan.token_bytes;
	int64_t allocated = round_up(bytes, block_bytes);

	return json_pack(
		"{s:I, s:I, s:I, s:I, s:I, s:s}", "bytes_per_request",
		(json_int_t)bytes, "allocated_bytes_per_request",
		(json_int_t)allocated, "state_blocks",
		(json_int_t)(allocated / block_bytes), "block_size",
		(json_int_t)memory->plan.block_size, "kv_bytes_per_token",
		(json_int_t)memory->plan.token_bytes, "source",
		asked->bytes_per_request == UNSET ? "inferred" : "overridden");
}

void memory_report(struct buffer *out, const struct memory *account,
		   const struct role *role, bool as_table)
{
	struct memory memory = *account;

	if (as_table) {
		write_table(out, &memory, role);
		return;
	}
	if (!memory.fits)
		memory.reason = reason_of(&memory, role);
	record_write(out, "memory",
		     &(struct field){ .type = FIELD_SECTION,
				      .fields = memory_fields },
		     &memory);
}
