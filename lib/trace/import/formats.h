/* The formats of traces that are tables: what their columns are called. */
#ifndef TRACE_IMPORT_FORMATS_H
#define TRACE_IMPORT_FORMATS_H

#include "io/named_row.h"
#include "record/traffic.h"

struct format_description {
	const char *marks[2]; /* the columns by which it is recognised */
	bool json_only;	      /* and only in JSON lines */
	const char *const *names[TRACE_FIELDS]; /* each list ends with NULL */
	const char *time_unit;			/* NULL if it has none */
	int64_t block_size;			/* 0 if that is the user's */
	bool needs_hash_ids;
	bool extends;	     /* a later turn holds only its new input */
	bool marks_failures; /* by a reply of no tokens */
};

/* Of any format but auto and aisim. */
const struct format_description *
format_description_of(enum trace_format format);

/* From the names in a first row or a header. At worst, csv or jsonl. */
enum trace_format trace_format_detect(const struct named_row *cells,
				      bool is_json);

/* The field that a column fills, or UNSET. The user's names come first. */
int trace_field_named(const struct format_description *layout,
		      const struct trace_columns *columns, const char *name);

#endif
