/*
 * This file reads the format applied_compute_agentic. A line is one play, in
 * which every reply but the last calls a tool. The next prompt adds that reply
 * and the tool's output, and is sent when the tool has run.
 */
#include "record/flat/flat_table.h"
#include "trace/agents/readers.h"

enum {
	CALLS_MAX = 10000 /* of tools, in one session */
};

struct session_line {
	int64_t calls, first_prompt_tokens, last_reply_tokens;
};

static const struct column session_columns[] = {
	{ COLUMN(COUNT, "num_turns", session_line, calls), .required = true,
	  .max = CALLS_MAX },
	{ COLUMN(COUNT, "input_prompt_length", session_line,
		 first_prompt_tokens),
	  .required = true, .min = 1, .max = TOKENS_MAX },
	{ COLUMN(COUNT, "final_assistant_response_length", session_line,
		 last_reply_tokens),
	  .required = true, .max = TOKENS_MAX },
};

FLAT_TABLE(static, session_table, NULL, session_line, session_columns);

static const char replies_key[] = "assistant_response_length";
static const char outputs_key[] = "tool_call_output_length";
static const char latencies_key[] = "tool_call_latency";

static bool recognises(const json_t *first)
{
	return json_at(first, "num_turns") &&
	       json_at(first, "input_prompt_length");
}

static bool check_list(const json_t *object, const char *key, int64_t calls,
		       struct error *error)
{
	const json_t *list = json_at(object, key);

	if ((!list || json_is_array(list)) &&
	    json_array_size(list) == (size_t)calls)
		return true;
	error_key(error, key, "expected a list of %lld", (long long)calls);
	return error_hint(error, "it has one entry for each of num_turns");
}

static bool read_tokens(const json_t *value, int64_t *tokens,
			struct error *error)
{
	double number = json_number_value(value);

	if (!json_is_number(value) || number < 0 || number > TOKENS_MAX ||
	    number != floor(number))
		return error_set(error,
				 "expected an integer from 0 to %d, got %s",
				 TOKENS_MAX, json_show(value).text);
	*tokens = (int64_t)number;
	return true;
}

static bool read_entry(const json_t *object, const char *key, size_t index,
		       bool (*read)(const json_t *, int64_t *, struct error *),
		       int64_t *entry, struct error *error)
{
	if (read(json_array_get(json_at(object, key), index), entry, error))
		return true;
	error_under_index(error, index);
	return error_under(error, key);
}

static bool read_session(struct reading *reading, const json_t *object,
			 struct error *error)
{
	struct arena *arena = reading->trace->arena;
	int64_t task = (int64_t)reading->value_index;
	struct session_line session;
	struct request_record turn;

	if (!reading_selects(reading, object))
		return true;
	if (!flat_read(&session_table, object, &session, arena, error) ||
	    !check_list(object, replies_key, session.calls, error) ||
	    !check_list(object, outputs_key, session.calls, error) ||
	    !check_list(object, latencies_key, session.calls, error))
		return false;
	flat_clear(&request_table, &turn);
	turn.session_id.json = arena_printf(arena, "%lld", (long long)task);
	turn.session_id.length = strlen(turn.session_id.json);
	turn.play_id = turn.session_id;
	turn.input_tokens = session.first_prompt_tokens;
	for (size_t i = 0; i < (size_t)session.calls; i++) {
		if (!read_entry(object, replies_key, i, read_tokens,
				&turn.output_tokens, error))
			return false;
		reading_add(reading, &turn, object)->task = task;
		turn.extends = true;
		if (!read_entry(object, outputs_key, i, read_tokens,
				&turn.input_tokens, error) ||
		    !read_entry(object, latencies_key, i, read_seconds,
				&turn.delay_ns, error))
			return false;
	}
	turn.output_tokens = session.last_reply_tokens;
	reading_add(reading, &turn, object)->task = task;
	return true;
}

const struct agent_reader applied_compute_reader = {
	.format = TRACE_APPLIED_COMPUTE,
	.recognises = recognises,
	.read = read_session,
};
