/*
 * A stream reads records, the JSON lines that aisim's commands pipe to each
 * other (record.h), from a series of files, as if cat had joined them. The
 * commands read their input through it. It gives errors the file and line that
 * they came from.
 */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "io/output.h"
#include "record/record.h"

struct stream;

/*
 * Returns a stream over count files, or over standard input if count is 0. The
 * paths must outlive it. Each file is opened only when it is reached, so
 * stream_next() reports one that is missing.
 */
struct stream *stream_open(const char *const *paths, size_t count);

/* Returns a stream over an open input, which stream_close() leaves open. */
struct stream *stream_from_input(struct input *input);

/*
 * Returns a stream over what was written to an output_open_temporary(). On
 * failure, sets the error and returns NULL.
 */
struct stream *stream_reopen(struct output *temporary, struct error *error);

/* Frees the stream and its last record. Accepts NULL. */
void stream_close(struct stream *stream);

/*
 * Reads the next record into *record, which is valid until the next call. At
 * the end, returns true with *record NULL. On failure, sets the error and
 * returns false: *record is then the line that is at fault, or NULL if no line
 * could be read.
 */
bool stream_next(struct stream *stream, const struct record **record,
		 struct error *error);

/* Makes the next stream_next() give the last record again. */
void stream_unread(struct stream *stream);

/* Gives an error the file and line that were last read. Returns false. */
bool stream_locate(const struct stream *stream, struct error *error);

/*
 * Sets the error for input that stops before the "end" line that closes a
 * simulated run. Returns false.
 */
bool stream_cut_short(const struct stream *stream, struct error *error);

#endif
