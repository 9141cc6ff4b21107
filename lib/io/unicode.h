/*
 * This file turns UTF-16 and UTF-32 into UTF-8. It stands in for iconv(),
 * which loads its converters from the system, and so fails in a statically
 * linked program on another machine.
 */
#ifndef IO_UNICODE_H
#define IO_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

struct unicode_encoding {
	size_t unit_bytes; /* 2 for UTF-16, 4 for UTF-32 */
	bool big_endian;
};

/*
 * Appends to utf8 the characters of coded from byte *offset on, and moves
 * *offset past them. A last character that is incomplete is left for the next
 * call. Returns false at a unit that belongs to no character.
 */
bool unicode_to_utf8(struct unicode_encoding encoding,
		     const struct buffer *coded, size_t *offset,
		     struct buffer *utf8);

#endif
