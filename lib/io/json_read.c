#include "io/json.h"

#include <ctype.h>
#include <string.h>

#include "io/input.h"

enum {
	LINE_VALUES_MAX = 3000000,
	DOCUMENT_VALUES_MAX = 6000000
};

static size_t string_length(const char *text, size_t limit)
{
	size_t i = 1;

	while (i < limit && text[i] != '"')
		i += text[i] == '\\' ? 2 : 1;
	return i < limit ? i + 1 : limit;
}

static bool is_word(const char *token, size_t size, const char *word)
{
	return size == strlen(word) && memcmp(token, word, size) == 0;
}

static void quote_odd_numbers(struct buffer *out, const char *text,
			      size_t length)
{
	static const char largest[] = "9223372036854775807";
	const size_t width = sizeof(largest) - 1;

	for (size_t at = 0, size; at < length; at += size) {
		const char *token = text + at;
		size_t digits = 0;

		for (size = 0; at + size < length && token[size] &&
			       (isalnum((unsigned char)token[size]) ||
				strchr("+-.", token[size]));
		     size++)
			digits += isdigit((unsigned char)token[size]) != 0;
		if (!size)
			size = *token == '"' ? string_length(token, length - at)
					     : 1;

		bool big =
			digits == size &&
			(size > width ||
			 (size == width && memcmp(token, largest, width) > 0));
		bool odd = big || is_word(token, size, "NaN") ||
			   is_word(token, size, "Infinity") ||
			   is_word(token, size, "-Infinity");

		buffer_add(out, "\"", odd);
		buffer_add(out, token, size);
		buffer_add(out, "\"", odd);
	}
}

static void explain(const json_error_t *fault, struct error *error)
{
	if (json_error_code(fault) == json_error_stack_overflow) {
		error_limit(error, "JSON nested over %d deep",
			    JSON_PARSER_MAX_DEPTH);
		error_hint(error, "look for brackets that do not close");
	} else {
		error_set(error, "not valid JSON: %s", fault->text);
	}
	error->line = fault->line > 0 ? (size_t)fault->line : 0;
}

/* An empty list or mapping counts twice. */
static bool has_more_values(const char *text, size_t length, size_t limit)
{
	size_t values = 0;

	if (length <= limit)
		return false;
	for (size_t at = 0; at < length && values <= limit;
	     at += text[at] == '"' ? string_length(text + at, length - at) : 1)
		values += text[at] == ',' || text[at] == '[' || text[at] == '{';
	return values > limit;
}

static json_t *parse(const char *text, size_t length, struct error *error)
{
	const size_t flags =
		JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
	json_error_t fault;
	json_t *value = json_scan(text, length);

	if (!value)
		value = json_loadb(text, length, flags, &fault);
	if (!value && length &&
	    json_error_code(&fault) != json_error_stack_overflow) {
		struct buffer quoted = { 0 };

		quote_odd_numbers(&quoted, text, length);
		value = json_loadb(quoted.data, quoted.length, flags, &fault);
		buffer_release(&quoted);
	}
	if (!value)
		explain(&fault, error);
	return value;
}

json_t *json_parse(const char *text, size_t length, struct error *error)
{
	if (!has_more_values(text, length, DOCUMENT_VALUES_MAX))
		return parse(text, length, error);
	error_limit(error, "over %d values in one document",
		    DOCUMENT_VALUES_MAX);
	error_hint(error, "delete its longest lists, as with jq");
	return NULL;
}

json_t *json_parse_line(const char *text, size_t length, struct error *error)
{
	if (!has_more_values(text, length, LINE_VALUES_MAX))
		return parse(text, length, error);
	error_limit(error, "over %d values in one line", LINE_VALUES_MAX);
	error_hint(error, "write one record on each line, with fewer hash_ids "
			  "or images");
	return NULL;
}

json_t *json_read_file(const char *path, struct error *error)
{
	struct buffer text = { 0 };
	json_t *value = NULL;

	if (input_read_file(path, &text, error)) {
		value = json_parse(buffer_string(&text), text.length, error);
		if (!value)
			error_at(error, path, error->line);
	}
	buffer_release(&text);
	return value;
}
