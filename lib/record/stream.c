#include "record/stream.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

struct stream {
	const char *const *
		paths; /* those not yet opened; NULL if the input is borrowed */
	size_t path_count;
	struct input *input;
	struct arena arena;
	struct record record;
	bool unread;
};

static const char *const type_names[RECORD_OTHER] = {
	"spec", "workload", "request", "result", "end", "report",
};

struct stream *stream_open(const char *const *paths, size_t count)
{
	static const char *const standard_input[] = { "-" };
	struct stream *stream = stream_from_input(NULL);

	stream->paths = count ? paths : standard_input;
	stream->path_count = count ? count : 1;
	return stream;
}

struct stream *stream_from_input(struct input *input)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->input = input;
	return stream;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	json_decref(stream->record.json);
	arena_release(&stream->arena);
	if (stream->paths)
		input_close(stream->input);
	free(stream);
}

static enum read_result next_line(struct stream *stream, struct error *error)
{
	for (;;) {
		enum read_result result =
			stream->input ? input_line(stream->input,
						   &stream->record.line, error)
				      : READ_END;

		if (result != READ_END || !stream->path_count)
			return result;
		input_close(stream->input);
		stream->input = input_open(*stream->paths++, error);
		stream->path_count--;
		if (!stream->input)
			return READ_FAILED;
	}
}

/* Lines of one type come together, so the last line's type is worth a try. */
static bool scan_like_last(struct record *record, struct arena *arena)
{
	if (record->type == RECORD_REQUEST)
		return flat_scan(&request_table, record->line, &record->request,
				 arena);
	return record->type == RECORD_RESULT &&
	       flat_scan(&result_table, record->line, &record->result, arena);
}

/* Passing "Request" on as an unknown type would lose a request in silence. */
static bool check_unknown_type(const char *type, struct error *error)
{
	char letters[16];
	size_t length = 0;

	for (const char *c = type; *c && length + 1 < sizeof(letters); c++)
		if (!isspace((unsigned char)*c) && !ispunct((unsigned char)*c))
			letters[length++] = (char)tolower((unsigned char)*c);
	letters[length] = '\0';
	for (size_t i = 0; i < COUNT_OF(type_names); i++) {
		if (strcmp(letters, type_names[i]) == 0) {
			error_key(error, "type", "'%s' is not a type", type);
			return error_hint(error, "did you mean '%s'?",
					  type_names[i]);
		}
	}
	return true;
}

/* Whether the object that opens here closes just before the line's last byte.
 */
static bool is_last_member(const char *text, const char *end)
{
	size_t depth = 0;

	do {
		text += strcspn(text, "{}\"");
		if (*text == '"') { /* an engine's strings are plain words */
			text += 1 + strcspn(text + 1, "\"\\");
			if (*text++ != '"')
				return false;
		} else if (*text) {
			depth = *text++ == '{' ? depth + 1 : depth - 1;
		} else {
			return false;
		}
	} while (depth);
	return text + 1 == end && *text == '}';
}

/* Most of a spec is its engine, which only replay reads. NULL unless that comes
 * last. */
static json_t *parse_around_engine(struct line line, struct arena *arena)
{
	static const char start[] = "{\"type\":\"spec\",";
	static const char key[] = ",\"engine\":";
	const char *end = line.text + line.length;
	const char *member =
		strncmp(line.text, start, strlen(start)) == 0
			? strstr(line.text, ",\"engine\":{\"version\":")
			: NULL;
	struct error unused;

	if (!member || !is_last_member(member + strlen(key), end))
		return NULL;

	size_t length = (size_t)(member - line.text) + 1;
	char *head = arena_copy(arena, line.text, length + 1);

	memcpy(head + length - 1, "}", 2);

	json_t *spec = json_parse_line(head, length, &unused);

	member += strlen(key);
	if (spec)
		json_put(spec, "engine",
			 json_stringn_nocheck(member,
					      (size_t)(end - 1 - member)));
	return spec;
}

static bool parse(struct record *record, struct arena *arena,
		  struct error *error)
{
	record->json = parse_around_engine(record->line, arena);
	if (!record->json)
		record->json = json_parse_line(record->line.text,
					       record->line.length, error);
	if (!record->json && error->hint[0]) /* past a limit */
		return false;
	if (!record->json && record->line.text[0] == '{')
		return error_hint(error, "a record is one whole JSON object on "
					 "one line, as jq -c writes it");
	if (!json_is_object(record->json)) {
		error_set(error, "not a record: expected a JSON object");
		return error_hint(
			error,
			json_is_array(record->json)
				? "write its items as lines: jq -c '.[]'"
				: "YAML goes through aisim-compile first");
	}

	const char *type = json_text_at(record->json, "type");

	if (!*type) {
		error_key(error, "type", "missing");
		return error_hint(error, "add \"type\":\"request\", or read a "
					 "trace with aisim-trace --import");
	}
	record->type = 0;
	while (record->type < RECORD_OTHER &&
	       strcmp(type, type_names[record->type]) != 0)
		record->type++;
	if (record->type == RECORD_OTHER)
		return check_unknown_type(type, error);
	if (record->type == RECORD_REQUEST)
		return flat_read(&request_table, record->json, &record->request,
				 arena, error);
	return record->type != RECORD_RESULT ||
	       flat_read(&result_table, record->json, &record->result, arena,
			 error);
}

static bool check(const struct record *record, struct error *error)
{
	if (record->type == RECORD_REQUEST)
		return request_record_check(&record->request, error);
	return record->type != RECORD_RESULT ||
	       result_record_check(&record->result, error);
}

bool stream_next(struct stream *stream, const struct record **record,
		 struct error *error)
{
	struct record *next = &stream->record;

	*record = next;
	if (stream->unread) {
		stream->unread = false;
		return true;
	}
	json_decref(next->json);
	next->json = NULL;
	arena_reset(&stream->arena);

	enum read_result result = next_line(stream, error);

	if (result != READ_OK) {
		*record = NULL;
		return result == READ_END;
	}
	return ((scan_like_last(next, &stream->arena) ||
		 parse(next, &stream->arena, error)) &&
		check(next, error)) ||
	       stream_locate(stream, error);
}

void stream_unread(struct stream *stream)
{
	stream->unread = true;
}

bool stream_locate(const struct stream *stream, struct error *error)
{
	return stream->input && input_locate(stream->input, error);
}

bool stream_cut_short(const struct stream *stream, struct error *error)
{
	error_set(error, "the run is cut short: its end line is missing");
	error_hint(error, "look for an error earlier in the pipeline, or pass "
			  "--allow-truncated");
	return stream_locate(stream, error);
}

json_t *record_new(const char *type)
{
	json_t *record = json_object();

	json_put(record, "type", json_string(type));
	return record;
}

void record_write(struct buffer *out, const char *type,
		  const struct field *section, const void *values)
{
	json_t *record = record_new(type);

	json_object_update_new(record, field_write(section, values));
	json_write_line(out, record);
	json_decref(record);
}
