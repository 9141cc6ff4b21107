/*
 * A decompressor turns a file's bytes into UTF-8 text, piece by piece. input.h
 * reads every file through one.
 *
 * The first bytes tell whether the file is packed with zstd or gzip, and a byte
 * order mark declares UTF-16 or UTF-32. The mark is dropped. Two such layers
 * may be stacked, as for UTF-16 inside gzip. Formats that are recognised but
 * not read, such as zip, get an error that says how to convert them.
 */
#ifndef IO_DECOMPRESS_H
#define IO_DECOMPRESS_H

#include "base/buffer.h"
#include "base/error.h"

struct decompressor;

/* What an attempt to read the next piece, line or row came to. */
enum read_result {
	READ_FAILED = -1, /* the error is set */
	READ_END,	  /* nothing is left */
	READ_OK
};

/* Starts to decode an open file, and takes over its descriptor. */
struct decompressor *decompressor_new(int descriptor);

/* Closes the descriptor and frees the decompressor, which must not be NULL. */
void decompressor_free(struct decompressor *decoder);

/*
 * Appends the next piece of the text. The piece may be empty even with READ_OK,
 * and may end anywhere in a line. Fails if the file cannot be read, is damaged
 * or is cut short. The caller adds the file's name to the error.
 */
enum read_result decompressor_read(struct decompressor *decoder,
				   struct buffer *text, struct error *error);

#endif
