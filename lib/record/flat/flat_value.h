/*
 * These functions read and write the JSON text of single values, for the loops
 * that flat_table.h generates for each kind of record. Nothing else calls them.
 *
 * Each scan_ function reads a value at text, and returns the text after it. It
 * returns NULL for anything unusual, valid or not, and the whole line is then
 * left to flat_read(). The line's NUL matches nothing, so it stops every scan,
 * and the padding after it lets them load eight bytes at a time.
 *
 * Each put_ function writes at the cursor to, and returns the new cursor. It
 * may overwrite a few bytes beyond that. Those that take the buffer make their
 * own room, and may move it; for the others, the caller reserves COLUMN_ROOM.
 */
#ifndef RECORD_FLAT_FLAT_VALUE_H
#define RECORD_FLAT_FLAT_VALUE_H

#include "record/flat/flat.h"

/* Scans the key "type" and its value, which must be this type. */
const char *scan_type(const char *text, const char *type);

/* Scans an integer from 0 to INT64_MAX. */
const char *scan_count(const char *text, int64_t *count);

/* Scans milliseconds, with no sign or exponent, into nanoseconds. */
const char *scan_time(const char *text, int64_t *ns);

/* Scans true or false. */
const char *scan_bool(const char *text, bool *flag);

/* Scans a string that is one of the words, and stores its index in *word. */
const char *scan_word(const char *text, const char *const *words, int *word);

/*
 * Scans an unsigned integer, or a string of printable ASCII with no escapes.
 * The label points into the text.
 */
const char *scan_label(const char *text, struct label *label);

/* Scans an unsigned 64-bit integer, and marks the id as set. */
const char *scan_id(const char *text, struct content_id *id);

/*
 * Scans a list that is not empty into member, which points to a struct of an
 * items pointer and a count, with its items in the arena. They are records of
 * the table, or 64-bit ids if the table is NULL.
 */
const char *scan_array(const char *text, const struct flat_table *table,
		       void *member, struct arena *arena);

/* Skips one space, if there is one, as Python writes after ',' and ':'. */
static inline const char *skip_space(const char *text)
{
	return *text == ' ' ? text + 1 : text;
}

/*
 * Goes from the end of a value to the next key, or stays at the closing brace.
 * Returns NULL if neither follows, or if text is NULL.
 */
static inline const char *scan_separator(const char *text)
{
	if (!text || *text == '}')
		return text;
	if (*text != ',')
		return NULL;
	text = skip_space(text + 1);
	return *text == '"' ? text : NULL;
}

/*
 * Enough bytes to write any one key with its number, word or type, and for what
 * a put_ function overwrites beyond it.
 */
enum {
	COLUMN_ROOM = COLUMN_LEAD_MAX + 40
};

/*
 * Takes the buffer to be filled up to the cursor, and reserves size bytes
 * there. Returns the cursor, which changes if the buffer has moved.
 */
char *put_room(struct buffer *out, const char *to, size_t size);

/* Writes an integer in decimal. */
char *put_unsigned(char *to, uint64_t value);

/* Writes nanoseconds, 0 or more, as exact milliseconds without trailing 0s. */
char *put_time(char *to, int64_t ns);

/* Writes a word in quotes. It must need no escapes. */
char *put_quoted(char *to, const char *word);

/* Writes a label (a string or an integer, kept as JSON text) as it is. */
char *put_label(struct buffer *out, char *to, const struct label *label);

/*
 * Writes a list that is not empty. Its items are records of the table, or
 * 64-bit ids if the table is NULL.
 */
char *put_array(struct buffer *out, char *to, const struct flat_table *table,
		struct flat_rows rows);

#endif
