/*
 * This module adds to jansson what aisim needs for JSON: parsing with limits
 * and useful errors, writing in an exact form, and short helpers to look up and
 * build values. YAML files, specs (the JSON lines that each describe one
 * prediction) and reports are all held as jansson values.
 *
 * A function that returns json_t * returns a new reference unless its comment
 * says otherwise. One that "takes over" a value steals the caller's reference.
 */
#ifndef IO_JSON_H
#define IO_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/*
 * Gives jansson a faster allocator, which keeps freed values for reuse and
 * never returns their memory to the system. Each main() calls this before it
 * makes a value or starts a thread. Values may then pass between threads.
 */
void json_recycle_memory(void);

/*
 * Gives up a reference to a large value that is not needed again before the
 * process ends. After json_recycle_memory() it frees nothing, as that would
 * take a walk over the whole value and return no memory to the system.
 */
void json_abandon(json_t *value);

/*
 * Parses one value of standard JSON. On failure it returns NULL, and
 * error->line is the line of the fault within the text. A repeated key is a
 * fault. Input past a limit of docs/reference/limits.md gives ERROR_LIMIT.
 */
json_t *json_parse(const char *text, size_t length, struct error *error);

/*
 * Parses as json_parse() does, but also takes the numbers that Python writes
 * and jansson refuses: NaN, Infinity, -Infinity and integers from 2^63 up. Each
 * becomes a string of its own spelling.
 */
json_t *json_parse_python(const char *text, size_t length, struct error *error);

/*
 * Parses as json_parse_python() does, but may pack a list of unsigned 64-bit
 * integers into one value, wherever its key is ids_key, which may be NULL. That
 * saves making a value for each of a trace's millions of hash ids. A packed
 * list is not an array: only json_packed_ids() and json_show() understand it.
 */
json_t *json_parse_ids(const char *text, size_t length, const char *ids_key,
		       struct error *error);

/*
 * Returns the uint64_t items of a packed list, and sets *count. They belong to
 * the value, and are not aligned. Returns NULL for any other value.
 */
const void *json_packed_ids(const json_t *value, size_t *count);

/*
 * Parses one line that aisim's commands pipe to each other, or one line of a
 * recorded request trace. Such lines may hold 64-bit ids, so numbers are
 * treated as in json_parse_python(). The limit on the number of values is lower
 * than in json_parse().
 */
json_t *json_parse_line(const char *text, size_t length, struct error *error);

/*
 * A verbatim value stands for a list or an object whose text has been kept, and
 * not parsed. json_write() gives that text back. To jansson it is a string, so
 * only json_verbatim_text() and json_expand() can look into it.
 */
json_t *json_verbatim(const char *text, size_t length);

/*
 * Returns the text of a verbatim value, borrowed and with a NUL after it, and
 * sets *length. Returns NULL for any other value.
 */
const char *json_verbatim_text(const json_t *value, size_t *length);

/*
 * Parses a verbatim value, and fails as json_parse_line() does. For any other
 * value, or NULL, it returns another reference to that.
 */
json_t *json_expand(const json_t *value, struct error *error);

/* A keeper picks the members of one name, at any depth, to stay verbatim. */
struct json_keeper {
	const char *key; /* NULL ends a list of keepers */

	/* Returns the end of the value that starts here, or NULL to parse it.
	 */
	const char *(*skip)(const char *text);
};

/*
 * Parses as json_parse_line() does, but may leave verbatim what the keepers
 * pick. They may be NULL. The text must have a NUL after it.
 */
json_t *json_parse_keeping(const char *text, size_t length,
			   const struct json_keeper *keepers,
			   struct error *error);

/*
 * Reads a whole file that Python may have written, such as a model's
 * config.json, with json_parse_python(). An error names the file.
 */
json_t *json_read_file(const char *path, struct error *error);

/*
 * Parses ordinary JSON, whose keys are plain ASCII, several times faster than
 * jansson. Returns NULL for anything else, valid or not. The parsers above try
 * this first, for the sake of agents' traces, clients' results and a search's
 * specs. The second treats wide integers and ids_key as json_parse_ids() does,
 * and keepers as json_parse_keeping() does.
 */
json_t *json_scan(const char *text, size_t length);
json_t *json_scan_python(const char *text, size_t length, const char *ids_key,
			 const struct json_keeper *keepers);

/*
 * Scans the ordinary JSON number that a text starts with. Returns what follows
 * it, or NULL if there is none.
 */
const char *json_scan_real(const char *text, const char *end, double *real);

/*
 * Counts the bytes at the start of the text that are printable ASCII and need
 * no escape in a JSON string.
 */
static inline size_t json_plain_length(const char *text, const char *end)
{
	const char *at = text;

	while (at < end && *at >= ' ' && *at <= '~' && *at != '"' &&
	       *at != '\\')
		at++;
	return (size_t)(at - text);
}

/* Flags for json_write(), which may be combined. */
enum json_style {
	JSON_LINE = 0,	   /* one line, without spaces */
	JSON_SORTED = 1,   /* keys in byte order */
	JSON_INDENTED = 2, /* a line for each member, for people */
	JSON_PYTHON = 4,   /* the exact text of Python's json.dumps() */
};

/*
 * Appends a value as JSON, in a style made of json_style flags. Unless that has
 * JSON_PYTHON, numbers take their shortest exact form, so 1.0 is written as 1,
 * and equal values in JSON_SORTED style give equal text. Stored identifiers,
 * such as a spec's id, are hashes of this text, so the way in which it is
 * written must not change.
 */
void json_write(struct buffer *out, const json_t *value, unsigned style);

/* Appends a value in JSON_LINE style, and a line feed. */
void json_write_line(struct buffer *out, const json_t *value);

/*
 * Appends a finite number as "%.15g" would, or with 16 or 17 digits if it needs
 * them to read back exactly.
 */
void json_write_real(struct buffer *out, double value);

/* Appends an integer in decimal. */
void json_write_integer(struct buffer *out, int64_t value);

/*
 * Follows a dotted path, such as "engine.model", through objects, and returns a
 * borrowed reference. Returns NULL if the value is missing or null, or if root
 * is NULL.
 */
json_t *json_at(const json_t *root, const char *path);

/* Returns the string at a dotted path, borrowed, or "" if there is none. */
const char *json_text_at(const json_t *root, const char *path);

/* Returns the number at a dotted path, or NAN if there is none. */
double json_number_at(const json_t *root, const char *path);

/*
 * Sets a member of an object, and takes over the value. A NULL value counts as
 * running out of memory, and ends the process.
 */
void json_put(json_t *object, const char *key, json_t *value);

/*
 * Sets the member at a dotted path, and takes over the value. Whatever on the
 * way is missing, or is not an object, becomes an empty object first.
 */
void json_put_at(json_t *root, const char *path, json_t *value);

/*
 * Appends a value unless the array has an equal one. Takes over the value
 * either way.
 */
void json_add_once(json_t *array, json_t *value);

/*
 * Appends a value to the array at a key, and takes over the value. Makes the
 * array if the key is missing.
 */
void json_append_under(json_t *object, const char *key, json_t *value);

/*
 * Appends a string, formatted as by printf(), to a JSON array, such as one of
 * remarks for the user. Does nothing if the array is NULL.
 */
void json_append_printf(json_t *array, const char *format, ...) ERROR_FORMAT(2);

/* Returns an object's keys as text such as "a, b, c", in the arena. */
const char *json_join_keys(const json_t *object, struct arena *arena);

/* Returns a JSON real, or JSON null if the value is NaN or infinite. */
json_t *json_finite_or_null(double value);

/* Returns another reference to the value, or JSON null if it is NULL. */
json_t *json_or_null(json_t *value);

/*
 * Returns a buffer's text as a JSON string, and releases the buffer. The text
 * is not checked for being UTF-8.
 */
json_t *json_take_text(struct buffer *text);

/* The text of a value, in a struct so that it can be returned by value. */
struct shown {
	char text[80];
};

/*
 * Describes a value for an error message. A scalar is shown as JSON, and cut if
 * it is long. An array is "a list", an object "a mapping", and NULL "null".
 */
struct shown json_show(const json_t *value);

#endif
