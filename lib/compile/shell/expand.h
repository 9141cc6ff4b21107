/*
 * This module removes quotes from a shell's words, and puts the values of
 * variables and of arithmetic in place. It runs nothing. What it cannot know,
 * such as a command's output or a variable that the text never set, stays as it
 * was written, and marks its word with `expands`.
 */
#ifndef COMPILE_SHELL_EXPAND_H
#define COMPILE_SHELL_EXPAND_H

#include "compile/shell/scope.h"

enum quoting {
	QUOTING_SHELL,	  /* quotes and backslashes work as in a command */
	QUOTING_DOCUMENT, /* as in a here-document, quotes are only text */
	QUOTING_COMPOSE,  /* only $NAME and ${...} count, and $$ is a $ */
	QUOTING_ONLY,	  /* as in a command, but $ is only text */
};

/*
 * Appends the words that one word of a command becomes. There may be none or
 * several, as a value outside quotes is split at its blanks.
 */
void expand_words(struct words *out, struct word written, struct scope *scope);

/*
 * Expands a text into exactly one word, as on the right of an assignment. The
 * scope changes only for ${NAME:=VALUE}.
 */
struct word expand_text(struct word written, enum quoting quoting,
			struct scope *scope);

/* Appends the words of a text, split at blanks outside quotes. $ is text. */
void split_words(struct words *out, struct word written, struct scope *scope);

#endif
