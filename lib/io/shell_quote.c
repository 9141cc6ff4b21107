#include "io/shell_quote.h"

#include <stdbool.h>
#include <string.h>

static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX"
			    "YZ0123456789%+,-./:@_";

void shell_quote(struct buffer *command, const char *text)
{
	bool quoted = !*text || text[strspn(text, plain)];

	buffer_add(command, " ", command->length > 0);
	buffer_add(command, "'", quoted);
	for (; *text; text++)
		buffer_add(command, *text == '\'' ? "'\\''" : text,
			   *text == '\'' ? 4 : 1);
	buffer_add(command, "'", quoted);
}
