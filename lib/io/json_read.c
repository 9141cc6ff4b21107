#include "io/json.h"

#include <ctype.h>
#include <string.h>

#include "io/input.h"

enum {
	LINE_VALUES_MAX = 3000000,
	DOCUMENT_VALUES_MAX = 6000000,
	ESCAPE_LENGTH = 6 /* of \uXXXX */
};

/* Measures the string that opens here, with its quotes, up to limit bytes. */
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

/* Measures the string, number, word or single other byte that starts here. */
static size_t token_length(const char *text, size_t limit)
{
	size_t length = 0;

	if (*text == '"')
		return string_length(text, limit);
	while (length < limit && text[length] &&
	       (isalnum((unsigned char)text[length]) ||
		strchr("+-.", text[length])))
		length++;
	return length ? length : 1;
}

static bool is_integer_over_63_bits(const char *token, size_t size)
{
	static const char largest[] = "9223372036854775807";
	const size_t width = sizeof(largest) - 1;

	for (size_t i = 0; i < size; i++)
		if (!isdigit((unsigned char)token[i]))
			return false;
	return size > width ||
	       (size == width && memcmp(token, largest, width) > 0);
}

/* Copies the text, with quotes round each number that jansson refuses. */
static void quote_python_numbers(struct buffer *out, const char *text,
				 size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		const char *token = text + at;

		size = token_length(token, length - at);
		if (is_integer_over_63_bits(token, size) ||
		    is_word(token, size, "NaN") ||
		    is_word(token, size, "Infinity") ||
		    is_word(token, size, "-Infinity"))
			buffer_printf(out, "\"%.*s\"", (int)size, token);
		else
			buffer_add(out, token, size);
	}
}

/*
 * Whether a \uDxxx escape starts here, with one of these as its second digit.
 */
static bool is_surrogate(const char *at, const char *end, const char *digits)
{
	return end - at >= ESCAPE_LENGTH && at[0] == '\\' && at[1] == 'u' &&
	       (at[2] == 'd' || at[2] == 'D') && at[3] && strchr(digits, at[3]);
}

/* Returns the first escape that is half of a surrogate pair, or NULL. */
static const char *find_lone_surrogate(const char *at, const char *end)
{
	static const char high[] = "89abAB", low[] = "cdefCDEF";

	for (; end - at >= ESCAPE_LENGTH; at++) {
		if (is_surrogate(at, end, high) &&
		    is_surrogate(at + ESCAPE_LENGTH, end, low))
			at += ESCAPE_LENGTH;
		else if (is_surrogate(at, end, high) ||
			 is_surrogate(at, end, low))
			return at;
		else if (*at == '\\')
			at++;
	}
	return NULL;
}

static void explain(const json_error_t *fault, const char *text,
		    struct error *error)
{
	enum json_error_code code = json_error_code(fault);
	const char *surrogate = NULL;

	/* jansson has no code for a lone surrogate, but stops at the first. */
	if (code == json_error_invalid_syntax)
		surrogate = find_lone_surrogate(text, text + fault->position);
	if (surrogate) {
		error_limit(error,
			    "a string holds %.*s, which is half of a Unicode "
			    "surrogate pair",
			    ESCAPE_LENGTH, surrogate);
		error_hint(error, "delete that escape; Python writes one for "
				  "text that was cut inside a character");
	} else if (code == json_error_stack_overflow) {
		error_limit(error, "JSON nested over %d deep",
			    JSON_PARSER_MAX_DEPTH);
		error_hint(error, "look for brackets that do not close");
	} else {
		error_set(error, "not valid JSON: %s", fault->text);
	}
	error->line = fault->line > 0 ? (size_t)fault->line : 0;
}

/* Counts values without building them. An empty list or object counts twice. */
static bool has_more_values(const char *text, size_t length, size_t limit)
{
	size_t values = 0;

	if (length <= limit)
		return false;
	for (size_t at = 0; at < length && values <= limit; at++) {
		if (text[at] == '"')
			at += string_length(text + at, length - at) - 1;
		else if (text[at] == ',' || text[at] == '[' || text[at] == '{')
			values++;
	}
	return values > limit;
}

static bool check_document_size(const char *text, size_t length,
				struct error *error)
{
	if (!has_more_values(text, length, DOCUMENT_VALUES_MAX))
		return true;
	error_limit(error, "over %d values in one document",
		    DOCUMENT_VALUES_MAX);
	return error_hint(error, "delete its longest lists, as with jq");
}

static json_t *parse_standard(const char *text, size_t length,
			      struct error *error)
{
	const size_t flags =
		JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
	json_error_t fault;
	json_t *value = json_loadb(text, length, flags, &fault);

	if (!value)
		explain(&fault, text, error);
	return value;
}

/*
 * Few texts hold such numbers, so the rewrite waits until a parse has failed.
 */
static json_t *parse_python(const char *text, size_t length,
			    const char *ids_key,
			    const struct json_keeper *keepers,
			    struct error *error)
{
	struct error first_attempt;
	json_t *value = json_scan_python(text, length, ids_key, keepers);

	if (!value)
		value = parse_standard(text, length, &first_attempt);
	if (value)
		return value;

	struct buffer quoted = { 0 };

	quote_python_numbers(&quoted, text, length);
	value = parse_standard(buffer_string(&quoted), quoted.length, error);
	buffer_release(&quoted);
	return value;
}

json_t *json_parse(const char *text, size_t length, struct error *error)
{
	if (!check_document_size(text, length, error))
		return NULL;

	json_t *value = json_scan(text, length);

	return value ? value : parse_standard(text, length, error);
}

json_t *json_parse_python(const char *text, size_t length, struct error *error)
{
	return json_parse_ids(text, length, NULL, error);
}

json_t *json_parse_ids(const char *text, size_t length, const char *ids_key,
		       struct error *error)
{
	if (!check_document_size(text, length, error))
		return NULL;
	return parse_python(text, length, ids_key, NULL, error);
}

json_t *json_parse_line(const char *text, size_t length, struct error *error)
{
	return json_parse_keeping(text, length, NULL, error);
}

json_t *json_parse_keeping(const char *text, size_t length,
			   const struct json_keeper *keepers,
			   struct error *error)
{
	if (!has_more_values(text, length, LINE_VALUES_MAX))
		return parse_python(text, length, NULL, keepers, error);
	error_limit(error, "over %d values in one line", LINE_VALUES_MAX);
	error_hint(error, "write one record on each line, with fewer hash_ids "
			  "or images");
	return NULL;
}

json_t *json_expand(const json_t *value, struct error *error)
{
	size_t length;
	const char *text = json_verbatim_text(value, &length);

	return text ? json_parse_line(text, length, error)
		    : json_incref((json_t *)value);
}

json_t *json_read_file(const char *path, struct error *error)
{
	struct buffer text = { 0 };
	json_t *value = NULL;

	if (input_read_file(path, &text, error)) {
		value = json_parse_python(buffer_string(&text), text.length,
					  error);
		if (!value)
			error_at(error, path, error->line);
	}
	buffer_release(&text);
	return value;
}
