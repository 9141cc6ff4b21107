/*
 * This file reads the format agentic_mooncake, in which each line is a request
 * that names those it waits for. Version 2 opens with a header, and its lines
 * name their plays. The older form has no header, and there a play is a group
 * of requests that waits connect.
 */
#include "record/flat/flat_table.h"
#include "trace/agents/readers.h"

static const char schema[] = "dynamo.agentic_mooncake";

struct header {
	int schema;
	int64_t version, block_size;
};

static const struct column header_columns[] = {
	{ COLUMN(WORD, "schema", header, schema), .required = true,
	  .words = (const char *const[]){ schema, NULL } },
	{ COLUMN(COUNT, "version", header, version), .required = true },
	{ COLUMN(COUNT, "block_size", header, block_size), .required = true,
	  .min = 1, .max = TOKENS_MAX },
};

FLAT_TABLE(static, header_table, NULL, header, header_columns);

static const struct column wait_columns[] = {
	{ COLUMN(LABEL, "request_id", dependency_record, id),
	  .required = true },
	{ COLUMN(WORD, "trigger", dependency_record, on), .required = true,
	  .words = (const char *const[]){ [TRIGGER_DISPATCH] = "dispatch",
					  [TRIGGER_COMPLETION] = "completion",
					  NULL } },
	{ COLUMN(TIME, "delay_ms", dependency_record, delay_ns) },
};

FLAT_TABLE(static, wait_table, NULL, dependency_record, wait_columns);

/* A line of either form. */
struct row {
	struct request_record request;
	int64_t timestamp_ns, delay_ns, tool_wait_ns; /* of the older form */
};

static const struct column row_columns[] = {
	{ COLUMN(LABEL, "request_id", row, request.request_id),
	  .required = true },
	{ COLUMN(LABEL, "play_id", row, request.play_id) },
	{ COLUMN(LABEL, "session_id", row, request.session_id) },
	{ COLUMN(COUNT, "input_length", row, request.input_tokens),
	  .required = true, .min = 1, .max = TOKENS_MAX },
	{ COLUMN(COUNT, "output_length", row, request.output_tokens),
	  .required = true, .max = TOKENS_MAX },
	{ COLUMN(IDS, "hash_ids", row, request.hash_ids) },
	{ COLUMN(TIME, "not_before_ms", row, request.arrival_ns) },
	{ COLUMN(ROWS, "dependencies", row, request.after),
	  .table = &wait_table },
	{ COLUMN(TIME, "timestamp", row, timestamp_ns) },
	{ COLUMN(TIME, "delay", row, delay_ns) },
	{ COLUMN(TIME, "tool_wait_ms", row, tool_wait_ns) },
};

FLAT_TABLE(static, row_table, NULL, row, row_columns);

static bool is_version_2_row(const json_t *object)
{
	return json_at(object, "not_before_ms") &&
	       json_at(object, "input_length");
}

static bool recognises(const json_t *first)
{
	return strcmp(json_text_at(first, "schema"), schema) == 0 ||
	       is_version_2_row(first) ||
	       (json_at(first, "input_length") &&
		(json_object_get(first, "wait_for") ||
		 json_object_get(first, "tool_wait_ms")));
}

static bool has_header(const struct reading *reading)
{
	return reading->block_size != UNSET;
}

/* Gives a row of the older form its arrival, or else its dependencies. */
static bool read_older(struct row *row, const json_t *object,
		       struct arena *arena, struct error *error)
{
	const json_t *ids = json_at(object, "wait_for");
	size_t count = json_array_size(ids);
	struct dependency_record *waits =
		arena_alloc(arena, count * sizeof(*waits));

	if (is_version_2_row(object) || row->request.after.count) {
		error_set(error, "the header is missing");
		return error_hint(error,
				  "start the file with {\"schema\": \"%s\", "
				  "\"version\": 2, \"block_size\": N}",
				  schema);
	}
	if (ids && !json_is_array(ids))
		return error_key(error, "wait_for",
				 "expected a list of request ids, got %s",
				 json_show(ids).text);
	for (size_t i = 0; i < count; i++) {
		const json_t *id = json_array_get(ids, i);

		if (!json_is_string(id) && !json_is_integer(id))
			return error_key(error, "wait_for",
					 "expected a request id, got %s",
					 json_show(id).text);
		waits[i] = (struct dependency_record){
			.id = label_of_json(id, arena),
			.on = TRIGGER_COMPLETION,
			.delay_ns = max64(0, row->delay_ns) +
				    max64(0, row->tool_wait_ns),
		};
	}
	row->request.after.items = waits;
	row->request.after.count = count;
	if (count)
		return true;
	row->request.arrival_ns = row->timestamp_ns;
	if (row->timestamp_ns != UNSET)
		return true;
	error_key(error, "timestamp", "missing");
	return error_hint(error, "a request that waits for none needs it");
}

static bool check_version_2(const struct row *row, const json_t *object,
			    struct error *error)
{
	if (json_at(object, "wait_for")) {
		error_key(error, "wait_for", "is not a key of version 2");
		return error_hint(error, "list the waits under dependencies");
	}
	if (!row->request.play_id.length)
		return error_key(error, "play_id", "missing");
	if (row->request.arrival_ns == UNSET)
		return error_key(error, "not_before_ms", "missing");
	return true;
}

static bool read_line(struct reading *reading, const json_t *object,
		      struct error *error)
{
	struct arena *arena = reading->trace->arena;
	struct header header;
	struct row row;

	if (!reading->value_index && json_at(object, "schema")) {
		if (!flat_read(&header_table, object, &header, arena, error))
			return false;
		reading->block_size = header.block_size;
		return header.version == 2 ||
		       error_key(error, "version", "only 2 is read, not %lld",
				 (long long)header.version);
	}
	if (!reading_selects(reading, object))
		return true;
	flat_clear(&request_table, &row.request);
	if (!flat_read(&row_table, object, &row, arena, error))
		return false;
	if (has_header(reading)) {
		row.request.block_size = reading->block_size;
		if (!check_version_2(&row, object, error))
			return false;
	} else {
		row.request.block_size = reading->trace->source->block_size;
		if (!read_older(&row, object, arena, error))
			return false;
	}
	reading_add(reading, &row.request, object);
	return true;
}

/* Gives the requests of each named play the task of its first. */
static void group_by_play(struct agent_trace *trace)
{
	json_t *firsts = json_object();

	for (size_t i = 0; i < trace->requests.count; i++) {
		struct agent_request *item = &trace->requests.items[i];
		int64_t first = names_find(firsts, item->request.play_id);

		if (first == UNSET)
			names_set(firsts, item->request.play_id, i);
		else
			item->task = first;
	}
	json_decref(firsts);
}

/* Follows `task` from request to request, to the first of its group. */
static int64_t group_of(struct agent_request *items, int64_t index)
{
	while (items[index].task != index) {
		items[index].task = items[items[index].task].task;
		index = items[index].task;
	}
	return index;
}

/* Makes a play of each connected group, named after its first request. */
static void group_by_waits(struct agent_trace *trace, const json_t *ids)
{
	struct agent_request *items = trace->requests.items;

	for (size_t i = 0; i < trace->requests.count; i++) {
		const struct request_record *request = &items[i].request;

		for (size_t k = 0; k < request->after.count; k++) {
			int64_t own = group_of(items, (int64_t)i);
			int64_t other = group_of(
				items,
				names_find(ids, request->after.items[k].id));

			items[max64(own, other)].task = min64(own, other);
		}
	}
	for (size_t i = 0; i < trace->requests.count; i++) {
		items[i].task = group_of(items, (int64_t)i);
		items[i].request.play_id =
			items[items[i].task].request.request_id;
	}
}

/* A request on the path of a depth-first walk along the waits. */
struct visit {
	size_t request;
	size_t waits_done;
};

enum mark {
	UNSEEN,
	ON_PATH,
	CLEARED
};

struct walk {
	const struct reading *reading;
	VECTOR(struct visit) path;
	enum mark *marks; /* for each request */
};

/* Checks one wait of a request, and puts a request not yet seen on the path. */
static bool take_wait(struct walk *walk, const struct agent_request *item,
		      struct label id, struct error *error)
{
	const struct reading *reading = walk->reading;
	int64_t other = names_find(reading->names, id);

	if (other == UNSET) {
		error_set(error, "waits for %.*s, which no request is called",
			  (int)id.length, id.json);
		if (reading->trace->unselected)
			return error_hint(error, "--where must keep all that a "
						 "request waits for");
		return error_hint(error,
				  "add that request, or remove the wait");
	}
	if (has_header(reading) &&
	    reading->trace->requests.items[other].task != item->task) {
		error_set(error, "waits for %.*s, which is in another play",
			  (int)id.length, id.json);
		return error_hint(error, "give both the same play_id");
	}
	if (walk->marks[other] == ON_PATH) {
		error_set(error, "waits for %.*s, which closes a cycle",
			  (int)id.length, id.json);
		return error_hint(error, "remove one wait of the cycle");
	}
	if (walk->marks[other] == UNSEEN)
		VECTOR_PUSH(walk->path,
			    (struct visit){ .request = (size_t)other });
	return true;
}

static bool walk_from(struct walk *walk, size_t start, struct error *error)
{
	VECTOR_PUSH(walk->path, (struct visit){ .request = start });
	while (walk->path.count) {
		struct visit *visit = &walk->path.items[walk->path.count - 1];
		const struct agent_request *item =
			&walk->reading->trace->requests.items[visit->request];

		if (visit->waits_done == item->request.after.count) {
			walk->marks[visit->request] = CLEARED;
			walk->path.count--;
			continue;
		}

		struct label id =
			item->request.after.items[visit->waits_done++].id;

		walk->marks[visit->request] = ON_PATH;
		if (!take_wait(walk, item, id, error))
			return error_at(error, item->file, item->line);
	}
	return true;
}

static bool check_waits(const struct reading *reading, struct error *error)
{
	size_t count = reading->trace->requests.count;
	struct walk walk = { .reading = reading,
			     .marks = xcalloc(count, sizeof(enum mark)) };
	bool ok = true;

	for (size_t i = 0; ok && i < count; i++)
		if (walk.marks[i] == UNSEEN)
			ok = walk_from(&walk, i, error);
	free(walk.path.items);
	free(walk.marks);
	return ok;
}

static bool finish(struct reading *reading, struct error *error)
{
	if (has_header(reading))
		group_by_play(reading->trace);
	if (!names_of_requests(reading->names, reading->trace, error) ||
	    !check_waits(reading, error))
		return false;
	if (!has_header(reading))
		group_by_waits(reading->trace, reading->names);
	return true;
}

const struct agent_reader agentic_mooncake_reader = {
	.format = TRACE_AGENTIC_MOONCAKE,
	.ids_key = "hash_ids",
	.recognises = recognises,
	.read = read_line,
	.finish = finish,
};
