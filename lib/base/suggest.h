/*
 * This module finds the word for a "did you mean" hint. The caller offers each
 * valid name in turn, and the suggestion keeps the one nearest to what the user
 * typed.
 */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

/* Start with only .word set. The strings are borrowed. */
struct suggestion {
	/* What the user typed. */
	const char *word;

	/* The nearest candidate so far, or NULL while none is near enough. */
	const char *best;

	/* The number of typing mistakes between word and best. */
	size_t distance;
};

/*
 * Makes the candidate the best one if it is near the word, and nearer than the
 * best so far. It is near if a few typing mistakes explain the difference, or
 * if one contains the other. Letter case is ignored. Of two candidates that are
 * equally near, the shorter wins.
 */
void suggest_offer(struct suggestion *suggestion, const char *candidate);

#endif
