/*
 * This module cuts the text of a shell script into tokens: words with their
 * quotes still on, operators and redirections. Comments are dropped. shell.c
 * then follows the tokens, more than once in a loop or a function.
 */
#ifndef COMPILE_SHELL_TOKENS_H
#define COMPILE_SHELL_TOKENS_H

#include "base/arena.h"
#include "base/error.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_OPERATOR,	   /* one of ; ;; & && | || ( ) or a line feed */
	TOKEN_OUTPUT,	   /* >FILE, with the file as its text */
	TOKEN_DOCUMENT,	   /* a here-document, with its delimiter as its text */
	TOKEN_REDIRECTION, /* any other, with its target as its text */
};

struct token {
	enum token_kind kind;
	const char *text; /* as written; "" for TOKEN_END */
	size_t line;	  /* from 1 */
	const char *body; /* the lines of a here-document */
};

/*
 * Returns the tokens of a text in the arena, with a TOKEN_END after the last.
 * If a quote or a here-document is not closed, it returns NULL and sets the
 * error, with its line.
 */
const struct token *tokens_read(const char *text, struct arena *arena,
				struct error *error);

/*
 * Returns the length of the ${...}, $(...) or `...` that starts at the text, or
 * 0 if none does. One that is not closed takes the rest of the text.
 */
size_t bracketed_length(const char *text);

#endif
