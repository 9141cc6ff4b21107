#include "record/flat/flat_value.h"

#include "record/flat/digits.h"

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

static inline char *put_below_1e8(char *to, uint64_t value)
{
	uint64_t digits = digits_of(value);
	/* The extra bit keeps the last digit, so that 0 is written as "0". */
	int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	word_store(to, digits_toggle(digits >> 8 * zeros));
	return to + 8 - zeros;
}

static char *put_from_1e8(char *to, uint64_t value)
{
	uint64_t high = value / 100000000;

	if (high < 100000000)
		to = put_below_1e8(to, high);
	else
		to = put_from_1e8(to, high);
	word_store(to, digits_toggle(digits_of(value % 100000000)));
	return to + 8;
}

char *put_unsigned(char *to, uint64_t value)
{
	if (value < 10) {
		*to = (char)('0' + value);
		return to + 1;
	}
	if (value < 100000000)
		return put_below_1e8(to, value);
	return put_from_1e8(to, value);
}

char *put_time(char *to, int64_t ns)
{
	uint64_t ms = (uint64_t)ns / NS_PER_MS;
	uint64_t places = digits_of((uint64_t)ns % NS_PER_MS * 100);

	to = ms < 100000000 ? put_below_1e8(to, ms) : put_from_1e8(to, ms);
	if (!places)
		return to;
	*to++ = '.';
	word_store(to, digits_toggle(places));
	return to + 8 - __builtin_clzll(places) / 8;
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
