#include "record/flat/flat.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/suggest.h"

/*
 * Takes whole reals too, while they are exact: pandas writes 128.0 once a
 * column has a gap in it.
 */
static bool read_whole(const json_t *value, int64_t *whole)
{
	double real = json_real_value(value);

	if (json_is_real(value) && fabs(real) < 0x1p53 && real == trunc(real)) {
		*whole = (int64_t)real;
		return true;
	}
	*whole = json_integer_value(value);
	return json_is_integer(value);
}

static bool read_count(const struct column *column, const json_t *value,
		       int64_t *count, struct error *error)
{
	if (read_whole(value, count) && column_allows(column, *count))
		return true;
	return error_set(error,
			 "expected an integer from %" PRId64 " to %" PRId64
			 ", got %s",
			 column->min, column->max ? column->max : INT64_MAX,
			 json_show(value).text);
}

static bool read_time(const json_t *value, int64_t *ns, struct error *error)
{
	double ms = json_number_value(value);

	if (!json_is_number(value) || ms < 0 || ms > (double)TIME_MAX_MS)
		return error_set(error,
				 "expected milliseconds from 0 to %" PRId64
				 ", got %s",
				 TIME_MAX_MS, json_show(value).text);
	*ns = ns_from_ms(ms);
	return true;
}

static bool read_word(const struct column *column, const json_t *value,
		      int *word, struct error *error)
{
	const struct field choice = { .type = FIELD_CHOICE,
				      .choices = column->words };

	return field_read(&choice, value, word,
			  &(struct field_context){ .error = error });
}

static bool read_label(const json_t *value, struct label *label,
		       struct arena *arena, struct error *error)
{
	if (!json_is_string(value) && !json_is_integer(value))
		return error_set(error,
				 "expected a string or an integer, got %s",
				 json_show(value).text);
	*label = label_of_json(value, arena);
	return true;
}

/* Ids from 2^63 up arrive as strings of digits; see json_parse_line(). */
static bool read_id(const json_t *value, uint64_t *id, struct error *error)
{
	const char *digits = json_string_value(value);
	int64_t whole;

	if (read_whole(value, &whole) && whole >= 0) {
		*id = (uint64_t)whole;
		return true;
	}
	if (digits && *digits && !digits[strspn(digits, "0123456789")]) {
		errno = 0;
		*id = strtoull(digits, NULL, 10);
		if (!errno)
			return true;
	}
	return error_set(error,
			 "expected an integer from 0 to %" PRIu64 ", got %s",
			 UINT64_MAX, json_show(value).text);
}

/* Reads a list of records of the column's table, or of ids if it has none. */
static bool read_array(const struct column *column, const json_t *value,
		       void *member, struct arena *arena, struct error *error)
{
	const struct flat_table *table = column->table;
	size_t size = table ? table->size : sizeof(uint64_t);
	struct flat_rows rows = { .count = json_array_size(value) };
	const void *ids = table ? NULL : json_packed_ids(value, &rows.count);

	if (ids) {
		rows.items = arena_copy(arena, ids, rows.count * size);
		memcpy(member, &rows, sizeof(rows));
		return true;
	}
	if (!json_is_array(value))
		return error_set(error, "expected a list, got %s",
				 json_show(value).text);
	rows.items = arena_alloc(arena, rows.count * size);
	memcpy(member, &rows, sizeof(rows));
	for (size_t i = 0; i < rows.count; i++) {
		const json_t *given = json_array_get(value, i);
		void *item = rows.items + i * size;

		if (table && !flat_read(table, given, item, arena, error))
			return error_under_index(error, i);
		if (!table && !read_id(given, item, error))
			return error_under_index(error, i);
	}
	return true;
}

static bool read_value(const struct column *column, const json_t *value,
		       void *member, struct arena *arena, struct error *error)
{
	switch (column->type) {
	case COLUMN_COUNT:
		return read_count(column, value, member, error);
	case COLUMN_TIME:
		return read_time(value, member, error);
	case COLUMN_DECIMAL:
		return read_time(value, member, error) ||
		       error_set(error,
				 "expected a positive number within its limit, "
				 "got %s",
				 json_show(value).text);
	case COLUMN_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value) ||
		       error_set(error, "expected true or false, got %s",
				 json_show(value).text);
	case COLUMN_WORD:
		return read_word(column, value, member, error);
	case COLUMN_LABEL:
		return read_label(value, member, arena, error);
	case COLUMN_ID:
		((struct content_id *)member)->set = true;
		return read_id(value, &((struct content_id *)member)->value,
			       error);
	default:
		return read_array(column, value, member, arena, error);
	}
}

/* Reports a missing required key, and points at any key that is nearly it. */
static bool refuse_absence(const struct column *column, const json_t *object,
			   struct error *error)
{
	struct suggestion suggestion = { .word = column->key };
	const char *key;
	json_t *value;

	error_key(error, column->key, "missing");
	json_object_foreach((json_t *)object, key, value)
		suggest_offer(&suggestion, key);
	if (suggestion.best && suggestion.distance > 0 &&
	    suggestion.distance <= 2)
		return error_hint(error, "is '%s' meant to be '%s'?",
				  suggestion.best, column->key);
	return error_hint(error, "every line of this kind needs it");
}

bool flat_read(const struct flat_table *table, const json_t *object,
	       void *record, struct arena *arena, struct error *error)
{
	if (!json_is_object(object))
		return error_set(error, "expected a JSON object, got %s",
				 json_show(object).text);
	flat_clear(table, record);
	for (size_t i = 0; i < table->count; i++) {
		const struct column *column = &table->columns[i];
		const json_t *value = json_at(object, column->key);

		if (!value && column->required)
			return refuse_absence(column, object, error);
		if (value &&
		    !read_value(column, value, (char *)record + column->offset,
				arena, error))
			return error_under(error, column->key);
	}
	return true;
}
