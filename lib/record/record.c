#include "record/record.h"

#include <ctype.h>

#include "record/flat/bulk.h"

static const char *const type_names[RECORD_OTHER] = {
	"spec", "workload", "request", "result", "end", "report",
};

/*
 * Tries the fast scanner of the last line's type, as requests and results come
 * in long runs. Returns false, with no error, if the line needs a full parse.
 */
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

static bool parse_json(struct record *record, struct error *error)
{
	record->json = bulk_parse_line(record->line, error);
	if (!record->json && error->kind == ERROR_LIMIT)
		return false;
	if (!record->json && record->line.text[0] == '{')
		return error_hint(error, "a record is one whole JSON object on "
					 "one line, as jq -c writes it");
	if (!json_is_object(record->json)) {
		error_set(error, "not a record: expected a JSON object");
		if (json_is_array(record->json))
			return error_hint(
				error, "write its items as lines: jq -c '.[]'");
		return error_hint(error,
				  "YAML goes through aisim-compile first");
	}
	return true;
}

static bool parse(struct record *record, struct arena *arena,
		  struct error *error)
{
	if (!parse_json(record, error))
		return false;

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
	if (record->type == RECORD_RESULT)
		return flat_read(&result_table, record->json, &record->result,
				 arena, error);
	return true;
}

static bool check(const struct record *record, struct error *error)
{
	if (record->type == RECORD_REQUEST)
		return request_record_check(&record->request, error);
	if (record->type == RECORD_RESULT)
		return result_record_check(&record->result, error);
	return true;
}

bool record_read(struct record *record, struct arena *arena,
		 struct error *error)
{
	return (scan_like_last(record, arena) || parse(record, arena, error)) &&
	       check(record, error);
}

bool record_check_format(const json_t *record, struct error *error)
{
	const json_t *format = json_at(record, "format");

	if (json_number_value(format) != STREAM_FORMAT) {
		error_key(error, "format", "expected %d, got %s", STREAM_FORMAT,
			  json_show(format).text);
		return error_hint(error, "write the line again with this "
					 "release, or upgrade aisim");
	}
	if (!json_is_object(json_at(record, "config")))
		return error_key(error, "config", "expected a mapping");
	return true;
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
