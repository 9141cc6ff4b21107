#include "io/named_row.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "io/json.h"

enum {
	DEPTH_MAX = 64
};

bool text_is_gap(const char *text)
{
	static const char *const gaps[] = { "",	  "null", "nan", "none",
					    "na", "n/a",  "\\n" };

	if (*text && *text != 'n' && *text != 'N' && *text != '\\')
		return false;
	for (size_t i = 0; i < COUNT_OF(gaps); i++)
		if (strcasecmp(text, gaps[i]) == 0)
			return true;
	return false;
}

static const char *text_or_null(const char *text)
{
	return text_is_gap(text) ? NULL : text;
}

void named_row_clear(struct named_row *cells)
{
	cells->row.count = 0;
	arena_reset(&cells->arena);
}

void named_row_from_csv(struct named_row *cells, const struct csv *csv,
			const struct csv_row *row)
{
	named_row_clear(cells);
	for (size_t i = 0; i < csv->header.cells.count; i++) {
		struct named_cell cell = {
			.name = csv->header.cells.items[i],
			.text = text_or_null(row->cells.items[i]),
		};

		VECTOR_PUSH(cells->row, cell);
	}
}

/*
 * One JSON object on its way into a row. Its names and values are cut out of a
 * copy of its text, by a NUL after each.
 */
struct parser {
	struct named_row *cells;
	const char *text;
	char *copy;
};

/*
 * Each skip_ and take_ function returns the text that follows what it read, or
 * NULL if the JSON is malformed.
 */
static const char *skip_space(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

static const char *skip_string(const char *at)
{
	for (at++; *at != '"'; at++)
		if (!*at || (*at == '\\' && !*++at))
			return NULL;
	return at + 1;
}

/* Skips a number, or a word such as true. */
static const char *skip_literal(const char *at)
{
	static const bool ends[256] = {
		['\0'] = true, [','] = true, [':'] = true,
		['"'] = true,  ['{'] = true, ['}'] = true,
		[']'] = true,  [' '] = true, ['\t'] = true,
	};

	while (!ends[(unsigned char)*at])
		at++;
	return at;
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

static const char *cut(const struct parser *parser, const char *from,
		       const char *to)
{
	parser->copy[to - parser->text] = '\0';
	return parser->copy + (from - parser->text);
}

static const char *take_escaped_string(const struct parser *parser,
				       const char *at, const char **text)
{
	const char *end = skip_string(at);

	if (!end)
		return NULL;

	json_t *string = json_loadb(at, (size_t)(end - at),
				    JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

	/* Half a surrogate pair or a NUL stays escaped: logs hold such text. */
	if (string &&
	    strlen(json_string_value(string)) == json_string_length(string))
		*text = arena_string(&parser->cells->arena,
				     json_string_value(string));
	else
		*text = cut(parser, at + 1, end - 1);
	json_decref(string);
	return end;
}

static const char *take_string(const struct parser *parser, const char *at,
			       const char **text)
{
	if (*at != '"')
		return NULL;

	const char *end = at + 1 + strcspn(at + 1, "\"\\");

	if (*end != '"')
		return take_escaped_string(parser, at, text);
	*text = cut(parser, at + 1, end);
	return end + 1;
}

static const char *take_value(const struct parser *parser, const char *at,
			      const char *name)
{
	struct named_cell cell = { .name = name, .is_json = *at != '"' };
	const char *end;

	if (cell.is_json) {
		end = *at == '[' ? skip_list(at) : skip_literal(at);
		if (!end || end == at)
			return NULL;
		cell.text = text_or_null(cut(parser, at, end));
	} else {
		end = take_string(parser, at, &cell.text);
	}
	if (cell.text && !*cell.text)
		cell.text = NULL;
	VECTOR_PUSH(parser->cells->row, cell);
	return end;
}

static const char *dotted(struct arena *arena, const char *path,
			  const char *name)
{
	char *joined = arena_alloc(arena, strlen(path) + strlen(name) + 2);
	char *dot = stpcpy(joined, path);

	*dot = '.';
	stpcpy(dot + 1, name);
	return joined;
}

static const char *take_object(const struct parser *parser, const char *at,
			       const char *path, int depth)
{
	if (*at != '{' || depth == DEPTH_MAX)
		return NULL;
	if (*skip_space(at + 1) == '}')
		return skip_space(at + 1) + 1;
	do {
		const char *name;

		at = take_string(parser, skip_space(at + 1), &name);
		if (!at || *skip_space(at) != ':')
			return NULL;
		at = skip_space(skip_space(at) + 1);
		if (path)
			name = dotted(&parser->cells->arena, path, name);
		if (*at == '{')
			at = take_object(parser, at, name, depth + 1);
		else
			at = take_value(parser, at, name);
		if (!at)
			return NULL;
		at = skip_space(at);
	} while (*at == ',');
	return *at == '}' ? at + 1 : NULL;
}

/* Returns whether the text is one whole object, whose cells it appends. */
static bool add_object(struct named_row *cells, const char *text, size_t length,
		       const char *path)
{
	struct parser parser = {
		.cells = cells,
		.text = text,
		.copy = memcpy(arena_alloc(&cells->arena, length + 1), text,
			       length),
	};

	return take_object(&parser, skip_space(text), path, 0) == text + length;
}

bool named_row_unfold(struct named_row *cells, const char *name)
{
	size_t count = cells->row.count;

	for (size_t i = 0; i < count; i++) {
		const char *text = cells->row.items[i].text;

		if (!text || *text != '{' ||
		    !names_alike(cells->row.items[i].name, name))
			continue;
		if (add_object(cells, text, strlen(text), name))
			return true;
		cells->row.count = count;
		return false;
	}
	return true;
}

bool named_row_from_json(struct named_row *cells, struct line line,
			 struct error *error)
{
	named_row_clear(cells);
	if (add_object(cells, line.text, line.length, NULL))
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
