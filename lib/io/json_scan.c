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
	WIDE_DIGITS = 19, /* always fit in 64 bits, and sometimes in 63 */
	NUMBER_MAX = 40
};

struct scanner {
	const char *at, *end;
	int depth;
	bool spells_wide; /* an integer from 2^63 up becomes a string */

	const char *ids_key;  /* whose lists are packed; may be NULL */
	struct buffer packed; /* scratch space for one of them */

	const struct json_keeper *keepers; /* may be NULL */
};

/* Packed ids are a string that starts with this byte, which UTF-8 never has. */
static const char packed_mark = '\xff';

/* These start a verbatim value. Neither UTF-8 nor a C string can hold both. */
static const char verbatim_mark[] = { '\0', '\xfe' };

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

/* A number as it is written. */
struct numeral {
	const char *start;
	bool is_negative, has_exponent;
	int whole, places; /* the digits before and after its point */
	uint64_t digits;   /* all of those, if there are at most WIDE_DIGITS */
};

static inline bool take_numeral(struct scanner *scanner,
				struct numeral *numeral)
{
	*numeral = (struct numeral){ .start = scanner->at };
	numeral->is_negative = take(scanner, '-');

	const char *first_digit = scanner->at;

	numeral->whole = take_digits(scanner, &numeral->digits);
	if (!numeral->whole || (numeral->whole > 1 && *first_digit == '0'))
		return false;
	if (take(scanner, '.')) {
		numeral->places = take_digits(scanner, &numeral->digits);
		if (!numeral->places)
			return false;
	}
	numeral->has_exponent = take(scanner, 'e');
	if (!numeral->has_exponent)
		return true;
	if (!take(scanner, '-'))
		take(scanner, '+');
	return take_digits(scanner, &(uint64_t){ 0 });
}

static json_t *integer_of(const struct scanner *scanner,
			  const struct numeral *numeral)
{
	json_int_t size = (json_int_t)(numeral->digits & INT64_MAX);

	if (numeral->whole < WIDE_DIGITS)
		return json_integer(numeral->is_negative ? -size : size);
	if (numeral->is_negative)
		return NULL;
	if (numeral->whole == WIDE_DIGITS && numeral->digits <= INT64_MAX)
		return json_integer(size);
	if (!scanner->spells_wide)
		return NULL;
	return json_stringn_nocheck(numeral->start,
				    (size_t)(scanner->at - numeral->start));
}

/*
 * Returns the double that is nearest to digits / scale, or NAN if that takes
 * strtod(). A report holds a hundred numbers of 16 or 17 digits.
 */
static double nearest_quotient(uint64_t digits, uint64_t scale)
{
	/* Both are exact as doubles, so only the division rounds. */
	if (digits <= UINT64_C(1) << 53)
		return (double)digits / (double)scale;
#ifdef __SIZEOF_INT128__
	__uint128_t scaled = (__uint128_t)digits << 64;
	__uint128_t quotient = scaled / scale;

	/* It has 57 bits or more, so its lowest can stand for the remainder. */
	return (double)(quotient | (quotient * scale != scaled)) * 0x1p-64;
#else
	return NAN;
#endif
}

/* Returns the value of a numeral that ends at end, or NAN if it is too long. */
static double real_of(const struct numeral *numeral, const char *end)
{
	if (!numeral->has_exponent &&
	    numeral->whole + numeral->places <= WIDE_DIGITS) {
		uint64_t scale = 1;

		for (int i = 0; i < numeral->places; i++)
			scale *= 10;

		double size = nearest_quotient(numeral->digits, scale);

		if (!isnan(size))
			return numeral->is_negative ? -size : size;
	}

	char text[NUMBER_MAX] = "";

	if (end - numeral->start >= NUMBER_MAX)
		return NAN;
	memcpy(text, numeral->start, (size_t)(end - numeral->start));
	return strtod(text, NULL);
}

static json_t *scan_number(struct scanner *scanner)
{
	struct numeral numeral;

	if (!take_numeral(scanner, &numeral))
		return NULL;
	if (!numeral.places && !numeral.has_exponent)
		return integer_of(scanner, &numeral);
	return json_real(
		real_of(&numeral, scanner->at)); /* NULL unless finite */
}

const char *json_scan_real(const char *text, const char *end, double *real)
{
	struct scanner scanner = { .at = text, .end = end };
	struct numeral numeral;

	if (!take_numeral(&scanner, &numeral))
		return NULL;
	*real = real_of(&numeral, scanner.at);
	return isfinite(*real) ? scanner.at : NULL;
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

json_t *json_verbatim(const char *text, size_t length)
{
	struct buffer marked = { 0 };

	buffer_add(&marked, verbatim_mark, sizeof(verbatim_mark));
	buffer_add(&marked, text, length);

	json_t *value = json_stringn_nocheck(marked.data, marked.length);

	buffer_release(&marked);
	return alloc_checked(value);
}

const char *json_verbatim_text(const json_t *value, size_t *length)
{
	const char *bytes = json_string_value(value);

	if (json_string_length(value) < sizeof(verbatim_mark) ||
	    memcmp(bytes, verbatim_mark, sizeof(verbatim_mark)) != 0)
		return NULL;
	*length = json_string_length(value) - sizeof(verbatim_mark);
	return bytes + sizeof(verbatim_mark);
}

static bool is_key(const char *wanted, const char *key, size_t length)
{
	return *wanted == *key && strncmp(wanted, key, length) == 0 &&
	       !wanted[length];
}

static json_t *scan_value_of(struct scanner *scanner, const char *key,
			     size_t length)
{
	const char *start = scanner->at;

	if (scanner->ids_key && is_key(scanner->ids_key, key, length))
		return scan_ids(scanner);
	for (const struct json_keeper *keeper = scanner->keepers;
	     keeper && keeper->key; keeper++) {
		const char *end = is_key(keeper->key, key, length)
					  ? keeper->skip(start)
					  : NULL;

		if (end) {
			scanner->at = end;
			return json_verbatim(start, (size_t)(end - start));
		}
	}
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

static json_t *scan(struct scanner scanner)
{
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
	return scan((struct scanner){ .at = text, .end = text + length });
}

json_t *json_scan_python(const char *text, size_t length, const char *ids_key,
			 const struct json_keeper *keepers)
{
	return scan((struct scanner){ .at = text,
				      .end = text + length,
				      .spells_wide = true,
				      .ids_key = ids_key,
				      .keepers = keepers });
}
