/* Records from a series of files, read as if cat had joined them. */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "io/output.h"
#include "record/record.h"

struct stream;

/* No paths means standard input. The paths are borrowed, and opened in turn. */
struct stream *stream_open(const char *const *paths, size_t count);

/* Closing the stream leaves this input open. */
struct stream *stream_from_input(struct input *input);

/* Reads back an output_open_temporary(). Returns NULL on failure. */
struct stream *stream_reopen(struct output *temporary, struct error *error);

void stream_close(struct stream *stream); /* accepts NULL */

/*
 * The record is valid until the next read. It is NULL at the end, and after a
 * failure that is not the line's fault.
 */
bool stream_next(struct stream *stream, const struct record **record,
		 struct error *error);

/* The next read gives the last record again. */
void stream_unread(struct stream *stream);

/* Places an error at the last line read. Returns false. */
bool stream_locate(const struct stream *stream, struct error *error);

/* The error for a run whose end line is missing. Returns false. */
bool stream_cut_short(const struct stream *stream, struct error *error);

#endif
