/* Commands for people to paste into a POSIX shell. */
#ifndef IO_SHELL_QUOTE_H
#define IO_SHELL_QUOTE_H

#include "base/buffer.h"

/* Appends any text as one word, after a space unless it is the first. */
void shell_quote(struct buffer *command, const char *text);

#endif
