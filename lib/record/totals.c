#include "record/totals.h"

#include "record/engine_spec.h"
#include "record/flat/bulk.h"
#include "record/record.h"

#define COUNT(owner, member) FIELD(INT, owner, member), .max = 0x1p63
#define MS(owner, member) FIELD(REAL, owner, member), .max = 1e30
#define PART(member, table) \
	FIELD(SECTION, totals, member), .fields = (table), .open = true
#define SAMPLES(member) \
	FIELD(LIST, series, member), .item = &sample, .size = sizeof(int64_t)

static const struct field counter_fields[] = {
	{ COUNT(counters, prefill_passes) },
	{ COUNT(counters, decode_passes) },
	{ COUNT(counters, prefill_tokens) },
	{ COUNT(counters, decode_rows) },
	{ COUNT(counters, preemptions) },
	{ COUNT(counters, images_encoded) },
	{ COUNT(counters, embedding_hits) },
	{ COUNT(counters, evicted_tokens) },
	{ .key = NULL },
};

static const struct field verify_counts_fields[] = {
	{ COUNT(verify_counts, verified_rows), .required = true },
	{ COUNT(verify_counts, yielded_tokens), .required = true },
	{ .key = NULL },
};

static const struct field client_fields[] = {
	{ COUNT(client_counts, warmup_requests) },
	{ COUNT(client_counts, image_requests) },
	{ COUNT(client_counts, images) },
	{ COUNT(client_counts, clips) },
	{ COUNT(client_counts, clip_frames) },
	{ COUNT(client_counts, surplus_id_requests) },
	{ COUNT(client_counts, timed_arrivals) },
	{ COUNT(client_counts, backlog) },
	{ COUNT(client_counts, running) },
	{ FIELD(REAL, client_counts, held_share), .max = 1 },
	{ .key = NULL },
};

#define BIN_MS_MAX 1e30
#define BIN_COUNT_MAX INT64_C(100000000000000)
#define BINS_MAX ((size_t)HISTOGRAM_OCTAVES * HISTOGRAM_BUCKETS)

static const struct field bin_fields[] = {
	{ "ms", FIELD_REAL, offsetof(struct bin, value), .required = true,
	  .max = BIN_MS_MAX },
	{ FIELD(INT, bin, count), .required = true, .min = 1,
	  .max = BIN_COUNT_MAX },
	{ .key = NULL },
};

static const struct field bin_item = { .type = FIELD_SECTION,
				       .fields = bin_fields };

static const struct field gap_fields[] = {
	{ MS(token_gaps, min_ms) },
	{ MS(token_gaps, max_ms) },
	{ FIELD(LIST, token_gaps, bins), .max = BINS_MAX, .item = &bin_item,
	  .size = sizeof(struct bin) },
	{ .key = NULL },
};

static bool check_gaps(void *section, const json_t *given, struct error *error)
{
	const struct bins *bins = &((const struct token_gaps *)section)->bins;

	(void)given;
	for (size_t i = 1; i < bins->count; i++)
		if (bins->items[i].value < bins->items[i - 1].value)
			return error_key(error, "bins",
					 "must be in rising order");
	return true;
}

static const struct field sample = { .type = FIELD_INT, .max = 0x1p63 };

static const struct field series_fields[] = {
	{ MS(series, interval_ms) },
	{ SAMPLES(queued_requests) },
	{ SAMPLES(running_requests) },
	{ SAMPLES(kv_used_tokens) },
	{ .key = NULL },
};

static const struct field draw_fields[] = {
	{ FIELD(REAL, power_draw, idle_watts), .required = true, .max = 1e10 },
	{ FIELD(REAL, power_draw, busy_watts), .required = true, .max = 1e10 },
	{ FIELD(REAL, power_draw, coverage), .required = true, .max = 1 },
	{ .key = NULL },
};

#define USAGE(name, kind, start) \
#name, FIELD_##kind, (start) + offsetof(struct usage, name)
// clang-format off
#define USAGE_FIELDS(start) \
	{ USAGE(workers, INT, start), .min = 1 }, \
	{ USAGE(gpus_per_worker, INT, start), .min = 1 }, \
	{ USAGE(busy_ms, REAL, start), .max = 1e30 }, \
	{ USAGE(worker_ms, REAL, start), .max = 1e30 }, \
	{ USAGE(power, OPTIONAL, start), .fields = draw_fields, \
	  .size = sizeof(struct power_draw), .open = true }
// clang-format on

static const struct field usage_fields[] = { USAGE_FIELDS(0), { .key = NULL } };

const char *const fleet_change_names[] = { "lost",    "noticed", "returned",
					   "started", "ready",	 "draining",
					   "stopped", NULL };

static const struct field event_fields[] = {
	{ FIELD(REAL, fleet_event, at_ms), .required = true,
	  .max = TIME_MAX_MS },
	{ FIELD(CHOICE, fleet_event, change), .required = true,
	  .choices = fleet_change_names },
	{ FIELD(CHOICE, fleet_event, role), .required = true,
	  .choices = role_names },
	{ FIELD(INT, fleet_event, replica), .required = true },
	{ FIELD(INT, fleet_event, serving), .required = true },
	{ FIELD(INT, fleet_event, paid), .required = true },
	{ .key = NULL },
};

static const struct field event_item = { .type = FIELD_SECTION,
					 .fields = event_fields,
					 .open = true };

static const struct field fixed_fleet_fields[] = {
	{ FIELD(INT, fixed_fleet, workers), .required = true, .min = 1 },
	{ FIELD(INT, fixed_fleet, prefill_workers), .default_text = "0" },
	{ MS(fixed_fleet, clock_ms), .required = true },
	{ FIELD(REAL, fixed_fleet, attainment), .max = 1 },
	{ COUNT(fixed_fleet, minutes_outside_sla) },
	{ .key = NULL },
};

static const struct field overlay_fields[] = {
	{ MS(overlay, latency_ms), .required = true },
	{ FIELD(REAL, overlay, capacity_rps), .above_min = true, .max = 1e30 },
	{ .key = NULL },
};

const char *const capacity_limit_names[] = {
	"ttft_ms", "itl_ms",  "e2e_ms",	    "max_itl_ms", "failures",
	"backlog", "encoder", "run_length", "none",	  NULL
};

static const struct field capacity_fields[] = {
	{ FIELD(REAL, capacity, rps), .max = 1e30 },
	{ FIELD(REAL, capacity, speedup), .max = 1e30 },
	{ FIELD(CHOICE, capacity, limit), .required = true,
	  .choices = capacity_limit_names },
	{ FIELD(INT, capacity, laps), .min = 2 },
	{ FIELD(BOOL, capacity, unsettled) },
	{ .key = NULL },
};

static const struct field copy_fields[] = {
	{ COUNT(copy_totals, submitted_jobs) },
	{ COUNT(copy_totals, completed_jobs) },
	{ COUNT(copy_totals, cancelled_jobs) },
	{ COUNT(copy_totals, completed_bytes) },
	{ FIELD(REAL, copy_totals, transfer_ms), .max = 1e30 },
	{ .key = NULL },
};

const struct field tier_totals_fields[] = {
	{ COUNT(tier_totals, lookup_probes) },
	{ COUNT(tier_totals, lookup_hits) },
	{ COUNT(tier_totals, lookup_pending) },
	{ COUNT(tier_totals, evictions) },
	{ COUNT(tier_totals, capacity_blocks) },
	{ COUNT(tier_totals, resident_blocks) },
	{ COUNT(tier_totals, pending_blocks) },
	{ COUNT(tier_totals, cross_worker_read_blocks) },
	{ FIELD(REAL, tier_totals, stall_ms), .max = 1e30 },
	{ FIELD(SECTION, tier_totals, read), .fields = copy_fields,
	  .open = true },
	{ FIELD(SECTION, tier_totals, write), .fields = copy_fields,
	  .open = true },
	{ .key = NULL },
};

static const struct field domain_fields[] = {
	{ COUNT(host_domain, capacity_blocks) },
	{ COUNT(host_domain, resident_blocks) },
	{ COUNT(host_domain, used_blocks) },
	{ .key = NULL },
};

const struct field host_domain_field = { .type = FIELD_SECTION,
					 .fields = domain_fields,
					 .open = true };

#define EXTRA(member, kind)                                           \
	FIELD(OPTIONAL, totals, member), .fields = kind##_fields,     \
					 .size = sizeof(struct kind), \
					 .open = true

static const struct field totals_fields[] = {
	{ FIELD(BOOL, totals, cut_short) },
	{ MS(totals, clock_ms) },
	USAGE_FIELDS(offsetof(struct totals, usage)),
	{ EXTRA(prefill, usage) },
	{ EXTRA(encoder, usage) },
	{ EXTRA(overlay, overlay) },
	{ EXTRA(capacity, capacity) },
	{ FIELD(LIST, totals, events), .item = &event_item,
	  .size = sizeof(struct fleet_event) },
	{ EXTRA(fixed_fleet, fixed_fleet) },
	{ COUNT(totals, unmeasured_requests) },
	{ COUNT(totals, kv_capacity_tokens) },
	{ COUNT(totals, kv_cached_tokens) },
	{ COUNT(totals, kv_held_tokens) },
	{ COUNT(totals, sequence_limit) },
	{ COUNT(totals, state_limit) },
	{ COUNT(totals, window_limit) },
	{ EXTRA(g2_offload, tier_totals) },
	{ EXTRA(g3_offload, tier_totals) },
	{ FIELD(LIST, totals, g2_domains), .item = &host_domain_field,
	  .size = sizeof(struct host_domain) },
	{ PART(counters, counter_fields) },
	{ EXTRA(speculation, verify_counts) },
	{ PART(client, client_fields) },
	{ PART(token_gaps, gap_fields), .check = check_gaps },
	{ PART(series, series_fields) },
	{ FIELD(SECTION, totals, profile), .fields = profile_fields,
	  .open = true },
	{ .key = NULL },
};

static bool check_totals(void *section, const json_t *given,
			 struct error *error)
{
	const struct fleet_events *events =
		&((const struct totals *)section)->events;

	(void)given;
	for (size_t i = 1; i < events->count; i++)
		if (events->items[i].at_ms < events->items[i - 1].at_ms)
			return error_key(error, "events",
					 "must be in order of time");
	return true;
}

static const struct field totals_field = { .type = FIELD_SECTION,
					   .check = check_totals,
					   .fields = totals_fields,
					   .open = true };

/* Returns whether bins pass all that gap_fields and check_gaps() ask. */
static bool are_valid(const struct bins *bins)
{
	double least_ms = 0;

	for (size_t i = 0; i < bins->count; i++) {
		const struct bin *bin = &bins->items[i];

		if (bin->value < least_ms || bin->value > BIN_MS_MAX ||
		    bin->count < 1 || bin->count > BIN_COUNT_MAX)
			return false;
		least_ms = bin->value;
	}
	return bins->count <= BINS_MAX;
}

/*
 * Takes verbatim bins out of a copy of an end line, into *bins. If anything is
 * amiss with them it parses them in place instead, for field_read() to judge.
 */
static bool take_bins(json_t *record, struct bins *bins, struct arena *arena,
		      struct error *error)
{
	const json_t *given = json_at(record, "token_gaps.bins");

	if (!given)
		return true;

	json_t *rest = json_null();

	if (!bulk_read_bins(given, bins, arena) || !are_valid(bins)) {
		*bins = (struct bins){ 0 };
		rest = json_expand(given, error);
	}
	if (!rest)
		return error_under(error, "token_gaps.bins");
	json_put(record, "token_gaps",
		 json_copy(json_at(record, "token_gaps")));
	json_put_at(record, "token_gaps.bins", rest);
	return true;
}

bool totals_read(const json_t *record, struct totals *totals,
		 struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };
	json_t *rest = json_copy((json_t *)record);
	struct bins bins = { 0 };
	size_t length;

	*totals = (struct totals){ 0 };
	if (json_verbatim_text(json_at(rest, "series"), &length))
		json_object_del(rest, "series");

	bool ok = take_bins(rest, &bins, arena, error) &&
		  field_read(&totals_field, rest, totals, &context);

	if (bins.count)
		totals->token_gaps.bins = bins;
	json_decref(rest);
	return ok;
}

void totals_write(struct buffer *out, const struct totals *totals)
{
	const struct bins *bins = &totals->token_gaps.bins;
	struct totals rest = *totals;
	json_t *record = record_new("end");

	rest.token_gaps.bins.count = 0;
	json_object_update_new(record, field_write(&totals_field, &rest));
	if (bins->count)
		json_put_at(record, "token_gaps.bins", bulk_of_bins(bins));
	json_write_line(out, record);
	json_decref(record);
}
