/*
 * This module describes the formats of recorded traces that are tables, in CSV
 * or JSON lines: Mooncake's, Azure's, a user's own log and so on. A format is
 * only the names and meanings of its columns, so adding one takes no code.
 */
#ifndef TRACE_IMPORT_FORMATS_H
#define TRACE_IMPORT_FORMATS_H

#include "io/named_row.h"
#include "record/traffic.h"

struct format_description {
	/* The format is recognised by one or two columns that it must have. */
	const char *marks[2];
	bool json_only; /* it is recognised only in JSON lines */

	/* The names that each field's column may have, ending with NULL. */
	const char *const *names[TRACE_FIELDS];

	const char *time_unit; /* of numeric times; NULL if the user must say */
	int64_t block_size;  /* tokens for each hash id; 0 to take the user's */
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
