#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/invariant.h"

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	const size_t usual_length = 128;
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(buffer_room(buffer, usual_length),
			       usual_length + 1, format, arguments);
	va_end(arguments);
	INVARIANT(length >= 0);

	if ((size_t)length > usual_length) {
		va_start(arguments, format);
		vsnprintf(buffer_room(buffer, (size_t)length),
			  (size_t)length + 1, format, arguments);
		va_end(arguments);
	}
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
