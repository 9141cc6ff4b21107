/*
 * A word is one argument of a command, as the program would receive it. Scripts
 * and manifests are both reduced to lists of words.
 */
#ifndef COMPILE_SHELL_WORD_H
#define COMPILE_SHELL_WORD_H

#include <stdbool.h>
#include <stddef.h>

/* In a list of words, one whose text is NULL marks the end. */
struct word {
	const char *text; /* with quotes and backslashes removed */

	/*
	 * The text holds an expansion, such as $HOST or $(nproc), whose value
	 * cannot be known without running something. It is left as written.
	 */
	bool expands;

	size_t line; /* where the user wrote it, from 1; 0 if not known */
};

#endif
