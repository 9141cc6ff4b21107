/*
 * A file's bytes as UTF-8. Its first bytes tell whether it is packed with zstd
 * or gzip, and whether it is in UTF-16 or UTF-32. A byte order mark is dropped.
 */
#ifndef IO_DECOMPRESS_H
#define IO_DECOMPRESS_H

#include "base/buffer.h"
#include "base/error.h"

struct decompressor;

enum read_result {
	READ_FAILED = -1,
	READ_END,
	READ_OK
};

/* Takes over the descriptor. */
struct decompressor *decompressor_new(int descriptor);
void decompressor_free(struct decompressor *decoder);

/* Appends the next piece of the text, which may be an empty one. */
enum read_result decompressor_read(struct decompressor *decoder,
				   struct buffer *text, struct error *error);

#endif
