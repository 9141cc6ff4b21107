/*
 * Each put_ function writes at a cursor and returns the new one. Room for the
 * longest possible line is made first, so none of them checks for it.
 */
#include "record/flat.h"

#include <string.h>

/* The longest number, word or type, with its punctuation. */
enum {
	VALUE_MAX = 32
};

static char *put_record(char *to, const struct flat_table *table,
			const void *record);

static char *put_text(char *to, const char *text)
{
	while (*text)
		*to++ = *text++;
	return to;
}

static char *put_quoted(char *to, const char *word)
{
	*to++ = '"';
	to = put_text(to, word);
	*to++ = '"';
	return to;
}

static void put_pair(char *to, uint64_t below_100)
{
#define TENS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3")
		TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
#undef TENS

	memcpy(to, pairs + 2 * below_100, 2);
}

static char *put_unsigned(char *to, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t next = 10; digits < 20 && value >= next; next *= 10)
		digits++;

	char *cursor = to + digits;

	for (; value >= 10; value /= 100)
		put_pair(cursor -= 2, value % 100);
	if (cursor > to)
		*to = (char)('0' + value);
	return to + digits;
}

static char *put_time(char *to, uint64_t ns)
{
	uint64_t fraction = ns % NS_PER_MS;

	to = put_unsigned(to, ns / NS_PER_MS);
	if (!fraction)
		return to;
	*to = '.';
	put_pair(to + 1, fraction / 10000);
	put_pair(to + 3, fraction / 100 % 100);
	put_pair(to + 5, fraction % 100);
	for (to += 7; to[-1] == '0'; to--)
		continue;
	return to;
}

static struct flat_rows rows_of(const void *member)
{
	struct flat_rows rows;

	memcpy(&rows, member, sizeof(rows));
	return rows;
}

/* Items are ids, unless the column has a table. */
static char *put_array(char *to, const struct column *column,
		       struct flat_rows rows)
{
	const uint64_t *ids = (const void *)rows.items;

	for (size_t i = 0; i < rows.count; i++) {
		*to++ = i ? ',' : '[';
		to = column->table
			     ? put_record(to, column->table,
					  rows.items + i * column->table->size)
			     : put_unsigned(to, ids[i]);
	}
	*to++ = ']';
	return to;
}

/* Returns NULL for an absent value. */
static char *put_value(char *to, const struct column *column,
		       const void *member)
{
	const int64_t *number = member;
	const int *word = member;
	const struct label *label = member;
	const struct content_id *id = member;

	switch (column->type) {
	case COLUMN_COUNT:
		return *number < 0 ? NULL : put_unsigned(to, (uint64_t)*number);
	case COLUMN_TIME:
		return *number < 0 ? NULL : put_time(to, (uint64_t)*number);
	case COLUMN_BOOL:
		if (*(const bool *)member)
			return put_text(to, "true");
		return column->keep_false ? put_text(to, "false") : NULL;
	case COLUMN_WORD:
		return *word < 0 ? NULL : put_quoted(to, column->words[*word]);
	case COLUMN_LABEL:
		return label->length ? (char *)memcpy(to, label->json,
						      label->length) +
					       label->length
				     : NULL;
	case COLUMN_ID:
		return id->set ? put_unsigned(to, id->value) : NULL;
	default:
		return rows_of(member).count
			       ? put_array(to, column, rows_of(member))
			       : NULL;
	}
}

static char *put_record(char *to, const struct flat_table *table,
			const void *record)
{
	*to++ = '{';
	if (table->type) {
		to = put_quoted(put_text(to, "\"type\":"), table->type);
		*to++ = ',';
	}
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];

		/* A copy of fixed size is a few moves; the value covers the
		 * excess. */
		memcpy(to, column->lead, COLUMN_LEAD_MAX);

		char *after = put_value(to + column->lead_length, column,
					(const char *)record + column->offset);

		if (after) {
			*after = ',';
			to = after + 1;
		}
	}
	to -= to[-1] == ',';
	*to++ = '}';
	return to;
}

static size_t longest_text(const struct flat_table *table, const void *record)
{
	size_t size = (table->count + 1) * (COLUMN_LEAD_MAX + VALUE_MAX);

	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		const void *member = (const char *)record + column->offset;

		if (column->type == COLUMN_LABEL) {
			size += ((const struct label *)member)->length;
		} else if (column->type == COLUMN_IDS) {
			size += rows_of(member).count * VALUE_MAX;
		} else if (column->type == COLUMN_ROWS) {
			struct flat_rows rows = rows_of(member);

			for (size_t row = 0; row < rows.count; row++)
				size += longest_text(
					column->table,
					rows.items + row * column->table->size);
		}
	}
	return size;
}

void flat_write(struct buffer *out, const struct flat_table *table,
		const void *record)
{
	char *start = buffer_room(out, longest_text(table, record));
	char *end = put_record(start, table, record);

	*end++ = '\n';
	out->length += (size_t)(end - start);
}
