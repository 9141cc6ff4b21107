/* "Did you mean": the nearest of the candidates offered, if any is near. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

/* Start with only .word set. The strings are borrowed. */
struct suggestion {
	const char *word;
	const char *best; /* NULL while nothing is near */
	size_t distance;
};

/* Letter case does not count. Of two as near, the shorter wins. */
void suggest_offer(struct suggestion *suggestion, const char *candidate);

#endif
