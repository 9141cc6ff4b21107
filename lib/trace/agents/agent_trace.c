#include "trace/agents/agent_trace.h"

#include <sys/stat.h>

#include "base/invariant.h"
#include "io/json_objects.h"
#include "trace/agents/readers.h"

enum {
	OPENING_LINES_MAX = 100 /* searched for the format of indented JSON */
};

static const struct agent_reader *const readers[] = {
	&dynamo_reader,
	&agentic_mooncake_reader,
	&weka_reader,
	&applied_compute_reader,
};

static const struct agent_reader *reader_of(enum trace_format format)
{
	for (size_t i = 0; i < COUNT_OF(readers); i++)
		if (readers[i]->format == format)
			return readers[i];
	return NULL;
}

bool agent_format_is(enum trace_format format)
{
	return reader_of(format) != NULL;
}

static bool opens_indented_json(struct line line)
{
	return strcmp(line.text, "{") == 0;
}

static bool mentions_weka(struct line line)
{
	return strstr(line.text, "\"hash_id_scope\"") ||
	       strstr(line.text, "\"api_time\"");
}

/* An input goes back only one line, so this opens the file a second time. */
static bool is_indented_weka(const char *path)
{
	struct stat status;
	struct error ignored;
	struct line line;
	bool found = false;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;

	struct input *input = input_open(path, &ignored);

	while (input && !found &&
	       input_line_number(input) < OPENING_LINES_MAX &&
	       input_line(input, &line, &ignored) == READ_OK)
		found = mentions_weka(line);
	input_close(input);
	return found;
}

enum trace_format agent_format_of(struct line line)
{
	struct error error; /* the format's reader explains bad JSON */
	json_t *first = json_parse_python(line.text, line.length, &error);
	enum trace_format format = TRACE_AUTO;

	if (!first && error.kind == ERROR_LIMIT && mentions_weka(line))
		return TRACE_WEKA;
	for (size_t i = 0; json_is_object(first) && i < COUNT_OF(readers); i++)
		if (format == TRACE_AUTO && readers[i]->recognises(first))
			format = readers[i]->format;
	json_decref(first);
	return format;
}

bool agent_format_detect(struct input *input, const char *path,
			 enum trace_format *format, struct error *error)
{
	struct line line;
	enum read_result result = input_line(input, &line, error);

	*format = TRACE_AUTO;
	if (result != READ_OK)
		return result == READ_END;
	*format = agent_format_of(line);
	if (opens_indented_json(line) && is_indented_weka(path))
		*format = TRACE_WEKA;
	input_unread(input);
	return true;
}

bool agent_refuse_document(enum trace_format format, struct error *error)
{
	error_set(error,
		  "a trace of the format %s needs one JSON object on each line",
		  trace_format_names[format]);
	return error_hint(error,
			  "convert it: jq -c '.[]' for a list, else jq -c .");
}

/* Parses the rest of the input, whose last line was the opening brace. */
static json_t *parse_indented(struct input *input, const char *ids_key,
			      struct error *error)
{
	struct buffer text = { 0 };
	struct line line;
	enum read_result result;
	size_t previous = 1; /* so that a fault has the file's line */
	json_t *value = NULL;

	input_unread(input);
	while ((result = input_line(input, &line, error)) == READ_OK &&
	       input_add_line_feeds(input, previous, &text, error)) {
		size_t indent = strspn(line.text, " \t");

		buffer_add(&text, line.text + indent, line.length - indent);
		previous = input_line_number(input);
	}
	if (result == READ_END)
		value = json_parse_ids(text.data, text.length, ids_key, error);
	if (!value)
		error_at(error, input_name(input), error->line);
	buffer_release(&text);
	return value;
}

static bool read_value(struct reading *reading, struct input *input,
		       struct line line, struct error *error)
{
	const struct agent_reader *reader = reader_of(reading->trace->format);
	json_t *value;

	reading->line = input_line_number(input);
	if (json_opens_list(line.text)) {
		agent_refuse_document(reader->format, error);
		return error_at(error, reading->file, reading->line);
	}
	if (opens_indented_json(line))
		value = parse_indented(input, reader->ids_key, error);
	else
		value = json_parse_ids(line.text, line.length, reader->ids_key,
				       error);

	bool ok = json_is_object(value);

	if (ok)
		ok = reader->read(reading, value, error);
	else if (value)
		error_set(error, "expected a JSON object on each line, got %s",
			  json_show(value).text);
	json_decref(value);
	return ok || error_at(error, reading->file, reading->line);
}

static bool read_file(struct reading *reading, struct input *input,
		      struct error *error)
{
	struct line line;
	enum read_result result;

	reading->file = arena_string(reading->trace->arena, input_name(input));
	reading->value_index = 0;
	while ((result = input_line(input, &line, error)) == READ_OK) {
		if (!read_value(reading, input, line, error))
			return false;
		reading->value_index++;
	}
	return result == READ_END;
}

static bool read_path(struct reading *reading, const char *path,
		      struct error *error)
{
	struct input *input = input_open(path, error);
	bool ok = input && read_file(reading, input, error);

	input_close(input);
	return ok;
}

static bool check_requests(const struct agent_trace *trace, struct error *error)
{
	for (size_t i = 0; i < trace->requests.count; i++) {
		const struct agent_request *item = &trace->requests.items[i];

		if (!request_record_check(&item->request, error))
			return error_at(error, item->file, item->line);
	}
	return true;
}

static int by_task(const void *left, const void *right)
{
	const struct agent_request *a = left;
	const struct agent_request *b = right;

	if (a->task_start_ns != b->task_start_ns)
		return compare64(a->task_start_ns, b->task_start_ns);
	if (a->task != b->task)
		return compare64(a->task, b->task);
	return compare64((int64_t)a->position, (int64_t)b->position);
}

/* Most traces are in order already, and their requests are large to sort. */
static void sort_by_task(struct agent_request *items, size_t count)
{
	size_t sorted = 1;

	while (sorted < count &&
	       by_task(&items[sorted - 1], &items[sorted]) < 0)
		sorted++;
	if (sorted < count)
		qsort(items, count, sizeof(*items), by_task);
}

size_t agent_trace_task_end(const struct agent_trace *trace, size_t first)
{
	const struct agent_request *items = trace->requests.items;
	size_t end = first;

	while (end < trace->requests.count &&
	       items[end].task == items[first].task)
		end++;
	return end;
}

/* The first sort, with every start still 0, brings each task together. */
static void order_tasks(struct agent_trace *trace)
{
	struct agent_request *items = trace->requests.items;
	size_t count = trace->requests.count;

	sort_by_task(items, count);
	for (size_t first = 0, end; first < count; first = end) {
		int64_t start_ns = TIME_MAX_NS;

		end = agent_trace_task_end(trace, first);
		for (size_t i = first; i < end; i++)
			if (!items[i].request.after.count)
				start_ns = min64(start_ns,
						 items[i].request.arrival_ns);
		for (size_t i = first; i < end; i++)
			items[i].task_start_ns = max64(0, start_ns);
	}
	sort_by_task(items, count);
}

bool agent_trace_read(struct agent_trace *trace, struct input *input,
		      const char *const *other_paths, size_t other_count,
		      struct error *error)
{
	const struct agent_reader *reader = reader_of(trace->format);

	INVARIANT(reader);
	if (other_count && !reader->several_files) {
		error_set(error, "a trace of the format %s is one file",
			  trace_format_names[trace->format]);
		error_hint(error, "name the file to read");
		return error_at(error, input_name(input), 0);
	}

	struct reading reading = { .trace = trace,
				   .names = json_object(),
				   .block_size = UNSET };
	bool ok = read_file(&reading, input, error);

	for (size_t i = 0; ok && i < other_count; i++)
		ok = read_path(&reading, other_paths[i], error);
	if (ok && !trace->requests.count) {
		error_set(error, "the trace holds no requests");
		if (trace->uncounted || trace->unselected)
			error_hint(error,
				   "%zu have no token counts, and where leaves "
				   "out %zu",
				   trace->uncounted, trace->unselected);
		ok = error_at(error, input_name(input), 0);
	}
	ok = ok && (!reader->finish || reader->finish(&reading, error)) &&
	     check_requests(trace, error);
	if (ok)
		order_tasks(trace);
	arena_release(&reading.scratch);
	free(reading.agents.items);
	json_decref(reading.names);
	return ok;
}
