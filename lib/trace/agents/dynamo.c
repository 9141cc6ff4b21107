/*
 * This file reads the request traces that NVIDIA Dynamo writes. A line is an
 * event, and each request_end event is one request. If the events have an
 * agent_context, each session is an agent, and a session with all its
 * descendants is a play. Otherwise the requests are independent.
 */
#include "record/flat/flat_table.h"
#include "trace/agents/readers.h"

static const char schema[] = "dynamo.request.trace.v1";

enum {
	REQUEST_END /* the first of the event types */
};

struct event {
	int schema, type;
	int64_t time_ns, received_ns, total_ns, ttft_ns;
	struct label request_id, session_id, parent_id;
	int64_t input_tokens, output_tokens, block_size;
	struct id_list hash_ids;
};

static const struct column event_columns[] = {
	{ COLUMN(WORD, "schema", event, schema), .required = true,
	  .words = (const char *const[]){ schema, NULL } },
	{ COLUMN(WORD, "event_type", event, type), .required = true,
	  .words = (const char *const[]){ "request_end", "request_payload",
					  "tool_start", "tool_end",
					  "tool_error", NULL } },
	{ COLUMN(TIME, "event_time_unix_ms", event, time_ns),
	  .required = true },
	{ COLUMN(TIME, "request.request_received_ms", event, received_ns) },
	{ COLUMN(TIME, "request.total_time_ms", event, total_ns) },
	{ COLUMN(TIME, "request.ttft_ms", event, ttft_ns) },
	{ COLUMN(LABEL, "request.request_id", event, request_id) },
	{ COLUMN(COUNT, "request.output_tokens", event, output_tokens),
	  .max = TOKENS_MAX },
	{ COLUMN(COUNT, "request.replay.input_length", event, input_tokens),
	  .max = TOKENS_MAX },
	{ COLUMN(COUNT, "request.replay.trace_block_size", event, block_size),
	  .min = 1, .max = TOKENS_MAX },
	{ COLUMN(IDS, "request.replay.input_sequence_hashes", event,
		 hash_ids) },
	{ COLUMN(LABEL, "agent_context.session_id", event, session_id) },
	{ COLUMN(LABEL, "agent_context.parent_session_id", event, parent_id) },
};

FLAT_TABLE(static, event_table, NULL, event, event_columns);

/* Some of Dynamo's sinks wrap each event. */
static const json_t *unwrapped(const json_t *object)
{
	const json_t *inner = json_at(object, "event");

	return json_is_object(inner) ? inner : object;
}

static bool recognises(const json_t *first)
{
	static const char family[] = "dynamo.request.trace.";

	return strncmp(json_text_at(unwrapped(first), "schema"), family,
		       strlen(family)) == 0;
}

/* Returns the index of a session's agent, which it adds if it is new. */
static size_t agent_named(struct reading *reading, struct label session_id)
{
	struct agent agent = { .parent = UNSET,
			       .start_ns = UNSET,
			       .end_ns = UNSET };
	int64_t known = names_find(reading->names, session_id);

	if (known != UNSET)
		return (size_t)known;
	names_set(reading->names, session_id, reading->agents.count);
	VECTOR_PUSH(reading->agents, agent);
	return reading->agents.count - 1;
}

/* A session that is only named as a parent keeps an end_ns of UNSET. */
static bool note_session(struct reading *reading, const struct event *event,
			 struct error *error)
{
	size_t index = agent_named(reading, event->session_id);

	reading->agents.items[index].end_ns = 0;
	if (!event->parent_id.length)
		return true;

	int64_t parent = (int64_t)agent_named(reading, event->parent_id);
	struct agent *agent = &reading->agents.items[index];

	if (agent->parent != UNSET && agent->parent != parent) {
		error_key(error, "agent_context.parent_session_id",
			  "an earlier line gives this session another parent");
		return error_hint(error, "give each subagent its own "
					 "session_id");
	}
	agent->parent = parent;
	return true;
}

static bool check_event(const struct reading *reading,
			const struct event *event, struct error *error)
{
	const struct agent_trace *trace = reading->trace;

	if (!event->request_id.length)
		return error_key(error, "request.request_id", "missing");
	if (event->hash_ids.count && event->block_size == UNSET)
		return error_key(error, "request.replay.trace_block_size",
				 "missing");
	if (event->hash_ids.count && reading->block_size != UNSET &&
	    event->block_size != reading->block_size) {
		error_key(error, "request.replay.trace_block_size",
			  "is %lld, but was %lld before",
			  (long long)event->block_size,
			  (long long)reading->block_size);
		return error_hint(error,
				  "keep one model with --where model=NAME");
	}
	if (trace->requests.count &&
	    !event->session_id.length !=
		    !trace->requests.items->request.session_id.length) {
		error_key(error, "agent_context.session_id",
			  "some requests have one, and others do not");
		return error_hint(error, "give every request a session, or "
					 "none");
	}
	return true;
}

static void add_request(struct reading *reading, const struct event *event,
			const json_t *object)
{
	struct request_record request;

	flat_clear(&request_table, &request);
	request.request_id = event->request_id;
	request.session_id = event->session_id;
	request.input_tokens = event->input_tokens;
	request.output_tokens = event->output_tokens;
	request.hash_ids = event->hash_ids;
	request.block_size = event->block_size;
	request.arrival_ns = event->received_ns;
	if (event->received_ns == UNSET)
		request.arrival_ns =
			max64(0, event->time_ns - max64(0, event->total_ns));
	if (event->hash_ids.count)
		reading->block_size = event->block_size;

	struct agent_request *added = reading_add(reading, &request, object);

	added->start_ns = request.arrival_ns;
	added->end_ns = max64(event->time_ns, added->start_ns);
	if (event->total_ns != UNSET)
		added->end_ns = added->start_ns + event->total_ns;
	if (event->session_id.length) {
		added->agent = agent_named(reading, event->session_id);
	} else {
		added->ttft_ns = event->ttft_ns;
		added->e2e_latency_ns = event->total_ns;
	}
}

static bool read_event(struct reading *reading, const json_t *object,
		       struct error *error)
{
	const json_t *request = json_at(unwrapped(object), "request");
	struct event event;

	if (!flat_read(&event_table, unwrapped(object), &event,
		       reading->trace->arena, error))
		return false;
	if (event.type != REQUEST_END)
		return true;
	if (event.session_id.length && !note_session(reading, &event, error))
		return false;
	if (!reading_selects(reading, request))
		return true;
	if (event.input_tokens <= 0 || event.output_tokens <= 0) {
		reading->trace->uncounted++;
		return true;
	}
	if (!check_event(reading, &event, error))
		return false;
	add_request(reading, &event, request);
	return true;
}

/*
 * Makes the request's task the index of its topmost ancestor. roots remembers
 * that index plus 1 for each agent, or has 0.
 */
static bool find_task(struct agent_request *item, const struct agents *agents,
		      size_t *roots, struct error *error)
{
	static const char key[] = "agent_context.parent_session_id";
	size_t top = item->agent;

	for (size_t steps = 0;
	     !roots[top] && agents->items[top].parent != UNSET; steps++) {
		if (steps == agents->count) {
			error_key(error, key, "the parents form a cycle");
			return error_hint(error, "a task's first session has "
						 "no parent");
		}
		top = (size_t)agents->items[top].parent;
	}
	if (agents->items[top].end_ns == UNSET) {
		error_key(error, key,
			  "leads to a session that the trace does "
			  "not have");
		return error_hint(error, "add the file that has the parent's "
					 "requests, or remove the key");
	}
	if (!roots[top])
		roots[top] = top + 1;
	for (size_t at = item->agent; !roots[at];
	     at = (size_t)agents->items[at].parent)
		roots[at] = roots[top];
	item->task = (int64_t)roots[top] - 1;
	return true;
}

/* A play takes the name of its topmost session that has a request. */
static void name_plays(struct agent_trace *trace, size_t agent_count)
{
	struct label *names = xcalloc(agent_count, sizeof(*names));
	struct agent_request *items = trace->requests.items;

	for (size_t i = 0; i < trace->requests.count; i++)
		if (!names[items[i].task].length ||
		    (int64_t)items[i].agent == items[i].task)
			names[items[i].task] = items[i].request.session_id;
	for (size_t i = 0; i < trace->requests.count; i++)
		items[i].request.play_id = names[items[i].task];
	free(names);
}

static bool make_plays(struct reading *reading, struct error *error)
{
	struct agent_trace *trace = reading->trace;
	struct agent_request *items = trace->requests.items;
	size_t *roots = xcalloc(reading->agents.count, sizeof(*roots));
	bool ok = true;

	for (size_t i = 0; ok && i < trace->requests.count; i++)
		ok = find_task(&items[i], &reading->agents, roots, error) ||
		     error_at(error, items[i].file, items[i].line);
	free(roots);
	if (!ok)
		return false;
	name_plays(trace, reading->agents.count);
	timeline_link(trace, &reading->agents, CONTINUES_LATEST);

	/* A faster server brings a request forward from its recorded time. */
	for (size_t i = 0; i < trace->requests.count; i++)
		if (items[i].request.after.count)
			items[i].request.arrival_ns = UNSET;
	return true;
}

static bool finish(struct reading *reading, struct error *error)
{
	json_t *ids = json_object();
	bool ok = names_of_requests(ids, reading->trace, error);

	json_decref(ids);
	if (!ok || !reading->trace->requests.items->request.session_id.length)
		return ok;
	return make_plays(reading, error);
}

const struct agent_reader dynamo_reader = {
	.format = TRACE_DYNAMO,
	.several_files = true,
	.ids_key = "input_sequence_hashes",
	.recognises = recognises,
	.read = read_event,
	.finish = finish,
};
