/*
 * Buffered writing to standard output or a file. A file is replaced whole or
 * not at all, and is packed with zstd if its name ends in ".zst". A failed
 * write is remembered, and reported by output_commit(); but a closed pipe ends
 * the process at once, and quietly.
 */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "base/buffer.h"
#include "base/error.h"

/* A draft is named by its file, this, and six random characters. */
#define OUTPUT_DRAFT ".tmp-"

struct output;

/* A path of NULL or "-" is standard output. Returns NULL on failure. */
struct output *output_open(const char *path, struct error *error);

/* A nameless file in TMPDIR, to be read back with output_reopen(). */
struct output *output_open_temporary(struct error *error);

/* Reads a temporary file from its start. Returns NULL on failure. */
struct input *output_reopen(struct output *output, struct error *error);

bool output_is_terminal(const struct output *output);

/* Append whole lines to this buffer, then call output_lines_done(). */
struct buffer *output_buffer(struct output *output);
void output_lines_done(struct output *output);

/*
 * Adds a line, with its end, and holds it back until more follows or the output
 * is committed. A run's end is written so: if the next run fails, it is lost
 * too, and no reader takes the stream for a whole one.
 */
void output_hold_line(struct output *output, const char *text, size_t length);

/* Adds the line end. */
void output_line(struct output *output, const char *text, size_t length);

/*
 * Writes all that is buffered while holding a lock on the file or pipe, so
 * that processes that share it do not tear each other's lines.
 */
void output_flush_locked(struct output *output);

/* Puts all that is buffered on the disk, so that a commit outlasts a crash. */
void output_sync(struct output *output);

/* False once a write has failed, so that long work can stop early. */
bool output_check(const struct output *output, struct error *error);

/*
 * Writes out all of a file, and keeps no descriptor. Only a commit or a discard
 * may follow.
 */
bool output_close_draft(struct output *output, struct error *error);

/* Both free the output. Discarding leaves an earlier file as it was. */
bool output_commit(struct output *output, struct error *error);
void output_discard(struct output *output); /* accepts NULL */

/* Commits if ok, else discards. Returns whether all went well. */
bool output_finish(struct output *output, bool ok, struct error *error);

#endif
