/* This module builds commands for people to paste into a POSIX shell. */
#ifndef IO_SHELL_QUOTE_H
#define IO_SHELL_QUOTE_H

#include "base/buffer.h"

/*
 * Appends any text to a command as one shell word, in single quotes if it needs
 * them. A space goes before it unless the buffer is empty.
 */
void shell_quote(struct buffer *command, const char *text);

#endif
