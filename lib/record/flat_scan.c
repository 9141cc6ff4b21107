/*
 * Each scan_ function returns the text after what it took, or NULL to give the
 * line up. The line's NUL matches nothing, so it stops every one of them.
 */
#include "record/flat.h"

#include <stdlib.h>
#include <string.h>

struct scanner {
	const char *end;
	struct arena *arena;
};

static const char *scan_record(const struct flat_table *table, const char *text,
			       void *record, const struct scanner *scanner);

static bool is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

static const char *skip_spaces(const char *text)
{
	while (*text == ' ')
		text++;
	return text;
}

static const char *scan_literal(const char *text, const char *literal)
{
	while (*literal && *text == *literal)
		text++, literal++;
	return *literal ? NULL : text;
}

static const char *scan_quoted(const char *text, const char *word)
{
	text = *text == '"' ? scan_literal(text + 1, word) : NULL;
	return text && *text == '"' ? text + 1 : NULL;
}

static inline const char *scan_unsigned(const char *text, uint64_t *value)
{
	const char *start = text;
	uint64_t number = 0;

	for (; is_digit(*text); text++)
		number = number * 10 + (uint64_t)(*text - '0');
	*value = number;

	size_t digits = (size_t)(text - start);

	if (digits == 0 || (*start == '0' && digits > 1) || digits > 20 ||
	    (digits == 20 && memcmp(start, "18446744073709551615", 20) > 0))
		return NULL;
	return text;
}

static const char *scan_count(const struct column *column, const char *text,
			      int64_t *count)
{
	uint64_t value;

	text = scan_unsigned(text, &value);
	*count = (int64_t)(value & INT64_MAX);
	return value <= INT64_MAX && column_allows(column, *count) ? text
								   : NULL;
}

static const char *scan_time(const char *text, int64_t *ns)
{
	static const int64_t ns_per_unit[] = { 0,   100000, 10000, 1000,
					       100, 10,	    1 };
	const char *start = text;
	uint64_t whole;
	uint64_t fraction = 0;

	text = scan_unsigned(text, &whole);
	if (!text || whole >= TIME_MAX_MS)
		return NULL;
	*ns = (int64_t)whole * NS_PER_MS;
	if (*text != '.')
		return text;

	const char *point = text++;

	for (; is_digit(*text); text++)
		fraction = fraction * 10 + (uint64_t)(*text - '0');

	size_t places = (size_t)(text - point) - 1;

	/* Up to 15 digits, a double would give the same nanosecond. */
	if (places <= 6 && point - start <= 9)
		*ns += (int64_t)fraction * ns_per_unit[places];
	else if (*text != 'e' && *text != 'E')
		*ns = ns_from_ms(strtod(start, NULL));
	return places ? text : NULL;
}

static const char *scan_word(const struct column *column, const char *text,
			     int *word)
{
	for (*word = 0; column->words[*word]; ++*word) {
		const char *after = scan_quoted(text, column->words[*word]);

		if (after)
			return after;
	}
	return NULL;
}

static const char *scan_label(const char *text, struct label *label)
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
	*label = (struct label){ text, (size_t)(after - text) };
	return after;
}

/* The arrays here hold no arrays, so their items can be counted beforehand. */
static size_t count_before_bracket(const char *text, char mark)
{
	size_t count = 0;

	for (; *text && *text != ']'; text++)
		count += *text == mark;
	return count;
}

/* Items are ids, unless the column has a table. */
static const char *scan_array(const struct column *column, const char *text,
			      void *member, const struct scanner *scanner)
{
	const struct flat_table *table = column->table;
	size_t size = table ? table->size : sizeof(uint64_t);
	size_t most = table ? count_before_bracket(text, '{')
			    : count_before_bracket(text, ',') + 1;
	struct flat_rows rows = { arena_alloc(scanner->arena, most * size), 0 };

	if (*text != '[')
		return NULL;
	do {
		if (rows.count == most)
			return NULL;

		void *item = rows.items + size * rows.count++;

		text = skip_spaces(text + 1);
		text = table ? scan_record(table, text, item, scanner)
			     : scan_unsigned(text, item);
		if (!text)
			return NULL;
	} while (*text == ',');
	memcpy(member, &rows, sizeof(rows));
	return *text == ']' ? text + 1 : NULL;
}

static const char *scan_value(const struct column *column, const char *text,
			      void *member, const struct scanner *scanner)
{
	switch (column->type) {
	case COLUMN_COUNT:
		return scan_count(column, text, member);
	case COLUMN_TIME:
		return scan_time(text, member);
	case COLUMN_BOOL:
		*(bool *)member = *text == 't';
		return scan_literal(text, *text == 't' ? "true" : "false");
	case COLUMN_WORD:
		return scan_word(column, text, member);
	case COLUMN_LABEL:
		return scan_label(text, member);
	case COLUMN_ID:
		((struct content_id *)member)->set = true;
		return scan_unsigned(text,
				     &((struct content_id *)member)->value);
	default:
		return scan_array(column, text, member, scanner);
	}
}

/* Keys mostly come in the table's order, so the search starts at a guess. */
static size_t find_column(const struct flat_table *table, const char *text,
			  size_t guess, const struct scanner *scanner)
{
	size_t left = (size_t)(scanner->end - text);

	for (size_t tries = 0, i = guess; left && tries < table->count;
	     tries++, i++) {
		if (i == table->count)
			i = 0;

		const struct column *column = &table->columns[i];

		if (column->lead[1] == text[1] && column->lead_length <= left &&
		    memcmp(text, column->lead, column->lead_length) == 0)
			return i;
	}
	return table->count;
}

static const char *scan_type(const char *text, const char *type)
{
	text = scan_literal(text, "\"type\":");
	return text ? scan_quoted(skip_spaces(text), type) : NULL;
}

static bool has_required(const struct flat_table *table, uint64_t seen)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->columns[i].required && !(seen >> i & 1))
			return false;
	return true;
}

static const char *scan_record(const struct flat_table *table, const char *text,
			       void *record, const struct scanner *scanner)
{
	bool needs_type = table->type != NULL;
	uint64_t seen = 0;
	size_t next = 0;

	if (*text != '{')
		return NULL;
	flat_clear(table, record);
	do {
		text = skip_spaces(text + 1);

		const char *after =
			needs_type ? scan_type(text, table->type) : NULL;

		if (after) {
			needs_type = false;
			text = after;
			continue;
		}

		size_t i = find_column(table, text, next, scanner);

		if (i == table->count || seen >> i & 1)
			return NULL;

		const struct column *column = &table->columns[i];

		text = scan_value(column,
				  skip_spaces(text + column->lead_length),
				  (char *)record + column->offset, scanner);
		if (!text)
			return NULL;
		seen |= UINT64_C(1) << i;
		next = i + 1;
	} while (*text == ',');
	return *text == '}' && !needs_type && has_required(table, seen)
		       ? text + 1
		       : NULL;
}

bool flat_scan(const struct flat_table *table, struct line line, void *record,
	       struct arena *arena)
{
	struct scanner scanner = { line.text + line.length, arena };

	return scan_record(table, line.text, record, &scanner) == scanner.end;
}
