#include "record/flat/flat_value.h"

char *put_room(struct buffer *out, const char *to, size_t size)
{
	out->length = (size_t)(to - out->data);
	return buffer_room(out, size);
}

char *put_quoted(char *to, const char *word)
{
	*to++ = '"';
	to = stpcpy(to, word);
	*to++ = '"';
	return to;
}

/* These spell out all the numbers that follow a prefix with more digits. */
#define DIGIT(prefix)                                               \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", \
		prefix "5", prefix "6", prefix "7", prefix "8", prefix "9"
#define TWO_DIGITS(prefix)                                               \
	DIGIT(prefix "0"), DIGIT(prefix "1"), DIGIT(prefix "2"),         \
		DIGIT(prefix "3"), DIGIT(prefix "4"), DIGIT(prefix "5"), \
		DIGIT(prefix "6"), DIGIT(prefix "7"), DIGIT(prefix "8"), \
		DIGIT(prefix "9")

/* From "000" to "999". A last entry lets four bytes be read from any digit. */
static const char triples[1001][4] = {
	TWO_DIGITS("0"), TWO_DIGITS("1"), TWO_DIGITS("2"), TWO_DIGITS("3"),
	TWO_DIGITS("4"), TWO_DIGITS("5"), TWO_DIGITS("6"), TWO_DIGITS("7"),
	TWO_DIGITS("8"), TWO_DIGITS("9"),
};

/* Writes a value below 1000 as three digits. */
static inline char *put_triple(char *to, uint64_t value)
{
	memcpy(to, triples[value], 4);
	return to + 3;
}

/* Writes a value below 1000 without leading zeros. */
static inline char *put_below_1e3(char *to, uint64_t value)
{
	size_t zeros = (size_t)(value < 100) + (value < 10);

	memcpy(to, (const char *)triples + 4 * value + zeros, 4);
	return to + 3 - zeros;
}

static inline char *put_below_1e6(char *to, uint32_t value)
{
	if (value < 1000)
		return put_below_1e3(to, value);
	return put_triple(put_below_1e3(to, value / 1000), value % 1000);
}

static inline char *put_six_digits(char *to, uint32_t value)
{
	return put_triple(put_triple(to, value / 1000), value % 1000);
}

static char *put_from_1e6(char *to, uint64_t value)
{
	uint64_t high = value / 1000000;

	if (high < 1000000)
		to = put_below_1e6(to, (uint32_t)high);
	else
		to = put_from_1e6(to, high);
	return put_six_digits(to, (uint32_t)(value % 1000000));
}

char *put_unsigned(char *to, uint64_t value)
{
	if (value < 1000000)
		return put_below_1e6(to, (uint32_t)value);
	return put_from_1e6(to, value);
}

char *put_time(char *to, int64_t ns)
{
	uint64_t ms = (uint64_t)ns / NS_PER_MS;
	uint32_t places = (uint32_t)((uint64_t)ns % NS_PER_MS);

	to = ms < 1000000 ? put_below_1e6(to, (uint32_t)ms)
			  : put_from_1e6(to, ms);
	if (!places)
		return to;
	*to++ = '.';
	put_six_digits(to, places);

	/* Trailing zeros are counted, as a loop's end would be mispredicted. */
	uint32_t last = places % 1000;
	size_t kept = 6;

	if (!last) {
		last = places / 1000;
		kept = 3;
	}
	return to + kept - (triples[last][2] == '0') - (last % 100 == 0);
}

char *put_array(struct buffer *out, char *to, const struct flat_table *table,
		struct flat_rows rows)
{
	const uint64_t *ids = (const void *)rows.items;

	to = put_room(out, to,
		      rows.count * sizeof("18446744073709551615") +
			      COLUMN_ROOM);
	for (size_t i = 0; i < rows.count; i++) {
		*to++ = i ? ',' : '[';
		if (table)
			to = table->put(out, to, rows.items + i * table->size);
		else
			to = put_unsigned(to, ids[i]);
	}
	*to++ = ']';
	return to;
}

char *put_label(struct buffer *out, char *to, const struct label *label)
{
	to = put_room(out, to, label->length);
	memcpy(to, label->json, label->length);
	return to + label->length;
}
