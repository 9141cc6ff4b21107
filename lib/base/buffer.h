/*
 * A buffer holds text or bytes that grow at the end. Records, reports and
 * messages are all built in one before they are written.
 */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <string.h>

#include "base/alloc.h"

/*
 * All zeros is an empty buffer. The data has no terminating NUL until
 * buffer_string() adds one, and may move whenever the buffer grows. A caller
 * may lower length to cut the text short.
 */
struct buffer {
	char *data;
	size_t length, capacity;
};

/*
 * Makes room for size more bytes and a NUL, and returns where they go. The
 * caller then adds the number of bytes that it wrote to buffer->length.
 */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
	size_t wanted = buffer->length + size + 1;

	if (wanted > buffer->capacity || !buffer->data)
		buffer->data =
			alloc_grow(buffer->data, &buffer->capacity, wanted, 1);
	return buffer->data + buffer->length;
}

/* Appends size bytes, which must not lie in this buffer. */
static inline void buffer_add(struct buffer *buffer, const void *data,
			      size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), data, size);
	buffer->length += size;
}

/* Appends a C string. Unlike puts(), it adds no line feed. */
static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* Appends text formatted as by printf(). */
void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Appends one item of an English list such as "a, b or c", with the separator
 * that comes before it. The list has count items, and index counts from 0.
 */
void buffer_list_item(struct buffer *buffer, const char *item, size_t index,
		      size_t count);

/*
 * Returns the text as a C string, never NULL, valid until the buffer changes.
 */
const char *buffer_string(struct buffer *buffer);

/* Frees the buffer's memory, and leaves it empty and ready for use. */
void buffer_release(struct buffer *buffer);

#endif
