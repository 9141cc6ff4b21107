/* The text of one value of a flat record, for the loops of flat_table.h. */
#ifndef RECORD_FLAT_FLAT_VALUE_H
#define RECORD_FLAT_FLAT_VALUE_H

#include "record/flat/flat.h"

/*
 * Each scan_ function returns the text after what it took, or NULL to give the
 * line up. The line's NUL matches nothing, so it stops every one of them, and
 * its padding lets them look at whole words.
 */
const char *scan_type(const char *text, const char *type);
const char *scan_count(const char *text, int64_t *count);
const char *scan_time(const char *text, int64_t *ns);
const char *scan_bool(const char *text, bool *flag);
const char *scan_word(const char *text, const char *const *words, int *word);
const char *scan_label(const char *text, struct label *label);
const char *scan_id(const char *text, struct content_id *id);

/* Of rows of the table, or without one, of ids. */
const char *scan_array(const char *text, const struct flat_table *table,
		       void *member, struct arena *arena);

static inline const char *skip_space(const char *text)
{
	return text + (*text == ' ');
}

/* Goes on to the next key, or stays at the closing brace. Accepts NULL. */
static inline const char *scan_separator(const char *text)
{
	if (!text || *text == '}')
		return text;
	if (*text != ',')
		return NULL;
	text = skip_space(text + 1);
	return *text == '"' ? text : NULL;
}

/* For a column with the longest number, word or type, and the scribbles. */
enum {
	COLUMN_ROOM = COLUMN_LEAD_MAX + 40
};

/*
 * Each put_ function writes at a cursor, may scribble a little further, and
 * returns the new cursor. Those that take the buffer make their own room.
 */
char *put_room(struct buffer *out, const char *to, size_t size);
char *put_unsigned(char *to, uint64_t value);
char *put_time(char *to, int64_t ns);
char *put_quoted(char *to, const char *word);
char *put_label(struct buffer *out, char *to, const struct label *label);
char *put_array(struct buffer *out, char *to, const struct flat_table *table,
		struct flat_rows rows);

#endif
