/*
 * A spool puts bytes aside to be read again, when they may be too many for
 * memory. It holds a few MiB itself, and the rest in a nameless file in $TMPDIR
 * or /tmp. All writing comes before any reading.
 */
#ifndef IO_SPOOL_H
#define IO_SPOOL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"

/* All zeros is an empty spool. The members are private. */
struct spool {
	struct buffer tail; /* the bytes that follow those in the file */
	size_t filed;	    /* how many bytes the file has */
	bool has_file;
	int descriptor;
	int failure; /* the errno of the first call that failed, or 0 */
};

/*
 * Reads a range of a spool in order. Set the first three members, zero the
 * rest, and release the buffer at the end.
 */
struct spool_cursor {
	struct spool *spool;
	size_t at, end; /* offsets of the bytes that are yet to be fetched */
	struct buffer fetched;
	size_t taken; /* of the fetched bytes */
};

/* Appends bytes. A failure is kept for spool_check(). */
void spool_write(struct spool *spool, const void *data, size_t size);

/* Returns how many bytes have been written. */
size_t spool_size(const struct spool *spool);

/*
 * Copies the cursor's next size bytes to data. Returns false at the end of its
 * range, and after any failure of the spool.
 */
bool spool_read(struct spool_cursor *cursor, void *data, size_t size);

/* Returns the offset in the spool of the cursor's next byte. */
size_t spool_tell(const struct spool_cursor *cursor);

/* Sets the error and returns false if any write or read has failed. */
bool spool_check(const struct spool *spool, struct error *error);

/* Frees the spool's memory and its file. */
void spool_release(struct spool *spool);

#endif
