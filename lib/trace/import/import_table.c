/* This file turns the rows of a CSV or JSON-lines trace into requests. */
#include <strings.h>

#include "trace/import/importers.h"
#include "trace/import/notation.h"

enum {
	NOTE_NAMES_BYTES = 300
};

/* Times further apart than this must be epoch times mixed with times from 0. */
static const int64_t span_max_ns = INT64_C(10) * 365 * 86400 * NS_PER_SECOND;

/*
 * A binding remembers which field a column's name stands for. Rows mostly
 * repeat the names of the row before in the same order, so this saves a lookup.
 */
struct binding {
	char *name;
	int field;
	const char *unit; /* of a time; NULL if it is not known */
};

struct reader {
	struct import *import;
	struct trace_table *table;
	const struct source *source;
	const struct format_description *layout;
	int64_t block_size;
	struct notation notation;
	struct arena arena; /* of the present row */
	struct error *error;

	VECTOR(struct binding) bindings;
	const struct named_cell
		*cells[TRACE_FIELDS]; /* of the row; NULL if empty */
	const char *units[TRACE_FIELDS];

	json_t *unread; /* names, as a set */
	bool seen[TRACE_FIELDS];
	bool used_time_unit;
	VECTOR(struct moment) arrivals; /* one for each row that was added */
	size_t failed_rows, empty_rows;
	size_t uncounted_rows; /* with a gap for their images */
	size_t short_rows; /* whose ids end over a block before the prompt */
};

/*
 * Returns the unit of a column of times. A name such as delay_ms gives its own.
 */
static const char *unit_of(const struct reader *reader, const char *name,
			   int field)
{
	const struct source *source = reader->source;
	const char *suffix = strrchr(name, '_');

	for (const char *const *unit = time_unit_names; suffix && *unit; unit++)
		if (strcasecmp(suffix + 1, *unit) == 0)
			return *unit;
	if (source->time_unit != UNSET)
		return time_unit_names[source->time_unit];
	return trace_field_named(reader->layout, NULL, name) == field
		       ? reader->layout->time_unit
		       : NULL;
}

static const struct binding *bind(struct reader *reader, size_t index)
{
	const char *name = reader->table->cells.row.items[index].name;

	if (index == reader->bindings.count)
		VECTOR_PUSH(reader->bindings, (struct binding){ 0 });

	struct binding *binding = &reader->bindings.items[index];

	if (binding->name && strcmp(binding->name, name) == 0)
		return binding;

	int field = trace_field_named(reader->layout, reader->source->columns,
				      name);

	free(binding->name);
	*binding = (struct binding){ xstrdup(name), field,
				     unit_of(reader, name, field) };
	if (field != UNSET)
		reader->seen[field] = true;
	else if (*name)
		json_put(reader->unread, name, json_true());
	return binding;
}

static bool agree(const char *a, const char *b)
{
	char *a_end, *b_end;

	return strcmp(a, b) == 0 ||
	       (strtod(a, &a_end) == strtod(b, &b_end) && !*a_end && !*b_end);
}

static bool find_cells(struct reader *reader)
{
	memset(reader->cells, 0, sizeof(reader->cells));
	for (size_t i = 0; i < reader->table->cells.row.count; i++) {
		const struct named_cell *cell =
			&reader->table->cells.row.items[i];
		const struct binding *binding = bind(reader, i);

		if (binding->field == UNSET || !cell->text)
			continue;

		const struct named_cell *other = reader->cells[binding->field];

		if (other && !agree(other->text, cell->text)) {
			error_set(reader->error, "%s and %s disagree",
				  other->name, cell->name);
			return error_hint(reader->error,
					  "they are two names for one thing; "
					  "keep one, or choose with --column");
		}
		reader->cells[binding->field] = cell;
		reader->units[binding->field] = binding->unit;
	}
	return true;
}

static bool require(struct reader *reader, enum trace_field field)
{
	return reader->cells[field] ||
	       trace_table_refuse_absence(reader->table,
					  reader->source->columns, field,
					  reader->error);
}

/* Each of these leaves its result alone if the row has no such cell. */
static bool read_count(struct reader *reader, enum trace_field field,
		       int64_t max, int64_t *count)
{
	return !reader->cells[field] ||
	       notation_count(&reader->notation, reader->cells[field], max,
			      count, reader->error);
}

static bool read_ids(struct reader *reader, enum trace_field field,
		     struct id_list *ids)
{
	return !reader->cells[field] ||
	       notation_ids(reader->cells[field], ids, &reader->arena,
			    reader->error);
}

static bool read_label(struct reader *reader, enum trace_field field,
		       struct label *label)
{
	return !reader->cells[field] ||
	       notation_label(reader->cells[field], label, &reader->arena,
			      reader->error);
}

static bool read_times(struct reader *reader, struct moment *arrival,
		       int64_t *delay_ns)
{
	const struct named_cell *stamp = reader->cells[TRACE_ARRIVAL];
	const struct named_cell *delay = reader->cells[TRACE_DELAY];
	int given = reader->source->time_unit;
	const char *unit = given == UNSET ? "" : time_unit_names[given];

	if ((stamp && !notation_moment(&reader->notation, stamp,
				       reader->units[TRACE_ARRIVAL], arrival,
				       reader->error)) ||
	    (delay && !notation_duration(&reader->notation, delay,
					 reader->units[TRACE_DELAY], delay_ns,
					 reader->error)))
		return false;
	reader->used_time_unit |= (reader->notation.clock == CLOCK_NUMBERS &&
				   reader->units[TRACE_ARRIVAL] == unit) ||
				  reader->units[TRACE_DELAY] == unit;
	return true;
}

static bool read_prompt(struct reader *reader, struct request_record *request)
{
	if ((reader->layout->needs_hash_ids &&
	     !require(reader, TRACE_HASH_IDS)) ||
	    (!reader->cells[TRACE_HASH_IDS] && !require(reader, TRACE_INPUT)) ||
	    !read_ids(reader, TRACE_HASH_IDS, &request->hash_ids))
		return false;

	int64_t blocks = (int64_t)request->hash_ids.count;

	request->input_tokens = blocks * reader->block_size;
	request->block_size = blocks ? reader->block_size : UNSET;
	if (!read_count(reader, TRACE_INPUT, TOKENS_MAX,
			&request->input_tokens))
		return false;
	reader->short_rows += blocks && (blocks + 1) * reader->block_size <
						request->input_tokens;
	return request->input_tokens <= TOKENS_MAX ||
	       error_key(reader->error, "hash_ids",
			 "the blocks come to over %d tokens", TOKENS_MAX);
}

static bool read_reply(struct reader *reader, struct request_record *request)
{
	struct id_list ids = { 0 };

	if (!require(reader, TRACE_OUTPUT) ||
	    !read_count(reader, TRACE_OUTPUT, TOKENS_MAX,
			&request->output_tokens) ||
	    !read_ids(reader, TRACE_OUTPUT_IDS, &ids))
		return false;
	return !ids.count || (int64_t)ids.count == request->output_tokens ||
	       error_key(reader->error, "output_token_ids",
			 "there are %zu, which is not output_length",
			 ids.count);
}

/* Reads how many images a row has. They are given their size later. */
static bool read_images(struct reader *reader, struct request_record *request)
{
	int64_t count = 0;

	if (!read_count(reader, TRACE_IMAGES, IMAGES_MAX, &count))
		return false;
	reader->uncounted_rows += !reader->cells[TRACE_IMAGES];
	request->images.count = (size_t)count;
	request->images.items = arena_alloc(
		&reader->arena, (size_t)count * sizeof(struct image_record));
	while (count--)
		request->images.items[count] = (struct image_record){
			.width = UNSET, .height = UNSET, .tokens = UNSET
		};
	return true;
}

static bool read_row(struct reader *reader)
{
	struct moment arrival = { { UNSET, UNSET } };
	struct request_record request;

	arena_reset(&reader->arena);
	flat_clear(&request_table, &request);
	if (!find_cells(reader) || !read_prompt(reader, &request) ||
	    !read_reply(reader, &request) || !read_images(reader, &request) ||
	    !read_times(reader, &arrival, &request.delay_ns) ||
	    !read_label(reader, TRACE_SESSION_ID, &request.session_id) ||
	    !read_label(reader, TRACE_REQUEST_ID, &request.request_id))
		return false;
	if (reader->layout->marks_failures && !request.output_tokens) {
		reader->failed_rows++;
	} else if (!request.input_tokens && !request.images.count &&
		   !request.session_id.length) {
		reader->empty_rows++;
	} else {
		import_add(reader->import, &request, reader->notation.input);
		VECTOR_PUSH(reader->arrivals, arrival);
	}
	return true;
}

static bool set_arrivals(struct reader *reader)
{
	struct import_row *rows = reader->import->rows.items;
	int64_t earliest_ns = INT64_MAX;
	int64_t latest_ns = 0;
	enum date_order order;

	if (!notation_settle(&reader->notation, &order, reader->error))
		return false;
	for (size_t i = 0; i < reader->arrivals.count; i++) {
		int64_t ns = reader->arrivals.items[i].ns[order];

		rows[i].request.arrival_ns = ns;
		if (ns == UNSET)
			continue;
		earliest_ns = min64(earliest_ns, ns);
		latest_ns = max64(latest_ns, ns);
		if (latest_ns - earliest_ns <= span_max_ns)
			continue;
		error_set(reader->error,
			  "this time is over ten years from an earlier row's");
		error_hint(reader->error, "check --time-unit, and do not mix "
					  "epoch times with times from 0");
		return error_at(reader->error,
				input_name(reader->notation.input),
				rows[i].line);
	}
	return true;
}

static bool check_columns(const struct reader *reader)
{
	const struct trace_columns *columns = reader->source->columns;

	for (int field = 0; columns && field < TRACE_FIELDS; field++)
		if (columns->names[field] && !reader->seen[field] &&
		    reader->import->rows.count)
			return trace_table_refuse_absence(
				reader->table, columns, (enum trace_field)field,
				reader->error);
	return true;
}

static void note_unread(const struct reader *reader, json_t *notes)
{
	size_t count = json_object_size(reader->unread);
	struct buffer names = { 0 };
	const char *name;
	json_t *value;

	json_object_foreach(reader->unread, name, value) {
		if (names.length > NOTE_NAMES_BYTES) {
			buffer_puts(&names, " and more");
			break;
		}

		json_t *text = json_string(name); /* unless it is not UTF-8 */

		buffer_printf(&names, "%s'%s'", names.length ? ", " : "",
			      text ? name : "?");
		json_decref(text);
	}
	if (count)
		json_append_printf(notes, "the trace's %s%s %s %s no effect",
				   reader->table->is_json ? "key" : "column",
				   count > 1 ? "s" : "", buffer_string(&names),
				   count > 1 ? "have" : "has");
	buffer_release(&names);
}

/*
 * Returns whether times that were read as milliseconds would, as seconds, be
 * dates from 2001 to 2033. Few real traces start in their third week.
 */
static bool looks_like_epoch_seconds(const struct reader *reader)
{
	const char *unit = reader->units[TRACE_ARRIVAL];
	int64_t ms = reader->arrivals.count
			     ? reader->arrivals.items->ns[DAY_FIRST] / NS_PER_MS
			     : 0;

	return reader->source->time_unit == UNSET &&
	       reader->notation.clock == CLOCK_NUMBERS && unit &&
	       strcmp(unit, "ms") == 0 && ms / 1000000000 == 1;
}

static void add_notes(const struct reader *reader, json_t *notes)
{
	const struct source *source = reader->source;
	bool takes_block_size =
		reader->seen[TRACE_HASH_IDS] && !reader->layout->block_size;

	note_unread(reader, notes);
	import_note_dropped(reader->import, reader->failed_rows,
			    "with no reply, which marks a failure", notes);
	import_note_dropped(reader->import, reader->empty_rows,
			    "with an empty prompt", notes);
	if (reader->seen[TRACE_IMAGES] && reader->uncounted_rows)
		json_append_printf(
			notes,
			"rows without a count of images have none: %zu of them",
			reader->uncounted_rows);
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
	if (2 * reader->short_rows > reader->import->rows.count)
		json_append_printf(
			notes,
			"most rows' hash_ids cover only part of their prompt: "
			"is block_size, %lld, the trace's own?",
			(long long)reader->block_size);
}

bool import_table(struct import *import, struct trace_table *table,
		  const struct source *source, json_t *notes,
		  struct error *error)
{
	const struct format_description *layout =
		format_description_of(table->format);
	struct reader reader = {
		import,
		table,
		source,
		layout,
		layout->block_size ? layout->block_size : source->block_size,
		{ table->input,
		  !table->is_json && table->csv.separator == ';' },
		.error = error,
		.unread = json_object(),
	};
	enum read_result result;

	do
		result = trace_table_next(table, error);
	while (result == READ_OK && read_row(&reader));

	bool ok = result == READ_END && check_columns(&reader) &&
		  set_arrivals(&reader);

	if (ok)
		add_notes(&reader, notes);
	for (size_t i = 0; i < reader.bindings.count; i++)
		free(reader.bindings.items[i].name);
	free(reader.bindings.items);
	free(reader.arrivals.items);
	json_decref(reader.unread);
	arena_release(&reader.arena);
	return ok;
}
