/* One line of the stream, of any type. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "record/request.h"
#include "record/result.h"

enum {
	STREAM_FORMAT = 1 /* of spec and report lines */
};

enum record_type {
	RECORD_SPEC,
	RECORD_WORKLOAD,
	RECORD_REQUEST,
	RECORD_RESULT,
	RECORD_END,
	RECORD_REPORT,
	RECORD_OTHER, /* skipped, shard, or one that is not known */
};

struct record {
	enum record_type type;
	struct line line;
	/* Not for requests and results. A spec's engine may stay text. */
	json_t *json;
	union {
		struct request_record request;
		struct result_record result;
	};
};

/* From a spec to an end. Trace and replay pass the others on. */
static inline bool record_is_of_run(const struct record *record)
{
	return record->type < RECORD_REPORT;
}

/*
 * Reads record->line, and checks a request or a result. The json must be NULL
 * beforehand, and is the caller's even after a failure. The type that was there
 * is tried first. Errors are not placed.
 */
bool record_read(struct record *record, struct arena *arena,
		 struct error *error);

/* Refuses a spec or report line that a later release wrote. */
bool record_check_format(const json_t *record, struct error *error);

/* Starts the object of a record, with its type first. */
json_t *record_new(const char *type);

/* Appends the line of a record whose other keys are those of a section. */
void record_write(struct buffer *out, const char *type,
		  const struct field *section, const void *values);

#endif
