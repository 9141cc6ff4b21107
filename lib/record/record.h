/*
 * A record is one line of the stream that aisim's commands pipe to each other:
 * a JSON object with a "type". This module parses a line of any type, and helps
 * to write one. stream.h reads whole streams with it, and
 * docs/reference/stream.md describes the format for users.
 *
 * A run is the series of lines for one simulation. It starts with a spec, the
 * line that describes the deployment and its traffic, and closes with an end
 * line.
 */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "record/request.h"
#include "record/result.h"

enum {
	/* The version that spec and report records carry as "format". */
	STREAM_FORMAT = 1
};

enum record_type {
	RECORD_SPEC,	 /* a compiled deployment, which starts a run */
	RECORD_WORKLOAD, /* how the requests that follow are sent */
	RECORD_REQUEST,	 /* one request to serve */
	RECORD_RESULT,	 /* what became of one request */
	RECORD_END,	 /* the end of a run, showing that none of it is lost */
	RECORD_REPORT,	 /* the metrics of a run, from aisim-score */
	RECORD_OTHER,	 /* "skipped", "shard", or an unknown type */
};

struct record {
	enum record_type type;

	/* The text of the record, borrowed from the input. */
	struct line line;

	/*
	 * The parsed line. Do not use it for requests and results, where it is
	 * usually NULL. Its bulky members may be verbatim (flat/bulk.h).
	 */
	json_t *json;

	/* The members of a request or a result, according to the type. */
	union {
		struct request_record request;
		struct result_record result;
	};
};

/*
 * Returns whether the record is part of a run: a spec, a workload, a request, a
 * result or an end. aisim-trace and aisim-replay pass other records on
 * unchanged.
 */
static inline bool record_is_of_run(const struct record *record)
{
	return record->type < RECORD_REPORT;
}

/*
 * Parses record->line and sets the other members. A request or a result is also
 * validated, and its lists go in the arena.
 *
 * record->json must be NULL beforehand, and the caller releases it afterwards,
 * even after a failure. Leave record->type as the last line set it: that type
 * is tried first, which is much faster. The caller adds the file and line to an
 * error.
 */
bool record_read(struct record *record, struct arena *arena,
		 struct error *error);

/*
 * Checks that a spec or a report has this release's STREAM_FORMAT, and a
 * "config" that is a mapping. Otherwise sets the error and returns false.
 */
bool record_check_format(const json_t *record, struct error *error);

/* Returns a new JSON object whose only member so far is this "type". */
json_t *record_new(const char *type);

/*
 * Appends the line of a record of this type. Its other members come from the
 * struct at values. section is a field of type FIELD_SECTION, whose table
 * describes that struct.
 */
void record_write(struct buffer *out, const char *type,
		  const struct field *section, const void *values);

#endif
