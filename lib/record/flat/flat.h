/*
 * Records that come by the million, read and written from a table of columns.
 * flat_scan() takes the common spellings straight from the text; flat_read()
 * takes everything else from parsed JSON, and words the errors. Where both take
 * a line they give the same record.
 */
#ifndef RECORD_FLAT_FLAT_H
#define RECORD_FLAT_FLAT_H

#include <string.h>

#include "io/input.h"
#include "settings/field.h"

/* Each with its member's C type, and its value when absent or null. */
enum column_type {
	COLUMN_COUNT, /* int64_t; UNSET */
	COLUMN_TIME,  /* int64_t nanoseconds, written as milliseconds; UNSET */
	COLUMN_BOOL,  /* bool; false */
	COLUMN_WORD,  /* int, an index into words; UNSET */
	COLUMN_LABEL, /* struct label; empty */
	COLUMN_ID,    /* struct content_id; not set */
	COLUMN_IDS,   /* struct id_list; empty */
	COLUMN_ROWS,  /* ARRAY(a flat record); empty */
};

/* A user's string or integer, kept as JSON text. Not NUL-terminated. */
struct label {
	const char *json;
	size_t length;
};

struct content_id {
	uint64_t value;
	bool set;
};

struct id_list {
	uint64_t *items;
	size_t count;
};

enum {
	COLUMN_LEAD_MAX = 48
};

struct column {
	char lead[COLUMN_LEAD_MAX]; /* "key": */
	size_t lead_length;
	const char *key;
	enum column_type type;
	size_t offset;
	bool required;
	bool keep_false;		/* write a false value too */
	int64_t min, max;		/* a count's; a max of 0 means none */
	const char *const *words;	/* ends with NULL */
	const struct flat_table *table; /* of the rows */
};

#define COLUMN(kind, name, owner, member)                         \
	.lead = "\"" name "\":", .lead_length = sizeof(name) + 2, \
	.key = (name), .type = COLUMN_##kind,                     \
	.offset = offsetof(struct owner, member)

/* FLAT_TABLE() defines one. */
struct flat_table {
	const char *type; /* the "type" of its lines; NULL if they have none */
	const struct column *columns;
	size_t count;
	size_t size; /* of the record */

	void (*clear)(void *record);
	const char *(*scan)(const char *text, void *record,
			    struct arena *arena);
	char *(*put)(struct buffer *out, char *to, const void *record);
};

/* Makes every column absent. */
void flat_clear(const struct flat_table *table, void *record);

/*
 * False means only that the line needs flat_read(). The record points into the
 * line and into the arena.
 */
bool flat_scan(const struct flat_table *table, struct line line, void *record,
	       struct arena *arena);

/* Passes over unknown keys. The record points into the arena. */
bool flat_read(const struct flat_table *table, const json_t *object,
	       void *record, struct arena *arena, struct error *error);

/* Appends a line, leaving out the absent columns. */
void flat_write(struct buffer *out, const struct flat_table *table,
		const void *record);

/* Copies what the record points to into the arena, and points it there. */
void flat_keep(const struct flat_table *table, void *record,
	       struct arena *arena);

/* A Markdown section that says what each column takes. */
void flat_reference(struct buffer *out, const struct flat_table *table);

/* Of a string or an integer. Its text is the arena's. */
struct label label_of_json(const json_t *value, struct arena *arena);

bool label_equal(struct label a, struct label b);

/* How the reader and the writer see a COLUMN_ROWS member. */
struct flat_rows {
	char *items;
	size_t count;
};

static inline struct flat_rows flat_rows_of(const void *member)
{
	struct flat_rows rows;

	memcpy(&rows, member, sizeof(rows));
	return rows;
}

static inline bool column_allows(const struct column *column, int64_t count)
{
	return count >= column->min && (!column->max || count <= column->max);
}

#endif
