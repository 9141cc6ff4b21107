/* What aisim adds to jansson. */
#ifndef IO_JSON_H
#define IO_JSON_H

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* Speeds up a program with much JSON. Call it before any value is made. */
void json_recycle_memory(void);

/*
 * Parses one value, or returns NULL with the line of the fault in error->line.
 * jansson's integers stop at 2^63, so larger ones become strings of digits.
 * So do the NaN and Infinity that Python writes.
 */
json_t *json_parse(const char *text, size_t length, struct error *error);

json_t *json_parse_python(const char *text, size_t length, struct error *error);

/* The same for a record or a row, which has a limit on its values. */
json_t *json_parse_line(const char *text, size_t length, struct error *error);

json_t *json_read_file(const char *path, struct error *error);

/*
 * json_parse()'s short cut, several times quicker than jansson's reader. Takes
 * JSON as aisim writes it: no spaces, and no escapes. NULL for anything else.
 */
json_t *json_scan(const char *text, size_t length);

/* How many bytes from the start are ASCII that a string needs no escape for. */
static inline size_t json_plain_length(const char *text, const char *end)
{
	const char *at = text;

	while (at < end && *at >= ' ' && *at <= '~' && *at != '"' &&
	       *at != '\\')
		at++;
	return (size_t)(at - text);
}

enum json_style {
	JSON_LINE = 0,
	JSON_SORTED = 1,   /* keys in byte order */
	JSON_INDENTED = 2, /* for people */
	JSON_PYTHON = 4, /* as json.dumps() spaces, escapes and writes floats */
};

/*
 * Numbers take their shortest exact form, so 1.0 is written as 1, and equal
 * values in JSON_SORTED style are equal text; unless the style is JSON_PYTHON.
 */
void json_write(struct buffer *out, const json_t *value, unsigned style);
void json_write_line(struct buffer *out, const json_t *value);
void json_write_real(struct buffer *out, double value);

/* Follows a dotted path through objects. NULL if that finds nothing or null. */
json_t *json_at(const json_t *root, const char *path);

/* The string at a path, or "". */
const char *json_text_at(const json_t *root, const char *path);

/* The number at a path, or NAN. */
double json_number_at(const json_t *root, const char *path);

/* Sets a member and takes over the value. Fails only when out of memory. */
void json_put(json_t *object, const char *key, json_t *value);

/* The same at a dotted path, making mappings on the way. */
void json_put_at(json_t *root, const char *path, json_t *value);

/* Appends a value unless the array has it. Takes it over either way. */
void json_add_once(json_t *array, json_t *value);

/* Appends to the array at a key, which it makes first. Takes over the value. */
void json_append_under(json_t *object, const char *key, json_t *value);

/* Appends a sentence to an array of notes or warnings. */
void json_say(json_t *array, const char *format, ...) ERROR_FORMAT(2);

/* An object's keys, between commas. */
const char *json_join_keys(const json_t *object, struct arena *arena);

/* A real, or null for what is not finite. */
json_t *json_figure(double value);

/* Another reference to the value, or null for NULL. */
json_t *json_or_null(json_t *value);

/* Releases the buffer, and gives its text, which need not be UTF-8. */
json_t *json_take_text(struct buffer *text);

/* How a message shows a value: scalars as written, others by their kind. */
struct shown {
	char text[80];
};

struct shown json_show(const json_t *value);

#endif
