/* Records from a series of files, read as if cat had joined them. */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "record/request.h"
#include "record/result.h"

enum record_type {
	RECORD_SPEC,
	RECORD_WORKLOAD,
	RECORD_REQUEST,
	RECORD_RESULT,
	RECORD_END,
	RECORD_REPORT,
	RECORD_OTHER, /* a type that filters pass on */
};

/* Valid until the next read. Requests and results have been checked. */
struct record {
	enum record_type type;
	struct line line;
	/* For all but requests and results. A spec's engine may be left as its
	 * text. */
	json_t *json;
	union {
		struct request_record request;
		struct result_record result;
	};
};

struct stream;

/* No paths means standard input. The paths are borrowed, and opened in turn. */
struct stream *stream_open(const char *const *paths, size_t count);

/* Closing the stream leaves this input open. */
struct stream *stream_from_input(struct input *input);

void stream_close(struct stream *stream); /* accepts NULL */

/* Sets *record to NULL at the end, and if a failure is not the line's fault. */
bool stream_next(struct stream *stream, const struct record **record,
		 struct error *error);

/* The next read gives the last record again. */
void stream_unread(struct stream *stream);

/* Places an error at the last line read. Returns false. */
bool stream_locate(const struct stream *stream, struct error *error);

/* The error for a run whose end line is missing. Returns false. */
bool stream_cut_short(const struct stream *stream, struct error *error);

/* Starts the object of a record, with its type first. */
json_t *record_new(const char *type);

/* Appends the line of a record whose other keys are those of a section. */
void record_write(struct buffer *out, const char *type,
		  const struct field *section, const void *values);

#endif
