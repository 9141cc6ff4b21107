/*
 * This module does all buffered writing to standard output and to files.
 *
 * A file is replaced whole or not at all: the text goes to a draft, a temporary
 * file in the same folder, which output_commit() renames over the file. Devices
 * and pipes are written directly. A file whose name ends in ".zst" is packed
 * with zstd.
 *
 * Functions that write return nothing. The first failure is remembered, and
 * reported by output_check() or output_commit(). A closed pipe, however, ends
 * the process at once and quietly. One thread at a time may use an output.
 */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include "base/buffer.h"
#include "base/error.h"

/* A draft's name is its file's, then this text, then six random characters. */
#define OUTPUT_DRAFT ".tmp-"

struct output;

/*
 * Opens a file, or standard output if the path is NULL or "-". Returns NULL on
 * failure. End with output_commit(), output_discard() or output_finish().
 */
struct output *output_open(const char *path, struct error *error);

/*
 * Opens a nameless file in TMPDIR, to be read back with output_reopen().
 * Returns NULL on failure.
 */
struct output *output_open_temporary(struct error *error);

/*
 * Writes out what a temporary output has buffered, and returns an input that
 * reads it from the start, or NULL on failure. The caller closes the input, and
 * still has to discard the output.
 */
struct input *output_reopen(struct output *output, struct error *error);

bool output_is_terminal(const struct output *output);

/*
 * Returns the buffer of text that waits to be written. Append whole lines to
 * it, and then call output_lines_done().
 */
struct buffer *output_buffer(struct output *output);

/* Writes the buffer out if it has grown large enough. */
void output_lines_done(struct output *output);

/*
 * Appends a line and a line feed, and writes nothing until more follows or the
 * output is committed. The "end" line that closes a simulated run is written
 * this way. If the next run fails, the held line is never written, so a reader
 * can tell that the output is incomplete.
 */
void output_hold_line(struct output *output, const char *text, size_t length);

/* Appends a line and a line feed, and writes the buffer out if it is full. */
void output_line(struct output *output, const char *text, size_t length);

/*
 * Writes all that is buffered while holding a lock on the file or pipe, so
 * that processes that share it do not tear each other's lines.
 */
void output_flush_locked(struct output *output);

/*
 * Writes all that is buffered, and waits until a draft is on the disk, so that
 * the commit that follows survives a crash of the machine.
 */
void output_sync(struct output *output);

/* Fails once any write has failed, so that long work can stop early. */
bool output_check(const struct output *output, struct error *error);

/*
 * Writes out all the text and closes the descriptor, but does not yet replace
 * the file. Many files can thus be prepared and then committed together. Only a
 * commit or a discard may follow.
 */
bool output_close_draft(struct output *output, struct error *error);

/*
 * Writes out all the text, and puts the draft in the file's place. Fails if any
 * write failed. Frees the output either way.
 */
bool output_commit(struct output *output, struct error *error);

/*
 * Drops the buffered text and the draft, so that an earlier file stays as it
 * was, and frees the output. Accepts NULL.
 */
void output_discard(struct output *output);

/*
 * Commits the output if ok is true, and otherwise discards it. Returns true
 * only after a successful commit.
 */
bool output_finish(struct output *output, bool ok, struct error *error);

#endif
