#include "record/flat/flat_value.h"

#include <stdlib.h>

#include "record/flat/digits.h"

_Static_assert((int)COLUMN_LEAD_MAX <= (int)LINE_PADDING,
	       "a key is compared in whole words");

static bool is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

static const char *scan_literal(const char *text, const char *literal)
{
	while (*literal && *text == *literal)
		text++, literal++;
	return *literal ? NULL : text;
}

static const char *scan_quoted(const char *text, const char *word)
{
	if (*text != '"')
		return NULL;
	text = scan_literal(text + 1, word);
	return text && *text == '"' ? text + 1 : NULL;
}

/*
 * Finishes an integer of more than eight digits, given the value of the first
 * eight. Returns NULL if it does not fit in 64 bits.
 */
static const char *scan_long(const char *start, uint64_t *value)
{
	const char *text = start + 8;

	for (; is_digit(*text); text++)
		*value = *value * 10 + (uint64_t)(*text - '0');
	if (text - start > 20 ||
	    (text - start == 20 &&
	     memcmp(start, "18446744073709551615", 20) > 0))
		return NULL;
	return text;
}

static inline const char *scan_unsigned(const char *text, uint64_t *value)
{
	uint64_t digits = digits_toggle(word_load(text));
	int count = digits_leading(digits);

	if (count == 0 || (*text == '0' && count > 1))
		return NULL;
	*value = digits_value(digits << 8 * (8 - count));
	if (count == 8 && is_digit(text[8]))
		return scan_long(text, value);
	return text + count;
}

const char *scan_count(const char *text, int64_t *count)
{
	uint64_t value;

	text = scan_unsigned(text, &value);
	if (!text || value > INT64_MAX)
		return NULL;
	*count = (int64_t)value;
	return text;
}

/*
 * Finishes a time that has over six decimals, or over nine digits before the
 * point. It goes through a double, so that it is rounded as in flat_read().
 */
static const char *scan_long_time(const char *start, const char *fraction,
				  int64_t *ns)
{
	const char *text = fraction + strspn(fraction, "0123456789");

	if (text == fraction || *text == 'e' || *text == 'E')
		return NULL;
	*ns = ns_from_ms(strtod(start, NULL));
	return text;
}

const char *scan_time(const char *text, int64_t *ns)
{
	const char *start = text;
	uint64_t whole;

	text = scan_unsigned(text, &whole);
	if (!text || whole >= TIME_MAX_MS)
		return NULL;
	*ns = (int64_t)whole * NS_PER_MS;
	if (*text != '.')
		return text;

	uint64_t digits = digits_toggle(word_load(++text));
	int places = digits_leading(digits);

	if (places == 0 || places > 6 || whole >= 1000000000)
		return scan_long_time(start, text, ns);
	/* Two zeros in front, and zeros behind, make eight digits of ns. */
	*ns += (int64_t)digits_value((digits & ~(UINT64_MAX << 8 * places))
				     << 16);
	return text + places;
}

const char *scan_word(const char *text, const char *const *words, int *word)
{
	for (*word = 0; words[*word]; ++*word) {
		const char *after = scan_quoted(text, words[*word]);

		if (after)
			return after;
	}
	return NULL;
}

const char *scan_label(const char *text, struct label *label)
{
	const char *after = text + 1;
	uint64_t value;

	if (*text == '"') {
		while (*after >= ' ' && *after <= '~' && *after != '"' &&
		       *after != '\\')
			after++;
		if (*after++ != '"')
			return NULL;
	} else {
		after = scan_unsigned(text, &value);
		if (!after || value > INT64_MAX)
			return NULL;
	}
	*label = (struct label){ .json = text,
				 .length = (size_t)(after - text) };
	return after;
}

/*
 * Counts a character up to the next ']', and perhaps a few bytes further. These
 * lists hold no lists, so that bounds the number of items before any is read.
 */
static size_t count_before_bracket(const char *text, char mark)
{
	const char *end = strchr(text, ']');
	size_t count = 0;

	for (; end && text < end; text += 8)
		count += word_count(word_load(text), mark);
	return count;
}

const char *scan_array(const char *text, const struct flat_table *table,
		       void *member, struct arena *arena)
{
	size_t size = table ? table->size : sizeof(uint64_t);
	size_t most = table ? count_before_bracket(text, '{')
			    : count_before_bracket(text, ',') + 1;
	struct flat_rows rows = { .items = arena_alloc(arena, most * size) };

	if (*text != '[')
		return NULL;
	do {
		if (rows.count == most)
			return NULL;

		void *item = rows.items + size * rows.count++;

		text = skip_space(text + 1);
		if (table)
			text = table->scan(text, item, arena);
		else
			text = scan_unsigned(text, item);
		if (!text)
			return NULL;
	} while (*text == ',');
	memcpy(member, &rows, sizeof(rows));
	return *text == ']' ? text + 1 : NULL;
}

const char *scan_bool(const char *text, bool *flag)
{
	*flag = *text == 't';
	return scan_literal(text, *flag ? "true" : "false");
}

const char *scan_id(const char *text, struct content_id *id)
{
	id->set = true;
	return scan_unsigned(text, &id->value);
}

const char *scan_type(const char *text, const char *type)
{
	static const char lead[] = "\"type\":";

	if (memcmp(text, lead, strlen(lead)) != 0)
		return NULL;
	return scan_quoted(skip_space(text + strlen(lead)), type);
}
