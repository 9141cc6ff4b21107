/*
 * This module describes the formats of recorded traces that are tables, in CSV
 * or JSON lines: Mooncake's, Azure's, a user's own log and so on. A format is
 * only the names and meanings of its columns, so adding one takes no code.
 *
 * A trace is a log of requests, one in each row. A field is a property of a
 * request that a column can hold, such as its prompt length. A hash id is a
 * number that stands for the content of one block of a prompt.
 */
#ifndef TRACE_IMPORT_FORMATS_H
#define TRACE_IMPORT_FORMATS_H

#include "io/named_row.h"
#include "record/traffic.h"

/*
 * These continue enum trace_field with what only some logs have, and --column
 * cannot name.
 */
enum {
	LOG_FIRST_TOKEN_TIME = TRACE_FIELDS, /* on the clock of the arrivals */
	LOG_END_TIME,
	LOG_ERROR,	 /* any value means that the request failed */
	LOG_CACHE_HIT,	 /* true if the gateway answered from its own cache */
	LOG_CACHE_READ,	 /* prompt tokens that Anthropic's usage counts apart */
	LOG_CACHE_WRITE, /* likewise */
	LOG_TRACE_ID,	 /* common to all the spans of one call */
	LOG_OBSERVER,	 /* the program and the library that wrote a span */
	LOG_SPAN_ID,	 /* a span's own id */
	LOG_PARENT_ID,	 /* the id of the span that encloses it */
	LOG_WAITS,	 /* the requests that this one waits for */
	LOG_FIELDS
};

struct format_description {
	/*
	 * The names of the one or two columns by which the format is
	 * recognised.
	 */
	const char *marks[2];
	bool json_only; /* it is recognised only in JSON lines */

	/*
	 * The names that each field's column may have, ending with NULL. Those
	 * after an empty name give way to those before it. A name that starts
	 * with "*." may be inside any JSON object, or in none.
	 */
	const char *const *names[LOG_FIELDS];

	/* Has further names, which give way to these; may be NULL. */
	const struct format_description *base;

	const char *time_unit; /* of numeric times; NULL if the user must say */
	const char *latency_unit; /* of latencies whose names have none */
	const char *json_column;  /* one whose text may be a JSON object */
	/*
	 * The tokens for each hash id, or 0 to use the block size that the user
	 * sets.
	 */
	int64_t block_size;
	bool needs_hash_ids; /* every row must have hash ids */

	/*
	 * A later turn of a session waits for the reply before it, even if it
	 * has a timestamp. Every row must then have its token counts.
	 */
	bool turns_wait;

	/* A later turn of a session gives only the input that it adds. */
	bool extends;

	/* A row whose reply has no tokens is a failed request. */
	bool marks_failures;

	/* A reply of 0 tokens stands for a count that the log does not have. */
	bool zero_is_gap;
};

/* Describes a format, which may be any but TRACE_AUTO and TRACE_AISIM. */
const struct format_description *
format_description_of(enum trace_format format);

/*
 * Recognises a format from the names in a CSV header or a first JSON line.
 * Names of no known format give TRACE_CSV or TRACE_JSONL.
 */
enum trace_format trace_format_detect(const struct named_row *cells,
				      bool is_json);

/*
 * Describes a table of this format that has these columns. Under TRACE_CSV and
 * TRACE_JSONL, it recognises the logs of particular gateways.
 */
const struct format_description *
format_description_for(enum trace_format format, const struct named_row *cells);

/* What a column holds. */
struct column_meaning {
	int field; /* an enum trace_field, a LOG_ constant, or UNSET */
	int rank;  /* of two columns for one field, the lower is read */

	/* The format's own name for it, and that format; else NULL. */
	const char *name;
	const struct format_description *format;
};

/*
 * Looks up the column of this name. columns holds the names that the user gave
 * with --column, which replace the format's own; it may be NULL.
 */
struct column_meaning
column_meaning_of(const struct format_description *description,
		  const struct trace_columns *columns, const char *name);

/* Returns whether any cell, even an empty one, is for this field. */
bool format_reads(const struct format_description *description,
		  const struct trace_columns *columns,
		  const struct named_row *cells, int field);

/* Returns the first name that the format has for a field, or NULL. */
const char *format_usual_name(const struct format_description *description,
			      enum trace_field field);

#endif
