/* Growable text. All zeros is an empty buffer. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <string.h>

#include "base/alloc.h"

struct buffer {
	char *data;
	size_t length, capacity;
};

/*
 * Returns the end of the text, with room for size more bytes. The caller adds
 * what it writes there to buffer->length.
 */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
	size_t wanted = buffer->length + size + 1;

	if (wanted > buffer->capacity || !buffer->data)
		buffer->data =
			alloc_grow(buffer->data, &buffer->capacity, wanted, 1);
	return buffer->data + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *data,
			      size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), data, size);
	buffer->length += size;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Adds item number index of count to a list such as "a, b or c". */
void buffer_list_item(struct buffer *buffer, const char *item, size_t index,
		      size_t count);

/* The text as a C string, valid until the buffer changes. */
const char *buffer_string(struct buffer *buffer);

/* Leaves it empty, and fit for use. */
void buffer_release(struct buffer *buffer);

#endif
