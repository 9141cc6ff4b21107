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

struct format_description {
	/*
	 * The names of the one or two columns by which the format is
	 * recognised.
	 */
	const char *marks[2];
	bool json_only; /* it is recognised only in JSON lines */

	/* The names that each field's column may have, ending with NULL. */
	const char *const *names[TRACE_FIELDS];

	const char *time_unit; /* of numeric times; NULL if the user must say */
	/*
	 * The tokens for each hash id, or 0 to use the block size that the user
	 * sets.
	 */
	int64_t block_size;
	bool needs_hash_ids; /* every row must have hash ids */

	/* A later turn of a session gives only the input that it adds. */
	bool extends;

	/* A row whose reply has no tokens is a failed request. */
	bool marks_failures;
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
 * Returns the enum trace_field that the column of this name fills, or UNSET.
 * columns holds the names that the user gave with --column, which replace the
 * format's own; it may be NULL.
 */
int trace_field_named(const struct format_description *description,
		      const struct trace_columns *columns, const char *name);

#endif
