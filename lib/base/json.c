#include "base/json.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/input.h"
#include "base/number.h"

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

json_t *json_parse(const char *text, size_t length, struct error *error)
{
	const size_t flags =
		JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
	json_error_t fault;
	json_t *value = json_loadb(text, length, flags, &fault);

	if (!value && length) {
		struct buffer quoted = { 0 };

		quote_odd_numbers(&quoted, text, length);
		value = json_loadb(quoted.data, quoted.length, flags, &fault);
		buffer_release(&quoted);
	}
	if (!value) {
		error_set(error, "not valid JSON: %s", fault.text);
		error->line = fault.line > 0 ? (size_t)fault.line : 0;
	}
	return value;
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

/* Most numbers have few digits, and need none of printf's slow exactness. */
static bool write_short_real(struct buffer *out, double value)
{
	char text[24];
	char *start = text + sizeof(text);
	double scale = 1;
	int places = 0;

	if (!(value >= 1e-4 && value < 1e9))
		return false;
	for (; rint(value * scale) / scale != value; scale *= 10)
		if (++places > 6)
			return false;
	for (int64_t rest = llrint(value * scale); rest || places >= 0;
	     rest /= 10) {
		*--start = (char)('0' + rest % 10);
		if (--places == 0)
			*--start = '.';
	}
	buffer_add(out, start, (size_t)(text + sizeof(text) - start));
	return true;
}

void json_write_real(struct buffer *out, double value)
{
	char text[32];

	if (write_short_real(out, value))
		return;
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value + 0.0);
		if (strtod(text, NULL) == value)
			break;
	}
	buffer_puts(out, text);
}

/* The fewest digits that read back, in the layout of Python's repr(). */
static void write_python_real(struct buffer *out, double value)
{
	char text[32];
	int places = 0;

	do
		snprintf(text, sizeof(text), "%.*e", places, value);
	while (strtod(text, NULL) != value && ++places < 17);

	int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);

	if (exponent < -4 || exponent >= 16)
		buffer_puts(out, text);
	else
		buffer_printf(out, "%.*f",
			      places > exponent ? places - exponent : 1, value);
}

/* Escapes the character that starts here, in valid UTF-8. Returns its last
 * byte. */
static const char *write_escape(struct buffer *out, const char *text)
{
	unsigned code = (unsigned char)*text;
	int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);

	for (code &= more ? 0x3fu >> more : 0xff; more && text[1]; more--)
		code = code << 6 | (*++text & 0x3f);
	if (code > 0xffff)
		buffer_printf(out, "\\u%04x", 0xd7c0 + (code >> 10));
	buffer_printf(out, "\\u%04x",
		      code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
	return text;
}

static void write_string(struct buffer *out, const char *text, size_t length,
			 unsigned style)
{
	static const char controls[] = "\b\t\n\f\r";
	bool python = style & JSON_PYTHON;

	buffer_puts(out, "\"");
	for (const char *end = text + length; text < end; text++) {
		const char *control =
			python && *text ? strchr(controls, *text) : NULL;
		unsigned char byte = (unsigned char)*text;

		if (control) {
			buffer_printf(out, "\\%c", "btnfr"[control - controls]);
		} else if (byte < ' ' || (python && byte > '~')) {
			text = write_escape(out, text);
		} else {
			buffer_add(out, "\\", byte == '"' || byte == '\\');
			buffer_add(out, text, 1);
		}
	}
	buffer_puts(out, "\"");
}

static void write_value(struct buffer *out, const json_t *value, unsigned style,
			int depth);

static void write_break(struct buffer *out, unsigned style, int depth)
{
	if (style & JSON_INDENTED)
		buffer_printf(out, "\n%*s", 2 * depth, "");
}

static void start_member(struct buffer *out, size_t index, unsigned style,
			 int depth)
{
	if (index)
		buffer_puts(out, (style & (JSON_PYTHON | JSON_INDENTED)) ==
						 JSON_PYTHON
					 ? ", "
					 : ",");
	write_break(out, style, depth + 1);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void write_object(struct buffer *out, const json_t *object,
			 unsigned style, int depth)
{
	const char **keys = xcalloc(json_object_size(object), sizeof(*keys));
	size_t count = 0;
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)object, key, member)
		keys[count++] = key;
	if (style & JSON_SORTED)
		qsort(keys, count, sizeof(*keys), compare_keys);
	buffer_puts(out, "{");
	for (size_t i = 0; i < count; i++) {
		start_member(out, i, style, depth);
		write_string(out, keys[i], strlen(keys[i]), style);
		buffer_puts(out,
			    style & (JSON_INDENTED | JSON_PYTHON) ? ": " : ":");
		write_value(out, json_object_get(object, keys[i]), style,
			    depth + 1);
	}
	if (count)
		write_break(out, style, depth);
	buffer_puts(out, "}");
	free(keys);
}

static void write_array(struct buffer *out, const json_t *array, unsigned style,
			int depth)
{
	buffer_puts(out, "[");
	for (size_t i = 0; i < json_array_size(array); i++) {
		start_member(out, i, style, depth);
		write_value(out, json_array_get(array, i), style, depth + 1);
	}
	if (json_array_size(array))
		write_break(out, style, depth);
	buffer_puts(out, "]");
}

static void write_value(struct buffer *out, const json_t *value, unsigned style,
			int depth)
{
	if (json_is_object(value))
		write_object(out, value, style, depth);
	else if (json_is_array(value))
		write_array(out, value, style, depth);
	else if (json_is_string(value))
		write_string(out, json_string_value(value),
			     json_string_length(value), style);
	else if (json_is_integer(value))
		buffer_printf(out, "%" JSON_INTEGER_FORMAT,
			      json_integer_value(value));
	else if (json_is_real(value) && style & JSON_PYTHON)
		write_python_real(out, json_real_value(value));
	else if (json_is_real(value))
		json_write_real(out, json_real_value(value));
	else if (json_is_boolean(value))
		buffer_puts(out, json_is_true(value) ? "true" : "false");
	else
		buffer_puts(out, "null");
}

void json_write(struct buffer *out, const json_t *value, unsigned style)
{
	write_value(out, value, style, 0);
}

void json_write_line(struct buffer *out, const json_t *value)
{
	json_write(out, value, JSON_LINE);
	buffer_puts(out, "\n");
}

json_t *json_at(const json_t *root, const char *path)
{
	for (;;) {
		size_t length = strcspn(path, ".");
		json_t *member = json_object_getn(root, path, length);

		if (!member || !path[length])
			return json_is_null(member) ? NULL : member;
		root = member;
		path += length + 1;
	}
}

const char *json_text_at(const json_t *root, const char *path)
{
	const char *text = json_string_value(json_at(root, path));

	return text ? text : "";
}

void json_put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(object, key, value) != 0)
		alloc_checked(NULL);
}

json_t *json_figure(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

void json_say(json_t *array, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(array, json_vsprintf(format, arguments));
	va_end(arguments);
}

struct shown json_show(const json_t *value)
{
	const size_t longest = sizeof(struct shown) - sizeof("....0");
	struct buffer text = { 0 };
	struct shown shown;

	if (json_is_object(value) || json_is_array(value))
		buffer_puts(&text,
			    json_is_array(value) ? "a list" : "a mapping");
	else
		json_write(&text, value, JSON_LINE);
	/* Or "expected an integer, got 2" would puzzle whoever wrote 2.0. */
	if (json_is_real(value) && !strpbrk(buffer_string(&text), ".e"))
		buffer_puts(&text, ".0");
	snprintf(shown.text, sizeof(shown.text), "%.*s%s", (int)longest,
		 buffer_string(&text), text.length > longest ? "..." : "");
	buffer_release(&text);
	return shown;
}

void json_put_at(json_t *root, const char *path, json_t *value)
{
	for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
		size_t length = (size_t)(dot - path);

		if (!json_is_object(json_object_getn(root, path, length)))
			json_object_setn_new(root, path, length, json_object());
		root = alloc_checked(json_object_getn(root, path, length));
	}
	json_put(root, path, value);
}

double json_number_at(const json_t *root, const char *path)
{
	const json_t *value = json_at(root, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

void json_add_once(json_t *array, json_t *value)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (json_equal(json_array_get(array, i), value)) {
			json_decref(value);
			return;
		}
	}
	json_array_append_new(array, value);
}
