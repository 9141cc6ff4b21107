/*
 * This file reads Weka's traces of coding agents. A JSON object is one play.
 * Each entry of its list of requests is a request, or a subagent with a list of
 * its own. Times are in seconds.
 */
#include "base/hash.h"
#include "record/flat/flat_table.h"
#include "trace/agents/readers.h"

enum {
	NESTING_MAX = 64,
	ROUNDING_NS =
		1000000 /* by which two records of one moment may differ */
};

enum {
	SCOPE_GLOBAL /* the first of the scopes of hash ids */
};

enum {
	ENTRY_SUBAGENT /* the first of the types of entry */
};

struct play_head {
	struct label id;
	int64_t block_size;
	int scope;
};

static const struct column play_columns[] = {
	{ COLUMN(LABEL, "id", play_head, id), .required = true },
	{ COLUMN(COUNT, "block_size", play_head, block_size), .required = true,
	  .min = 1, .max = TOKENS_MAX },
	{ COLUMN(WORD, "hash_id_scope", play_head, scope),
	  .words = (const char *const[]){ "global", "local", NULL } },
};

FLAT_TABLE(static, play_table, NULL, play_head, play_columns);

struct entry {
	int type;
	int64_t duration_ns;
};

static const struct column entry_columns[] = {
	{ COLUMN(WORD, "type", entry, type), .required = true,
	  .words = (const char *const[]){ "subagent", "n", "s", NULL } },
	{ COLUMN(TIME, "duration_ms", entry, duration_ns) },
};

FLAT_TABLE(static, entry_table, NULL, entry, entry_columns);

static const struct column call_columns[] = {
	{ COLUMN(COUNT, "in", request_record, input_tokens), .required = true,
	  .min = 1, .max = TOKENS_MAX },
	{ COLUMN(COUNT, "out", request_record, output_tokens), .required = true,
	  .max = TOKENS_MAX },
	{ COLUMN(IDS, "hash_ids", request_record, hash_ids) },
};

FLAT_TABLE(static, call_table, NULL, request_record, call_columns);

/* The agent whose list is being read. */
struct speaker {
	const struct play_head *play;
	int64_t task;	   /* the index of the play's main agent */
	size_t agent;	   /* its own index */
	struct label path; /* the play's id, and its index in each list above */
	int depth;
};

static bool recognises(const json_t *first)
{
	return json_is_array(json_at(first, "requests")) &&
	       json_at(first, "block_size");
}

/* Returns a label such as "play:3" from "play" and 3. */
static struct label path_to(struct label path, size_t index,
			    struct arena *arena)
{
	int quotes = *path.json == '"';
	const char *json = arena_printf(arena, "\"%.*s:%zu\"",
					(int)path.length - 2 * quotes,
					path.json + quotes, index);

	return (struct label){ .json = json, .length = strlen(json) };
}

static bool read_call(struct reading *reading, const struct speaker *speaker,
		      const json_t *object, struct label path, int64_t start_ns,
		      struct error *error)
{
	const json_t *api_time = json_at(object, "api_time");
	struct request_record request;
	int64_t took_ns = 0;

	if (!reading_selects(reading, object))
		return true;
	flat_clear(&request_table, &request);
	arena_reset(&reading->scratch);
	if (!flat_read(&call_table, object, &request, &reading->scratch, error))
		return false;
	if (api_time && !read_seconds(api_time, &took_ns, error))
		return error_under(error, "api_time");
	request.request_id = path;
	request.session_id = speaker->path;
	request.play_id = speaker->play->id;
	request.block_size = speaker->play->block_size;

	/* Prompts that differ in their first block share nothing. */
	if (request.hash_ids.count && speaker->play->scope != SCOPE_GLOBAL)
		request.hash_ids.items[0] = hash_pair(
			(uint64_t)speaker->task + 1, request.hash_ids.items[0]);
	request.hash_ids = reading_keep_ids(reading, request.hash_ids);

	struct agent_request *added = reading_add(reading, &request, object);

	added->task = speaker->task;
	added->agent = speaker->agent;
	added->start_ns = start_ns;
	added->end_ns = start_ns + took_ns;
	return true;
}

static bool read_list(struct reading *reading, const struct speaker *speaker,
		      const json_t *owner, struct error *error);

static bool read_entry(struct reading *reading, const struct speaker *speaker,
		       const json_t *object, size_t index, struct error *error)
{
	struct arena *arena = reading->trace->arena;
	struct label path = path_to(speaker->path, index, arena);
	struct entry entry;
	int64_t start_ns = 0;

	if (!flat_read(&entry_table, object, &entry, arena, error))
		return false;
	if (!read_seconds(json_at(object, "t"), &start_ns, error))
		return error_under(error, "t");
	if (entry.type != ENTRY_SUBAGENT)
		return read_call(reading, speaker, object, path, start_ns,
				 error);
	if (speaker->depth == NESTING_MAX) {
		error_limit(error, "subagents are nested over %d deep",
			    NESTING_MAX);
		return error_hint(error, "leave this play out of the trace");
	}

	struct agent agent = {
		.parent = (int64_t)speaker->agent,
		.detached = strcmp(json_text_at(object, "status"),
				   "async_launched") == 0,
		.start_ns = start_ns,
		.end_ns = start_ns + max64(0, entry.duration_ns),
	};
	struct speaker subagent = {
		.play = speaker->play,
		.task = speaker->task,
		.agent = reading->agents.count,
		.path = path,
		.depth = speaker->depth + 1,
	};

	VECTOR_PUSH(reading->agents, agent);
	return read_list(reading, &subagent, object, error);
}

static bool read_list(struct reading *reading, const struct speaker *speaker,
		      const json_t *owner, struct error *error)
{
	const json_t *list = json_at(owner, "requests");

	if (!json_is_array(list))
		return error_key(error, "requests", "expected a list, got %s",
				 json_show(list).text);
	for (size_t i = 0; i < json_array_size(list); i++) {
		if (read_entry(reading, speaker, json_array_get(list, i), i,
			       error))
			continue;
		error_under_index(error, i);
		return error_under(error, "requests");
	}
	return true;
}

static bool read_play(struct reading *reading, const json_t *object,
		      struct error *error)
{
	struct agent main_agent = { .parent = UNSET };
	size_t index = reading->agents.count;
	struct play_head play;

	if (!flat_read(&play_table, object, &play, reading->trace->arena,
		       error))
		return false;
	if (names_find(reading->names, play.id) != UNSET) {
		error_key(error, "id", "an earlier play is also called %.*s",
			  (int)play.id.length, play.id.json);
		return error_hint(error, "remove the repeat, or rename it");
	}
	names_set(reading->names, play.id, index);
	VECTOR_PUSH(reading->agents, main_agent);

	struct speaker speaker = { .play = &play,
				   .task = (int64_t)index,
				   .agent = index,
				   .path = play.id };

	return read_list(reading, &speaker, object, error);
}

/* Returns a request that is stamped before its own subagent, or NULL. */
static const struct agent_request *find_early(const struct reading *reading)
{
	for (size_t i = 0; i < reading->trace->requests.count; i++) {
		const struct agent_request *item =
			&reading->trace->requests.items[i];

		if (item->start_ns + ROUNDING_NS <
		    reading->agents.items[item->agent].start_ns)
			return item;
	}
	return NULL;
}

static void postpone(int64_t *start_ns, int64_t *end_ns, int64_t by_ns)
{
	*start_ns = min64(*start_ns + by_ns, TIME_MAX_NS);
	*end_ns = min64(min64(*end_ns, TIME_MAX_NS) + by_ns, TIME_MAX_NS);
}

/* Adds each subagent's start to the times within it. Parents come first. */
static void make_absolute(struct reading *reading)
{
	struct agent *agents = reading->agents.items;

	for (size_t i = 0; i < reading->agents.count; i++)
		if (agents[i].parent != UNSET)
			postpone(&agents[i].start_ns, &agents[i].end_ns,
				 agents[agents[i].parent].start_ns);
	for (size_t i = 0; i < reading->trace->requests.count; i++) {
		struct agent_request *item = &reading->trace->requests.items[i];

		postpone(&item->start_ns, &item->end_ns,
			 agents[item->agent].start_ns);
	}
}

/* Every play starts at 0, and no request is sent before its recorded time. */
static void set_arrivals(struct agent_trace *trace)
{
	struct agent_request *items = trace->requests.items;

	for (size_t first = 0, end; first < trace->requests.count;
	     first = end) {
		int64_t origin_ns = TIME_MAX_NS;

		end = agent_trace_task_end(trace, first);
		for (size_t i = first; i < end; i++)
			origin_ns = min64(origin_ns, items[i].start_ns);
		for (size_t i = first; i < end; i++)
			items[i].request.arrival_ns =
				items[i].start_ns - origin_ns;
	}
}

static bool finish(struct reading *reading, struct error *error)
{
	int basis = reading->trace->source->nested_timestamp_basis;
	const struct agent_request *early = find_early(reading);

	if (early && basis == NESTED_ABSOLUTE) {
		struct label id = early->request.request_id;

		error_set(error, "request %.*s starts before its subagent",
			  (int)id.length, id.json);
		error_hint(error, "set nested_timestamp_basis to relative");
		return error_at(error, early->file, early->line);
	}
	if (early || basis == NESTED_RELATIVE)
		make_absolute(reading);
	timeline_link(reading->trace, &reading->agents, CONTINUES_PREFIX);
	set_arrivals(reading->trace);
	return true;
}

const struct agent_reader weka_reader = {
	.format = TRACE_WEKA,
	.several_files = true,
	.ids_key = "hash_ids",
	.recognises = recognises,
	.read = read_play,
	.finish = finish,
};
