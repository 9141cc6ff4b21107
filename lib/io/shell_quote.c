#include "io/shell_quote.h"

#include <string.h>

static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX"
			    "YZ0123456789%+,-./:@_";

void shell_quote(struct buffer *command, const char *text)
{
	if (command->length)
		buffer_puts(command, " ");
	if (*text && !text[strspn(text, plain)]) {
		buffer_puts(command, text);
		return;
	}
	buffer_puts(command, "'");
	for (; *text; text++) {
		if (*text == '\'')
			buffer_puts(command, "'\\''");
		else
			buffer_add(command, text, 1);
	}
	buffer_puts(command, "'");
}
