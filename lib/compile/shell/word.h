/*
 * A word is one argument of a command, as the program would receive it. Scripts
 * and manifests are both reduced to lists of words.
 */
#ifndef COMPILE_SHELL_WORD_H
#define COMPILE_SHELL_WORD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/arena.h"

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

/* A list of words that is being built. All zeros is an empty one. */
struct words {
	struct word *items;
	size_t count, capacity;
};

/* Moves the words into the arena, with an end mark, and empties the list. */
struct word *words_finish(struct words *words, struct arena *arena);

/* Appends a list that has an end mark. The list may be NULL. */
void words_extend(struct words *words, const struct word *more);

/* Returns the first length characters of a text as a string in the arena. */
const char *text_slice(struct arena *arena, const char *text, size_t length);

/* Returns a known word that spells a number. */
struct word word_of_integer(struct arena *arena, int64_t number);

/* Returns whether the word is one of a list that spaces separate. */
bool word_among(const char *word, const char *list);

/*
 * Returns the word's value if it is a known decimal integer, or the fallback.
 */
int64_t word_integer(struct word word, int64_t fallback);

#endif
