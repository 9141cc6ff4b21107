/*
 * This header is for files that define a kind of flat record, such as
 * record/request.c. A flat record is a C struct that is read and written as one
 * JSON line, by a table with a column for each key (flat.h). They need only
 * FLAT_TABLE(); the rest is its implementation.
 *
 * The macro gives each table its own copy of the loops that clear, scan and
 * write a record. As the columns are constants, the compiler unrolls those
 * loops, and folds every key, offset and switch into straight code.
 */
#ifndef RECORD_FLAT_FLAT_TABLE_H
#define RECORD_FLAT_FLAT_TABLE_H

#include "record/flat/digits.h"
#include "record/flat/flat_value.h"

/*
 * Defines a struct flat_table called name, for a struct record_type with the
 * columns in column_array. storage is "static", or empty to export the table.
 * type_name is the "type" of its lines, or NULL if they have none.
 */
#define FLAT_TABLE(storage, name, type_name, record_type, column_array) \
	_Static_assert(COUNT_OF(column_array) <= 64,                    \
		       "one bit for each column");                      \
	storage const struct flat_table name;                           \
	static void name##_clear(void *record)                          \
	{                                                               \
		flat_clear_loop(&(name), record);                       \
	}                                                               \
	static const char *name##_scan(const char *text, void *record,  \
				       struct arena *arena)             \
	{                                                               \
		return flat_scan_loop(&(name), text, record, arena);    \
	}                                                               \
	static char *name##_put(struct buffer *out, char *to,           \
				const void *record)                     \
	{                                                               \
		return flat_put_loop(&(name), out, to, record);         \
	}                                                               \
	storage const struct flat_table name = {                        \
		.type = (type_name),                                    \
		.columns = (column_array),                              \
		.count = COUNT_OF(column_array),                        \
		.size = sizeof(struct record_type),                     \
		.clear = name##_clear,                                  \
		.scan = name##_scan,                                    \
		.put = name##_put,                                      \
	}

/* Marks a function that must be inlined for its table's constants to fold. */
#define FOLDED static inline __attribute__((always_inline))

/* Sets every column of a record to its absent value. */
FOLDED void flat_clear_loop(const struct flat_table *table, void *record)
{
#pragma GCC unroll 64
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		void *member = (char *)record + column->offset;

		if (column->type == COLUMN_COUNT ||
		    column->type == COLUMN_TIME ||
		    column->type == COLUMN_DECIMAL)
			*(int64_t *)member = UNSET;
		else if (column->type == COLUMN_WORD)
			*(int *)member = UNSET;
		else if (column->type == COLUMN_BOOL)
			*(bool *)member = false;
		else if (column->type == COLUMN_ID)
			*(struct content_id *)member = (struct content_id){ 0 };
		else /* a pointer and a length */
			memset(member, 0, sizeof(struct flat_rows));
	}
}

/*
 * Returns whether the text starts with a column's quoted key and colon. It
 * compares eight bytes at a time, and shifts out those beyond the colon.
 */
FOLDED bool starts_with_lead(const char *text, const struct column *column)
{
	size_t at = 0;

#pragma GCC unroll 8
	for (; at + 8 < column->lead_length; at += 8)
		if (word_load(text + at) != word_load(column->lead + at))
			return false;
	return !((word_load(text + at) ^ word_load(column->lead + at))
		 << 8 * (at + 8 - column->lead_length));
}

/*
 * The last time that was read in a line, with its text. A result's
 * times often equal the one before, and then need no conversion.
 */
struct last_time {
	int64_t ns;
	uint64_t words[2]; /* the 16 bytes from the start of its text */
	size_t length; /* of that text; 0 if there is none, or it is too long */
};

/* Returns the struct last_time for a time whose text runs from text to end. */
FOLDED struct last_time last_time_of(int64_t ns, const char *text,
				     const char *end)
{
	size_t length = (size_t)(end - text);

	return (struct last_time){
		.ns = ns,
		.words = { word_load(text), word_load(text + 8) },
		.length = length < 16 ? length : 0,
	};
}

/*
 * Scans a time as scan_time() does, unless its text repeats the last one's. The
 * character after the digits is compared too, so a longer number differs.
 */
FOLDED const char *scan_stamp(const char *text, int64_t *ns,
			      struct last_time *last)
{
	if (last->length >= 8 && word_load(text) == last->words[0] &&
	    !((word_load(text + 8) ^ last->words[1])
	      << 8 * (15 - last->length))) {
		*ns = last->ns;
		return text + last->length;
	}

	const char *end = scan_time(text, ns);

	if (end)
		*last = last_time_of(*ns, text, end);
	return end;
}

/*
 * Scans a column's value into its member. Returns the text after it, or NULL if
 * the value is invalid or is not in a common spelling.
 */
FOLDED const char *scan_value(const struct column *column, const char *text,
			      void *member, struct last_time *last,
			      struct arena *arena)
{
	switch (column->type) {
	case COLUMN_COUNT:
		text = scan_count(text, member);
		if (!text || !column_allows(column, *(int64_t *)member))
			return NULL;
		return text;
	case COLUMN_TIME:
	case COLUMN_DECIMAL:
		return scan_stamp(text, member, last);
	case COLUMN_BOOL:
		return scan_bool(text, member);
	case COLUMN_WORD:
		return scan_word(text, column->words, member);
	case COLUMN_LABEL:
		return scan_label(text, member);
	case COLUMN_ID:
		return scan_id(text, member);
	default:
		return scan_array(text, column->table, member, arena);
	}
}

/*
 * Scans one JSON object into a record. Returns the text after it, or NULL if
 * the object needs the slower, general flat_read(). It tries the columns in
 * order, again and again until the object ends or no key matches, so keys in
 * the table's order take one sweep.
 */
FOLDED const char *flat_scan_loop(const struct flat_table *table,
				  const char *text, void *record,
				  struct arena *arena)
{
	bool needs_type = table->type != NULL;
	struct last_time last = { 0 };
	uint64_t required = 0;
	uint64_t seen = 0;

	if (*text != '{')
		return NULL;
	flat_clear_loop(table, record);
	for (const char *before = text++; text != before;) {
		const char *after =
			needs_type ? scan_type(text, table->type) : NULL;

		before = text;
		if (after) {
			needs_type = false;
			text = scan_separator(after);
		}
#pragma GCC unroll 64
		for (size_t i = 0; i < table->count; i++) {
			const struct column *column = &table->columns[i];

			required |= (uint64_t)column->required << i;
			if (!text || !starts_with_lead(text, column) ||
			    seen >> i & 1)
				continue;
			seen |= UINT64_C(1) << i;
			text = scan_separator(scan_value(
				column, skip_space(text + column->lead_length),
				(char *)record + column->offset, &last, arena));
		}
		if (!text)
			return NULL;
		if (*text != '}')
			continue;
		if (needs_type || required & ~seen)
			return NULL;
		return text + 1;
	}
	return NULL;
}

/* Returns whether a column's member has a value that should be written. */
FOLDED bool is_present(const struct column *column, const void *member)
{
	switch (column->type) {
	case COLUMN_COUNT:
	case COLUMN_TIME:
	case COLUMN_DECIMAL:
		return *(const int64_t *)member >= 0;
	case COLUMN_BOOL:
		return *(const bool *)member || column->keep_false;
	case COLUMN_WORD:
		return *(const int *)member >= 0;
	case COLUMN_LABEL:
		return ((const struct label *)member)->length;
	case COLUMN_ID:
		return ((const struct content_id *)member)->set;
	default:
		return flat_rows_of(member).count;
	}
}

/* Writes a constant text. GCC does not fold stpcpy() in strict C. */
FOLDED char *put_constant(char *to, const char *text)
{
	memcpy(to, text, strlen(text) + 1);
	return to + strlen(text);
}

/*
 * Writes a column's value at to, and returns the new cursor. A label or a list
 * can be of any length, so after one it reserves room bytes again for the rest.
 */
FOLDED char *put_value(struct buffer *out, char *to, size_t room,
		       const struct column *column, const void *member)
{
	switch (column->type) {
	case COLUMN_COUNT:
		return put_unsigned(to, (uint64_t)(*(const int64_t *)member));
	case COLUMN_TIME:
	case COLUMN_DECIMAL:
		return put_time(to, *(const int64_t *)member);
	case COLUMN_BOOL:
		return stpcpy(to, *(const bool *)member ? "true" : "false");
	case COLUMN_WORD:
		return put_quoted(to, column->words[*(const int *)member]);
	case COLUMN_LABEL:
		return put_room(out, put_label(out, to, member), room);
	case COLUMN_ID:
		return put_unsigned(to,
				    ((const struct content_id *)member)->value);
	default:
		return put_room(
			out,
			put_array(out, to, column->table, flat_rows_of(member)),
			room);
	}
}

/*
 * Writes a record as a JSON object at to, a cursor in the buffer, which it
 * grows as needed. Returns the new cursor.
 */
FOLDED char *flat_put_loop(const struct flat_table *table, struct buffer *out,
			   char *to, const void *record)
{
	size_t room = (table->count + 1) * COLUMN_ROOM;

	to = put_room(out, to, room);
	*to++ = '{';
	if (table->type) {
		to = put_constant(to, "\"type\":\"");
		to = put_constant(to, table->type);
		to = put_constant(to, "\",");
	}
#pragma GCC unroll 64
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		const void *member = (const char *)record + column->offset;

		if (!is_present(column, member))
			continue;
		/*
		 * Copying whole 16-byte vectors takes fewer moves. The value
		 * overwrites the excess.
		 */
		memcpy(to, column->lead, (column->lead_length + 15) / 16 * 16);
		to = put_value(out, to + column->lead_length, room, column,
			       member);
		*to++ = ',';
	}
	if (to[-1] == ',')
		to--;
	*to++ = '}';
	return to;
}

#endif
