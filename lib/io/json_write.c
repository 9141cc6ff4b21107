#include "io/json.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

/* Writes digits / 10^places, without zeros at the end of its fraction. */
static void write_decimal(struct buffer *out, uint64_t digits, int places)
{
	char text[32];
	char *start = text + sizeof(text);

	for (; places > 0 && digits % 10 == 0; digits /= 10)
		places--;
	if (places > 0) {
		for (; places > 0; places--, digits /= 10)
			*--start = (char)('0' + digits % 10);
		*--start = '.';
	}
	do
		*--start = (char)('0' + digits % 10);
	while (digits /= 10);
	buffer_add(out, start, (size_t)(text + sizeof(text) - start));
}

/* Most numbers have few digits, and need none of printf's slow exactness. */
static bool write_short_real(struct buffer *out, double value)
{
	double millionths = rint(value * 1e6);

	if (!(value >= 1e-4 && value < 1e9) || millionths / 1e6 != value)
		return false;
	write_decimal(out, (uint64_t)millionths, 6);
	return true;
}

#ifdef __SIZEOF_INT128__
/*
 * Writes what the loop over snprintf() in json_write_real() would, at a small
 * part of its cost: a report holds hundreds of such numbers. It rounds to 15,
 * 16 and 17 digits in integers that are wide enough to be exact. Returns false
 * for a value outside the range that it handles.
 */
static bool write_long_real(struct buffer *out, double value)
{
	int exponent;
	double fraction = frexp(value, &exponent);

	/* The gap below a power of two is narrower than the one above. */
	if (!(value >= 1e-4 && value < 1e14) || fraction == 0.5)
		return false;

	int shift = 53 - exponent;
	__uint128_t mantissa = (uint64_t)(fraction * 0x1p53);
	__uint128_t unit = (__uint128_t)1 << shift;
	__uint128_t scale = 1;
	int places = 0;

	/* Fewer places leave under 15 digits, as a bit is 0.3 of a digit. */
	for (; places < 13 - exponent * 3 / 10; places++)
		scale *= 10;
	for (;; places++, scale *= 10) {
		__uint128_t exact = mantissa * scale;
		uint64_t digits = (uint64_t)(exact >> shift);
		__uint128_t rest = exact & (unit - 1);
		bool up = 2 * rest + digits % 2 > unit; /* halves go to even */

		if (digits >= UINT64_C(100000000000000) &&
		    2 * (up ? unit - rest : rest) < scale) {
			write_decimal(out, up ? digits + 1 : digits, places);
			return true;
		}
	}
}
#else
#define write_long_real(out, value) false
#endif

void json_write_real(struct buffer *out, double value)
{
	char text[32];

	if (value == 0) {
		buffer_puts(out, "0");
		return;
	}
	if (write_short_real(out, value) || write_long_real(out, value))
		return;
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	buffer_puts(out, text);
}

void json_write_integer(struct buffer *out, int64_t value)
{
	uint64_t magnitude = (uint64_t)value;

	if (value < 0) {
		buffer_puts(out, "-");
		magnitude = -magnitude;
	}
	write_decimal(out, magnitude, 0);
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

/* Escapes the valid UTF-8 character that starts here. Returns its last byte. */
static const char *write_escape(struct buffer *out, const char *text)
{
	unsigned code = (unsigned char)*text;

	if (code >= 0xc0) {
		/* The lead byte has one high bit set for each byte. */
		int more = 1;

		while (more < 3 && code & (0x40u >> more))
			more++;
		code &= 0x3fu >> more;
		for (; more && text[1]; more--)
			code = code << 6 | (*++text & 0x3f);
	}
	if (code > 0xffff) /* it takes a surrogate pair */
		buffer_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10),
			      0xdc00 + (code & 0x3ff));
	else
		buffer_printf(out, "\\u%04x", code);
	return text;
}

static void write_string(struct buffer *out, const char *text, size_t length,
			 unsigned style)
{
	static const char controls[] = "\b\t\n\f\r";
	bool python = style & JSON_PYTHON;
	const char *end = text + length;
	size_t plain = json_plain_length(text, end);

	buffer_puts(out, "\"");
	buffer_add(out, text, plain);
	for (text += plain; text < end; text++) {
		const char *control =
			python && *text ? strchr(controls, *text) : NULL;
		unsigned char byte = (unsigned char)*text;

		if (control) {
			buffer_printf(out, "\\%c", "btnfr"[control - controls]);
		} else if (byte < ' ' || (python && byte > '~')) {
			text = write_escape(out, text);
		} else {
			if (byte == '"' || byte == '\\')
				buffer_puts(out, "\\");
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
	if (index) {
		buffer_puts(out, ",");
		if (style & JSON_PYTHON && !(style & JSON_INDENTED))
			buffer_puts(out, " ");
	}
	write_break(out, style, depth + 1);
}

struct member {
	const char *key;
	json_t *value;
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct member *)a)->key,
		      ((const struct member *)b)->key);
}

static void write_member(struct buffer *out, struct member member, size_t index,
			 unsigned style, int depth)
{
	start_member(out, index, style, depth);
	write_string(out, member.key, strlen(member.key), style);
	buffer_puts(out, ":");
	if (style & (JSON_INDENTED | JSON_PYTHON))
		buffer_puts(out, " ");
	write_value(out, member.value, style, depth + 1);
}

static void write_object(struct buffer *out, const json_t *object,
			 unsigned style, int depth)
{
	VECTOR(struct member) sorted = { 0 };
	size_t count = 0;

	buffer_puts(out, "{");
	for (void *at = json_object_iter((json_t *)object); at;
	     at = json_object_iter_next((json_t *)object, at), count++) {
		struct member member = { .key = json_object_iter_key(at),
					 .value = json_object_iter_value(at) };

		if (style & JSON_SORTED)
			VECTOR_PUSH(sorted, member);
		else
			write_member(out, member, count, style, depth);
	}
	if (sorted.count) {
		qsort(sorted.items, count, sizeof(*sorted.items), compare_keys);
		for (size_t i = 0; i < count; i++)
			write_member(out, sorted.items[i], i, style, depth);
		free(sorted.items);
	}
	if (count)
		write_break(out, style, depth);
	buffer_puts(out, "}");
}

static void write_array(struct buffer *out, const json_t *array, unsigned style,
			int depth)
{
	size_t count = json_array_size(array);

	buffer_puts(out, "[");
	for (size_t i = 0; i < count; i++) {
		start_member(out, i, style, depth);
		write_value(out, json_array_get(array, i), style, depth + 1);
	}
	if (count)
		write_break(out, style, depth);
	buffer_puts(out, "]");
}

/* A verbatim value has the style JSON_LINE, and is parsed for any other. */
static void write_text(struct buffer *out, const json_t *value, unsigned style,
		       int depth)
{
	size_t length;
	const char *verbatim = json_verbatim_text(value, &length);

	if (!verbatim) {
		write_string(out, json_string_value(value),
			     json_string_length(value), style);
	} else if (style == JSON_LINE) {
		buffer_add(out, verbatim, length);
	} else {
		/* What does not parse is written as null. */
		struct error ignored;
		json_t *parsed = json_expand(value, &ignored);

		write_value(out, parsed, style, depth);
		json_decref(parsed);
	}
}

static void write_value(struct buffer *out, const json_t *value, unsigned style,
			int depth)
{
	if (json_is_object(value))
		write_object(out, value, style, depth);
	else if (json_is_array(value))
		write_array(out, value, style, depth);
	else if (json_is_string(value))
		write_text(out, value, style, depth);
	else if (json_is_integer(value))
		json_write_integer(out, json_integer_value(value));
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
