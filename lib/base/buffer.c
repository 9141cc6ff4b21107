#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/invariant.h"

char *buffer_room(struct buffer *buffer, size_t size)
{
	size_t wanted = buffer->length + size + 1;

	if (wanted > buffer->capacity)
		buffer->data =
			alloc_grow(buffer->data, &buffer->capacity, wanted, 1);
	return buffer->data + buffer->length;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), data, size);
	buffer->length += size;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	INVARIANT(length >= 0);

	va_start(arguments, format);
	vsnprintf(buffer_room(buffer, (size_t)length), (size_t)length + 1,
		  format, arguments);
	va_end(arguments);
	buffer->length += (size_t)length;
}

void buffer_list_item(struct buffer *buffer, const char *item, size_t index,
		      size_t count)
{
	if (index > 0)
		buffer_puts(buffer, index + 1 == count ? " or " : ", ");
	buffer_puts(buffer, item);
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_room(buffer, 0) = '\0';
	return buffer->data;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
