/* This file reads the cells of each row of a table, and judges the row. */
#include <ctype.h>
#include <strings.h>

#include "trace/import/columns.h"
#include "trace/import/importers.h"
#include "trace/import/log.h"
#include "trace/import/notation.h"

enum {
	RECENT_CALLS = 1 << 18,
	STATUS_BYTES = 64
};

/* A call to a model that a span has described, as hashes; 0 for no id. */
struct call {
	uint64_t identity, observer, span, parent;
};

struct reader {
	struct trace_table *table;
	const struct source *source;
	const struct format_description *layout;
	struct columns columns;
	struct notation notation;
	struct log log;
	struct arena arena; /* of the present row */
	struct error *error;

	struct error first_absence; /* to report if no row has its counts */
	struct call *recent_calls;  /* by identity; NULL until there is one */
	bool used_time_unit;
	size_t unwanted_rows;	/* that source.where does not keep */
	size_t imageless_rows;	/* with a gap for their images */
	size_t overcached_rows; /* with more cached tokens than prompt */
	size_t short_rows; /* whose ids end over a block before the prompt */
};

static const struct named_cell *cell_of(const struct reader *reader, int field)
{
	return reader->columns.cells[field];
}

/* Returns the text of a field in the present row, or NULL if it has none. */
static const char *text_of(const struct reader *reader, int field)
{
	return cell_of(reader, field) ? cell_of(reader, field)->text : NULL;
}

static bool require(const struct reader *reader, enum trace_field field,
		    struct error *error)
{
	return cell_of(reader, (int)field) ||
	       trace_table_refuse_absence(
		       reader->table, reader->source->columns, field, error);
}

static bool require_counts(const struct reader *reader, struct error *error)
{
	if (reader->layout->needs_hash_ids &&
	    !require(reader, TRACE_HASH_IDS, error))
		return false;
	if (!cell_of(reader, TRACE_HASH_IDS) &&
	    !require(reader, TRACE_INPUT, error))
		return false;
	return require(reader, TRACE_OUTPUT, error);
}

/* Each of these leaves its result alone if the row has no such cell. */
static bool read_count(struct reader *reader, int field, int64_t max,
		       int32_t *count)
{
	int64_t wide = *count;
	bool ok = !cell_of(reader, field) ||
		  notation_count(&reader->notation, cell_of(reader, field), max,
				 &wide, reader->error);

	*count = (int32_t)wide;
	return ok;
}

static bool read_ids(struct reader *reader, int field, struct id_list *ids)
{
	return !cell_of(reader, field) ||
	       notation_ids(cell_of(reader, field), ids, &reader->arena,
			    reader->error);
}

static bool read_label(struct reader *reader, int field, struct label *label)
{
	return !cell_of(reader, field) ||
	       notation_label(cell_of(reader, field), label, &reader->arena,
			      reader->error);
}

/* Returns the unit of a field's number, and records a use of the user's. */
static const char *use_unit(struct reader *reader, int field)
{
	const char *unit = reader->columns.units[field];
	int given = reader->source->time_unit;

	if (given != UNSET && unit == time_unit_names[given])
		reader->used_time_unit = true;
	return unit;
}

static bool read_duration(struct reader *reader, int field, int64_t *ns)
{
	return !cell_of(reader, field) ||
	       notation_duration(&reader->notation, cell_of(reader, field),
				 use_unit(reader, field), ns, reader->error);
}

static bool read_moment(struct reader *reader, int field,
			int64_t ns[DATE_ORDERS])
{
	struct moment moment;

	if (!cell_of(reader, field))
		return true;
	if (!notation_moment(&reader->notation, cell_of(reader, field),
			     reader->columns.units[field], &moment,
			     reader->error))
		return false;
	if (field == TRACE_ARRIVAL)
		notation_note_arrival(&reader->notation, &moment,
				      reader->columns.units[field]);
	if (reader->notation.clock == CLOCK_NUMBERS)
		use_unit(reader, field);
	memcpy(ns, moment.ns, sizeof(moment.ns));
	return true;
}

/*
 * Reads the time from the row's arrival to a later moment. Where the dates can
 * be read in two orders, the wrong one can only add days.
 */
static bool read_elapsed(struct reader *reader, int field,
			 const struct log_row *row, int64_t *ns)
{
	int64_t end_ns[DATE_ORDERS] = { UNSET, UNSET };

	if (!read_moment(reader, field, end_ns))
		return false;
	for (size_t order = 0; order < DATE_ORDERS; order++) {
		int64_t elapsed_ns = end_ns[order] - row->arrival_ns[order];

		if (row->arrival_ns[order] != UNSET && elapsed_ns >= 0 &&
		    (*ns == UNSET || elapsed_ns < *ns))
			*ns = elapsed_ns;
	}
	return true;
}

/* Logs write a negative latency where they measured none. */
static bool read_latency(struct reader *reader, int field, int moment_field,
			 const struct log_row *row, int64_t *ns)
{
	const char *text = text_of(reader, field);

	if (!text)
		return read_elapsed(reader, moment_field, row, ns);
	return *text == '-' || read_duration(reader, field, ns);
}

static bool read_latencies(struct reader *reader, struct log_row *row)
{
	const char *first = text_of(reader, LOG_FIRST_TOKEN_TIME);
	const char *end = text_of(reader, LOG_END_TIME);

	/* A reply that was not streamed has its first token at its end. */
	if (first && end && strcmp(first, end) == 0)
		reader->columns.cells[LOG_FIRST_TOKEN_TIME] = NULL;
	return read_latency(reader, TRACE_TTFT, LOG_FIRST_TOKEN_TIME, row,
			    &row->ttft_ns) &&
	       read_latency(reader, TRACE_E2E_LATENCY, LOG_END_TIME, row,
			    &row->e2e_latency_ns);
}

/* Anthropic's usage.input_tokens leaves out what its cache read or wrote. */
static bool read_cache_use(struct reader *reader, struct log_row *row,
			   int64_t *prompt_tokens)
{
	const struct named_cell *input = cell_of(reader, TRACE_INPUT);
	int32_t read = UNSET, written = 0;

	if (!read_count(reader, LOG_CACHE_READ, TOKENS_MAX, &read) ||
	    !read_count(reader, LOG_CACHE_WRITE, TOKENS_MAX, &written))
		return false;
	if ((read > 0 || written) && input &&
	    strstr(input->name, "usage.input_tokens"))
		*prompt_tokens += max64(0, read) + written;
	row->cached_tokens = read;
	return read_count(reader, TRACE_CACHED, TOKENS_MAX,
			  &row->cached_tokens);
}

static bool read_prompt(struct reader *reader, struct log_row *row,
			struct id_list *hash_ids)
{
	if (!read_ids(reader, TRACE_HASH_IDS, hash_ids) ||
	    !read_count(reader, TRACE_INPUT, TOKENS_MAX, &row->input_tokens) ||
	    !read_count(reader, TRACE_IMAGES, REQUEST_IMAGES_MAX, &row->images))
		return false;

	int64_t block_size = reader->log.block_size;
	int64_t hashed = (int64_t)hash_ids->count * block_size;
	int64_t tokens =
		row->input_tokens == UNSET ? hashed : row->input_tokens;

	if (tokens > TOKENS_MAX)
		return error_key(reader->error, "hash_ids",
				 "the blocks come to over %d tokens",
				 TOKENS_MAX);
	if (!read_cache_use(reader, row, &tokens))
		return false;
	if (tokens > TOKENS_MAX) {
		error_limit(reader->error, "the prompt has over %d tokens",
			    TOKENS_MAX);
		return error_hint(reader->error,
				  "check the row's counts, or delete it");
	}
	row->input_tokens = (int32_t)tokens;
	if (row->cached_tokens > tokens && row->images <= 0) {
		row->cached_tokens = row->input_tokens;
		reader->overcached_rows++;
	}
	reader->short_rows += hashed && hashed + block_size < tokens;
	reader->imageless_rows += row->images == UNSET;
	return true;
}

static bool read_reply(struct reader *reader, struct log_row *row)
{
	struct id_list ids = { 0 };

	if (!read_count(reader, TRACE_OUTPUT, TOKENS_MAX,
			&row->output_tokens) ||
	    !read_ids(reader, TRACE_OUTPUT_IDS, &ids))
		return false;
	return !ids.count || (int64_t)ids.count == row->output_tokens ||
	       error_key(reader->error, "output_token_ids",
			 "there are %zu, which is not output_length",
			 ids.count);
}

/* A status is an HTTP code or a word. One that is not known is no failure. */
static bool means_failure(const char *status)
{
	static const char *const words[] = {
		"fail",	   "error",	  "timeout",  "timed",	  "cancel",
		"abort",   "reject",	  "refuse",   "denied",	  "limit",
		"throttl", "unavailable", "exceeded", "exhausted"
	};
	char lower[STATUS_BYTES] = "";

	if (isdigit((unsigned char)*status))
		return *status >= '3' && strspn(status, "0123456789") == 3;
	if (strcasecmp(status, "success") == 0)
		return false;
	for (size_t i = 0; status[i] && i + 1 < sizeof(lower); i++)
		lower[i] = (char)tolower((unsigned char)status[i]);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(lower, words[i]))
			return true;
	return false;
}

/* Judges what can be judged before the row's counts are read. */
static enum verdict judge_outcome(const struct reader *reader)
{
	const char *status = text_of(reader, TRACE_STATUS);
	const char *cache_hit = text_of(reader, LOG_CACHE_HIT);

	if ((status && means_failure(status)) || cell_of(reader, LOG_ERROR))
		return ROW_FAILED;
	if (cache_hit && strcasecmp(cache_hit, "true") == 0)
		return ROW_ANSWERED;
	if (reader->layout->turns_wait)
		return ROW_REQUEST; /* or else an error */
	if (!cell_of(reader, TRACE_OUTPUT) ||
	    (!cell_of(reader, TRACE_INPUT) && !cell_of(reader, TRACE_HASH_IDS)))
		return ROW_UNCOUNTED;
	return ROW_REQUEST;
}

static uint64_t hash_of(const struct reader *reader, int field)
{
	const char *text = text_of(reader, field);

	return text ? hash_bytes(text, strlen(text)) : 0;
}

static bool encloses(const struct call *outer, const struct call *inner)
{
	return outer->span && outer->span == inner->parent;
}

/*
 * A client, a gateway and a server may each write a span of one call, and one
 * library may write a span inside another. Such spans have the same trace id
 * and counts, and lie close together in the file.
 */
static bool repeats_a_call(struct reader *reader, const struct log_row *row)
{
	const char *trace_id = text_of(reader, LOG_TRACE_ID);

	if (!trace_id || !text_of(reader, LOG_OBSERVER))
		return false;
	if (!reader->recent_calls)
		reader->recent_calls =
			xcalloc(RECENT_CALLS, sizeof(struct call));

	uint64_t counts = hash_pair((uint64_t)row->input_tokens,
				    (uint64_t)row->output_tokens);
	struct call call = {
		.identity = hash_pair(hash_bytes(trace_id, strlen(trace_id)),
				      counts),
		.observer = hash_of(reader, LOG_OBSERVER),
		.span = hash_of(reader, LOG_SPAN_ID),
		.parent = hash_of(reader, LOG_PARENT_ID),
	};
	struct call *recent =
		&reader->recent_calls[call.identity % RECENT_CALLS];
	bool is_alike = recent->identity == call.identity;

	if (is_alike && recent->observer != call.observer)
		return true;

	bool is_nested = encloses(recent, &call) || encloses(&call, recent);

	*recent = call;
	return is_alike && is_nested;
}

static enum verdict judge_counts(struct reader *reader,
				 const struct log_row *row)
{
	const struct format_description *layout = reader->layout;
	bool may_wait = cell_of(reader, TRACE_SESSION_ID) &&
			(layout->turns_wait || cell_of(reader, TRACE_DELAY) ||
			 !cell_of(reader, TRACE_ARRIVAL));

	if (!row->output_tokens && layout->marks_failures)
		return ROW_FAILED;
	if (!row->output_tokens && layout->zero_is_gap)
		return ROW_UNCOUNTED;
	if (!row->input_tokens && row->images <= 0 && !may_wait)
		return ROW_EMPTY;
	return repeats_a_call(reader, row) ? ROW_REPEATED : ROW_REQUEST;
}

/* An agent's trace passes for a table if its first row waits for nothing. */
static bool check_independent(const struct reader *reader)
{
	const struct named_cell *waits = cell_of(reader, LOG_WAITS);

	if (!waits || !waits->text[strspn(waits->text, "[ ]")])
		return true;
	error_key(reader->error, waits->name, "this row waits for others");
	return error_hint(reader->error, "use the format agentic_mooncake");
}

static bool read_request(struct reader *reader, struct log_row *row,
			 struct log_names *names)
{
	if (!check_independent(reader) ||
	    !require_counts(reader, reader->error) ||
	    !read_prompt(reader, row, &names->hash_ids) ||
	    !read_reply(reader, row))
		return false;
	row->verdict = judge_counts(reader, row);
	row->model = log_model(&reader->log, text_of(reader, TRACE_MODEL));
	return read_duration(reader, TRACE_DELAY, &row->delay_ns) &&
	       read_latencies(reader, row) &&
	       read_label(reader, TRACE_SESSION_ID, &names->session_id) &&
	       read_label(reader, TRACE_REQUEST_ID, &names->request_id);
}

static bool read_row(struct reader *reader)
{
	struct log_names names = { 0 };
	struct log_row row = {
		.arrival_ns = { UNSET, UNSET },
		.delay_ns = UNSET,
		.ttft_ns = UNSET,
		.e2e_latency_ns = UNSET,
		.line = input_line_number(reader->table->input),
		.input_tokens = UNSET,
		.images = UNSET,
	};
	bool wanted;

	if (!columns_pick(&reader->columns, &wanted, reader->error))
		return false;
	if (!wanted) {
		reader->unwanted_rows++;
		return true;
	}
	arena_reset(&reader->arena);
	row.verdict = judge_outcome(reader);
	if (row.verdict == ROW_UNCOUNTED && !reader->first_absence.kind) {
		require_counts(reader, &reader->first_absence);
		input_locate(reader->table->input, &reader->first_absence);
	}
	/* A dropped row needs its time only to be counted in a window. */
	if (!read_moment(reader, TRACE_ARRIVAL, row.arrival_ns)) {
		if (row.verdict == ROW_REQUEST)
			return false;
		*reader->error = (struct error){ 0 };
	}
	if (row.verdict == ROW_REQUEST && !read_request(reader, &row, &names))
		return false;
	log_add(&reader->log, &row, &names);
	return true;
}

/* Checks, after the last row, that the user's names were the table's. */
static bool check_columns(const struct reader *reader)
{
	const struct trace_columns *columns = reader->source->columns;

	if (!columns_check_filters(&reader->columns, reader->error))
		return false;
	if (!reader->log.requests && reader->first_absence.kind) {
		*reader->error = reader->first_absence;
		return false;
	}
	for (int field = 0; columns && field < TRACE_FIELDS; field++)
		if (columns->names[field] && !reader->columns.seen[field] &&
		    reader->log.requests)
			return trace_table_refuse_absence(
				reader->table, columns, (enum trace_field)field,
				reader->error);
	return true;
}

/*
 * Returns whether times that were read as milliseconds would, as seconds, be
 * dates from 2001 to 2033. Few real traces start in their third week.
 */
static bool looks_like_epoch_seconds(const struct reader *reader)
{
	const char *unit = reader->columns.units[TRACE_ARRIVAL];
	int64_t ms = reader->log.first_ns[DAY_FIRST] / NS_PER_MS;

	return reader->source->time_unit == UNSET &&
	       reader->notation.clock == CLOCK_NUMBERS && unit &&
	       strcmp(unit, "ms") == 0 && ms / 1000000000 == 1;
}

static void add_notes(const struct reader *reader, json_t *notes)
{
	const struct source *source = reader->source;
	const bool *seen = reader->columns.seen;
	bool takes_block_size =
		seen[TRACE_HASH_IDS] && !reader->layout->block_size;

	if (reader->table->format != TRACE_OTLP)
		columns_note_unread(&reader->columns, notes);
	import_note_dropped(reader->log.import, reader->unwanted_rows,
			    "that --where, or source.where, does not keep",
			    notes);
	if (seen[TRACE_IMAGES] && reader->imageless_rows)
		json_append_printf(
			notes,
			"rows without a count of images have none: %zu of them",
			reader->imageless_rows);
	if (reader->table->garbled_rows)
		json_append_printf(notes,
				   "rows whose %s is not valid JSON have no "
				   "cached tokens: %zu of them",
				   reader->layout->json_column,
				   reader->table->garbled_rows);
	if (reader->overcached_rows)
		json_append_printf(
			notes,
			"rows with more cached tokens than prompt are taken "
			"as wholly cached: %zu of them",
			reader->overcached_rows);
	if (source->time_unit != UNSET && !reader->used_time_unit)
		json_append_printf(notes,
				   "the time unit has no effect: the trace's "
				   "times, if it has any, tell their own");
	if (looks_like_epoch_seconds(reader))
		json_append_printf(
			notes, "the times were read as milliseconds, but look "
			       "like epoch seconds: is --time-unit s meant?");
	if (source->block_size != HASH_BLOCK_TOKENS && !takes_block_size &&
	    source->block_size != reader->layout->block_size)
		json_append_printf(
			notes, "the block size has no effect: the trace has "
			       "no hash ids, or its format sets their size");
	if (2 * reader->short_rows > reader->log.requests)
		json_append_printf(
			notes,
			"most rows' hash_ids cover only part of their prompt: "
			"is block_size, %lld, the trace's own?",
			(long long)reader->log.block_size);
}

static bool finish(struct reader *reader, json_t *notes)
{
	struct import *import = reader->log.import;
	const char *name = input_name(reader->table->input);
	struct error *error = reader->error;
	enum date_order order;

	if (!check_columns(reader) ||
	    !notation_settle(&reader->notation, &order, error))
		return false;
	import->lacks_seconds = notation_lacks_seconds(&reader->notation);
	import->in_whole_seconds =
		notation_lacks_fractions(&reader->notation) &&
		!import->lacks_seconds && !reader->log.has_waiting_turn;
	add_notes(reader, notes);
	if (!log_import(&reader->log, reader->source, order, notes, error))
		return error_at(error, name, error->line);
	if (import->rows.count || !import->dropped_rows)
		return true;
	error_set(error, "the trace holds no requests: every row was dropped");
	error_hint(error,
		   "%zu failed, %zu lack token counts, and %zu do not match "
		   "--where",
		   import->failed_rows, import->uncounted_rows,
		   reader->unwanted_rows);
	return error_at(error, name, 0);
}

bool import_table(struct import *import, struct trace_table *table,
		  const struct source *source, json_t *notes,
		  struct error *error)
{
	const struct format_description *layout = table->description;
	struct reader reader = {
		.table = table,
		.source = source,
		.layout = layout,
		.columns = { .table = table, .source = source },
		.notation = { .input = table->input,
			      .point_may_group = !table->is_json &&
						 table->csv.separator == ';' },
		.log = { .import = import,
			 .block_size = layout->block_size ? layout->block_size
							  : source->block_size,
			 .turns_wait = layout->turns_wait },
		.error = error,
	};
	enum read_result result;

	columns_start(&reader.columns);
	do
		result = trace_table_next(table, error);
	while (result == READ_OK && read_row(&reader));

	bool ok = result == READ_END && finish(&reader, notes);

	free(reader.recent_calls);
	if (reader.log.in_batches)
		import->rest = arena_copy(&import->arena, &reader.log,
					  sizeof(reader.log));
	else
		log_release(&reader.log);
	columns_release(&reader.columns);
	arena_release(&reader.arena);
	return ok;
}
