/*
 * A fast parser for the JSON that programs write. It gives up on anything
 * unusual and leaves that to jansson, so it never has an error to explain.
 */
#include "io/json.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
	DEPTH_MAX = 32,
	EXACT_DIGITS = 15, /* that a double always holds */
	NUMBER_MAX = 40
};

struct scanner {
	const char *at, *end;
	int depth;
	bool spells_wide; /* an integer from 2^63 up becomes a string */

	const char *ids_key;  /* whose lists are packed; may be NULL */
	struct buffer packed; /* scratch space for one of them */
};

/* Packed ids are a string that starts with this byte, which UTF-8 never has. */
static const char packed_mark = '\xff';

static json_t *scan_value(struct scanner *scanner);

static inline bool take(struct scanner *scanner, char wanted)
{
	if (scanner->at == scanner->end || *scanner->at != wanted)
		return false;
	scanner->at++;
	return true;
}

static inline bool take_space(struct scanner *scanner)
{
	if (scanner->at == scanner->end || *scanner->at > ' ')
		return false;
	return take(scanner, ' ') || take(scanner, '\n') ||
	       take(scanner, '\t') || take(scanner, '\r');
}

/* Takes a bracket or a separator, and any white space before it. */
static inline bool take_mark(struct scanner *scanner, char wanted)
{
	while (!take(scanner, wanted))
		if (!take_space(scanner))
			return false;
	return true;
}

static bool take_word(struct scanner *scanner, const char *word)
{
	while (*word && take(scanner, *word))
		word++;
	return !*word;
}

/*
 * Appends decimal digits to *value, and returns how many, up to NUMBER_MAX.
 * Past 19 digits, *value has overflowed.
 */
static int take_digits(struct scanner *scanner, uint64_t *value)
{
	const char *start = scanner->at, *at = start;
	uint64_t sum = *value;

	for (; at < scanner->end && *at >= '0' && *at <= '9'; at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	scanner->at = at;
	*value = sum;
	return at - start < NUMBER_MAX ? (int)(at - start) : NUMBER_MAX;
}

/* Starts after the opening quote. Returns NULL unless the text is plain. */
static const char *take_string(struct scanner *scanner, size_t *length)
{
	const char *text = scanner->at;

	*length = json_plain_length(text, scanner->end);
	scanner->at += *length;
	return take(scanner, '"') ? text : NULL;
}

/* Starts after the opening quote. jansson decodes escapes and UTF-8. */
static json_t *scan_string(struct scanner *scanner)
{
	const char *quote = scanner->at - 1;
	size_t length;
	const char *text = take_string(scanner, &length);
	json_error_t stop;

	if (text)
		return json_stringn_nocheck(text, length);

	json_t *string =
		json_loadb(quote, (size_t)(scanner->end - quote),
			   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &stop);

	if (string)
		scanner->at = quote + stop.position;
	return string;
}

/* An integer of 19 digits or more may not fit in 63 bits. */
static json_t *long_integer(const struct scanner *scanner, const char *start,
			    uint64_t digits)
{
	size_t length = (size_t)(scanner->at - start);

	if (*start == '-')
		return NULL;
	if (length == 19 && digits <= INT64_MAX)
		return json_integer((json_int_t)digits);
	return scanner->spells_wide ? json_stringn_nocheck(start, length)
				    : NULL;
}

static json_t *long_real(const char *start, const char *end)
{
	char text[NUMBER_MAX] = "";

	if (end - start >= NUMBER_MAX)
		return NULL;
	memcpy(text, start, (size_t)(end - start));
	return json_real(strtod(text, NULL)); /* NULL if it overflows */
}

static json_t *scan_number(struct scanner *scanner)
{
	const char *start = scanner->at;
	int sign = take(scanner, '-') ? -1 : 1;
	const char *first_digit = scanner->at;
	uint64_t digits = 0;
	int whole = take_digits(scanner, &digits);
	int places = 0;
	double scale = 1;

	if (!whole || (whole > 1 && *first_digit == '0'))
		return NULL;
	if (take(scanner, '.')) {
		places = take_digits(scanner, &digits);
		if (!places)
			return NULL;
	}
	if (take(scanner, 'e')) {
		if (!take(scanner, '-'))
			take(scanner, '+');
		if (!take_digits(scanner, &digits))
			return NULL;
		return long_real(start, scanner->at);
	}
	if (!places && whole >= 19)
		return long_integer(scanner, start, digits);
	if (!places)
		return json_integer(sign * (json_int_t)digits);
	if (whole + places > EXACT_DIGITS)
		return long_real(start, scanner->at);
	while (places--)
		scale *= 10;
	return json_real(sign * ((double)digits / scale));
}

static bool scan_item(struct scanner *scanner, json_t *array)
{
	return json_array_append_new(array, scan_value(scanner)) == 0;
}

/* Takes an integer from 0 to 2^64 - 1, and any white space before it. */
static inline bool take_id(struct scanner *scanner, uint64_t *id)
{
	static const char greatest[] = "18446744073709551615";
	const int most_digits = sizeof(greatest) - 1;

	while (take_space(scanner))
		;

	const char *start = scanner->at;

	*id = 0;

	int digits = take_digits(scanner, id);

	if (digits == most_digits && memcmp(start, greatest, most_digits) > 0)
		return false;
	return digits == 1 ||
	       (digits && digits <= most_digits && *start != '0');
}

/* Scans a value, which it packs if that is a list of one or more ids. */
static json_t *scan_ids(struct scanner *scanner)
{
	struct scanner ahead = { .at = scanner->at, .end = scanner->end };
	struct buffer *packed = &scanner->packed;
	uint64_t id;

	if (!take_mark(&ahead, '['))
		return scan_value(scanner);
	packed->length = 0;
	buffer_add(packed, &packed_mark, 1);
	while (take_id(&ahead, &id)) {
		buffer_add(packed, &id, sizeof(id));
		if (take_mark(&ahead, ','))
			continue;
		if (!take_mark(&ahead, ']'))
			break;
		scanner->at = ahead.at;
		return json_stringn_nocheck(packed->data, packed->length);
	}
	return scan_value(scanner);
}

const void *json_packed_ids(const json_t *value, size_t *count)
{
	const char *bytes = json_string_value(value);

	if (!bytes || *bytes != packed_mark)
		return NULL;
	*count = json_string_length(value) / sizeof(uint64_t);
	return bytes + 1;
}

static json_t *scan_value_of(struct scanner *scanner, const char *key,
			     size_t length)
{
	if (scanner->ids_key && strncmp(scanner->ids_key, key, length) == 0 &&
	    !scanner->ids_key[length])
		return scan_ids(scanner);
	return scan_value(scanner);
}

/* Fails on a repeated key, which shows in that the object does not grow. */
static bool scan_member(struct scanner *scanner, json_t *object)
{
	size_t size = json_object_size(object);
	size_t length = 0;
	const char *key =
		take_mark(scanner, '"') ? take_string(scanner, &length) : NULL;

	return key && take_mark(scanner, ':') &&
	       json_object_setn_new_nocheck(
		       object, key, length,
		       scan_value_of(scanner, key, length)) == 0 &&
	       json_object_size(object) > size;
}

/* Fills an object or an array, starting after its opening bracket. */
static json_t *scan_into(struct scanner *scanner, json_t *container,
			 char closing)
{
	bool ok = ++scanner->depth < DEPTH_MAX;

	if (ok && !take_mark(scanner, closing)) {
		do
			ok = closing == '}' ? scan_member(scanner, container)
					    : scan_item(scanner, container);
		while (ok && take_mark(scanner, ','));
		ok = ok && take_mark(scanner, closing);
	}
	scanner->depth--;
	if (ok)
		return container;
	json_decref(container);
	return NULL;
}

static json_t *scan_value(struct scanner *scanner)
{
	while (take_space(scanner))
		;
	if (scanner->at == scanner->end)
		return NULL;
	switch (*scanner->at++) {
	case '{':
		return scan_into(scanner, json_object(), '}');
	case '[':
		return scan_into(scanner, json_array(), ']');
	case '"':
		return scan_string(scanner);
	case 't':
		return take_word(scanner, "rue") ? json_true() : NULL;
	case 'f':
		return take_word(scanner, "alse") ? json_false() : NULL;
	case 'n':
		return take_word(scanner, "ull") ? json_null() : NULL;
	default:
		scanner->at--;
		return scan_number(scanner);
	}
}

static json_t *scan(const char *text, size_t length, bool spells_wide,
		    const char *ids_key)
{
	struct scanner scanner = { .at = text,
				   .end = text + length,
				   .spells_wide = spells_wide,
				   .ids_key = ids_key };
	json_t *value = scan_value(&scanner);

	buffer_release(&scanner.packed);
	while (take_space(&scanner))
		;
	if (scanner.at == scanner.end)
		return value;
	json_decref(value);
	return NULL;
}

json_t *json_scan(const char *text, size_t length)
{
	return scan(text, length, false, NULL);
}

json_t *json_scan_python(const char *text, size_t length, const char *ids_key)
{
	return scan(text, length, true, ids_key);
}
