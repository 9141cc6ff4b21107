#include "io/named_row.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "io/json.h"

enum {
	DEPTH_MAX = 64
};

/* Returns NULL for the words that databases and data frames write for none. */
static const char *text_or_null(const char *text)
{
	static const char *const gaps[] = { "",	  "null", "nan", "none",
					    "na", "n/a",  "\\n" };

	for (size_t i = 0; !isdigit((unsigned char)*text) && i < COUNT_OF(gaps);
	     i++)
		if (strcasecmp(text, gaps[i]) == 0)
			return NULL;
	return text;
}

void named_row_from_csv(struct named_row *cells, const struct csv *csv,
			const struct csv_row *row)
{
	cells->row.count = 0;
	for (size_t i = 0; i < csv->header.cells.count; i++) {
		struct named_cell cell = {
			.name = csv->header.cells.items[i],
			.text = text_or_null(row->cells.items[i]),
		};

		VECTOR_PUSH(cells->row, cell);
	}
}

/*
 * Each skip_ and take_ function returns the text that follows what it read, or
 * NULL if the JSON is malformed.
 */
static const char *skip_space(const char *at)
{
	return at + strspn(at, " \t");
}

static const char *skip_string(const char *at)
{
	for (at++; *at != '"'; at++)
		if (!*at || (*at == '\\' && !*++at))
			return NULL;
	return at + 1;
}

/* Checks only brackets and strings. Whoever uses the cell parses the rest. */
static const char *skip_list(const char *at)
{
	size_t depth = 0;

	do {
		at += strcspn(at, "\"[]");
		if (!*at)
			return NULL;
		if (*at == '"')
			at = skip_string(at);
		else if (*at++ == '[')
			depth++;
		else
			depth--;
	} while (at && depth);
	return at;
}

static char *copy_range(struct named_row *cells, const char *from,
			const char *to)
{
	size_t length = (size_t)(to - from);

	return memcpy(arena_alloc(&cells->arena, length + 1), from, length);
}

static const char *take_string(struct named_row *cells, const char *at,
			       const char **text)
{
	const char *end = *at == '"' ? skip_string(at) : NULL;

	if (!end)
		return NULL;
	*text = copy_range(cells, at + 1, end - 1);
	if (!strchr(*text, '\\'))
		return end;

	json_t *string = json_loadb(at, (size_t)(end - at),
				    JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

	/* Half a surrogate pair or a NUL stays escaped: logs hold such text. */
	if (string &&
	    strlen(json_string_value(string)) == json_string_length(string))
		*text = arena_string(&cells->arena, json_string_value(string));
	json_decref(string);
	return end;
}

static const char *take_value(struct named_row *cells, const char *at,
			      const char *name)
{
	struct named_cell cell = { .name = name, .is_json = *at != '"' };
	const char *end;

	if (cell.is_json) {
		if (*at == '[')
			end = skip_list(at);
		else
			end = at + strcspn(at, ",:\"{}] \t");
		if (!end || end == at)
			return NULL;
		cell.text = text_or_null(copy_range(cells, at, end));
	} else {
		end = take_string(cells, at, &cell.text);
	}
	if (cell.text && !*cell.text)
		cell.text = NULL;
	VECTOR_PUSH(cells->row, cell);
	return end;
}

static const char *take_object(struct named_row *cells, const char *at,
			       const char *path, int depth)
{
	if (*at != '{' || depth == DEPTH_MAX)
		return NULL;
	if (*skip_space(at + 1) == '}')
		return skip_space(at + 1) + 1;
	do {
		const char *name;

		at = take_string(cells, skip_space(at + 1), &name);
		if (!at || *skip_space(at) != ':')
			return NULL;
		at = skip_space(skip_space(at) + 1);
		if (path)
			name = arena_printf(&cells->arena, "%s.%s", path, name);
		if (*at == '{')
			at = take_object(cells, at, name, depth + 1);
		else
			at = take_value(cells, at, name);
		if (!at)
			return NULL;
		at = skip_space(at);
	} while (*at == ',');
	return *at == '}' ? at + 1 : NULL;
}

bool named_row_from_json(struct named_row *cells, struct line line,
			 struct error *error)
{
	cells->row.count = 0;
	arena_reset(&cells->arena);
	if (take_object(cells, skip_space(line.text), NULL, 0) ==
	    line.text + line.length)
		return true;

	/* The line is refused; jansson is better at saying why. */
	json_t *value = json_parse_line(line.text, line.length, error);

	if (!value && error->kind == ERROR_LIMIT)
		return false;
	if (json_is_object(value))
		error_limit(error,
			    "the row is nested too deeply: over %d levels",
			    DEPTH_MAX);
	else if (value)
		error_set(error, "expected a JSON object, got %s",
			  json_show(value).text);
	json_decref(value);
	return error_hint(error, "each line must be one whole JSON object");
}

void named_row_release(struct named_row *cells)
{
	free(cells->row.items);
	arena_release(&cells->arena);
}

bool names_alike(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " -_");
		b += strspn(b, " -_");
		if (!*a ||
		    tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return !*a && !*b;
	}
}

bool named_row_has(const struct named_row *cells, const char *name)
{
	for (size_t i = 0; i < cells->row.count; i++)
		if (names_alike(cells->row.items[i].name, name))
			return true;
	return false;
}
