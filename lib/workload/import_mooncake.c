/* Mooncake traces: JSON lines with times in milliseconds, and an id for each
 * block. */
#include "workload/import.h"

#include <string.h>

#include "record/flat_table.h"

/* Four of the keys have a second name. */
struct row {
	int64_t timestamp_ns, created_time_ns;
	int64_t delay_ns, delay_ms_ns;
	int64_t input_length, input_tokens;
	int64_t output_length, output_tokens;
	struct id_list hash_ids, output_token_ids;
	struct label session_id, request_id;
};

static const struct column columns[] = {
	{ COLUMN(TIME, "timestamp", row, timestamp_ns) },
	{ COLUMN(COUNT, "input_length", row, input_length), .max = TOKENS_MAX },
	{ COLUMN(COUNT, "output_length", row, output_length),
	  .max = TOKENS_MAX },
	{ COLUMN(IDS, "hash_ids", row, hash_ids), .required = true },
	{ COLUMN(LABEL, "session_id", row, session_id) },
	{ COLUMN(LABEL, "request_id", row, request_id) },
	{ COLUMN(TIME, "delay", row, delay_ns) },
	{ COLUMN(IDS, "output_token_ids", row, output_token_ids) },
	{ COLUMN(TIME, "created_time", row, created_time_ns) },
	{ COLUMN(TIME, "delay_ms", row, delay_ms_ns) },
	{ COLUMN(COUNT, "input_tokens", row, input_tokens), .max = TOKENS_MAX },
	{ COLUMN(COUNT, "output_tokens", row, output_tokens),
	  .max = TOKENS_MAX },
};

FLAT_TABLE(static, table, NULL, row, columns);

struct reader {
	int64_t block_size;
	struct arena arena;
	json_t *unknown_keys;
	size_t short_rows; /* whose ids end more than a block before the prompt
			    */
};

static bool recognises(const json_t *first_line)
{
	return json_at(first_line, "hash_ids") &&
	       !request_importer.recognises(first_line);
}

static void note_unknown_keys(struct reader *reader, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		size_t i = 0;

		while (i < table.count && strcmp(columns[i].key, key) != 0)
			i++;
		if (i == table.count)
			json_put(reader->unknown_keys, key, json_true());
	}
}

static bool parse_row(struct reader *reader, struct line line, struct row *row,
		      struct error *error)
{
	if (flat_scan(&table, line, row, &reader->arena))
		return true;

	json_t *object = json_parse(line.text, line.length, error);
	bool ok =
		object && flat_read(&table, object, row, &reader->arena, error);

	if (ok && json_at(object, "chat_id")) {
		error_key(error, "chat_id",
			  "this is a Qwen-Bailian trace, which has Mooncake's "
			  "keys but other units");
		ok = error_hint(error,
				"convert its seconds to milliseconds, drop "
				"chat_id, and set block_size to 16");
	}
	note_unknown_keys(reader, object);
	json_decref(object);
	return ok;
}

static bool either(int64_t *value, int64_t first, int64_t second,
		   const char *names, struct error *error)
{
	*value = max64(first, second);
	if (first == UNSET || second == UNSET || first == second)
		return true;
	error_set(error, "%s disagree", names);
	return error_hint(error, "they are two names for one key; keep one");
}

static bool convert(struct reader *reader, const struct row *row,
		    struct request_record *request, struct error *error)
{
	int64_t blocks = (int64_t)row->hash_ids.count;

	flat_clear(&request_table, request);
	if (!either(&request->arrival_ns, row->timestamp_ns,
		    row->created_time_ns, "timestamp and created_time",
		    error) ||
	    !either(&request->delay_ns, row->delay_ns, row->delay_ms_ns,
		    "delay and delay_ms", error) ||
	    !either(&request->input_tokens, row->input_length,
		    row->input_tokens, "input_length and input_tokens",
		    error) ||
	    !either(&request->output_tokens, row->output_length,
		    row->output_tokens, "output_length and output_tokens",
		    error))
		return false;
	if (request->output_tokens == UNSET) {
		error_key(error, "output_length", "missing");
		return error_hint(error,
				  "every row needs the length of its reply");
	}
	if (row->output_token_ids.count &&
	    (int64_t)row->output_token_ids.count != request->output_tokens)
		return error_key(error, "output_token_ids",
				 "there are %zu, which is not output_length",
				 row->output_token_ids.count);
	if (request->input_tokens == UNSET)
		request->input_tokens = blocks * reader->block_size;
	if (request->input_tokens > TOKENS_MAX)
		return error_key(error, "hash_ids",
				 "the blocks come to over %d tokens",
				 TOKENS_MAX);
	reader->short_rows += blocks && (blocks + 1) * reader->block_size <
						request->input_tokens;
	request->session_id = row->session_id;
	request->request_id = row->request_id;
	request->hash_ids = row->hash_ids;
	request->block_size = blocks ? reader->block_size : UNSET;
	return true;
}

static bool read_rows(struct import *import, struct reader *reader,
		      struct input *input, struct error *error)
{
	struct line line;
	enum read_result result;

	while ((result = input_line(input, &line, error)) == READ_OK) {
		struct row row;
		struct request_record request;

		arena_reset(&reader->arena);
		if (!parse_row(reader, line, &row, error) ||
		    !convert(reader, &row, &request, error))
			return false;
		import_add(import, &request, input);
	}
	return result == READ_END;
}

static bool read_mooncake(struct import *import, struct input *input,
			  const struct source *source, json_t *notes,
			  struct error *error)
{
	struct reader reader = { source->block_size,
				 .unknown_keys = json_object() };
	bool ok = read_rows(import, &reader, input, error);
	const char *key;
	json_t *value;

	json_object_foreach(ok ? reader.unknown_keys : NULL, key, value)
		json_say(notes, "the trace's key '%s' has no effect", key);
	if (ok && 2 * reader.short_rows > import->rows.count)
		json_say(notes,
			 "most rows' hash_ids cover only part of their prompt: "
			 "is block_size, %lld, the trace's own?",
			 (long long)source->block_size);
	json_decref(reader.unknown_keys);
	arena_release(&reader.arena);
	return ok;
}

const struct importer mooncake_importer = { recognises, read_mooncake };
