/*
 * This module is the default way to search, which optimizer.algorithm calls
 * screened. It finds the best candidates by replaying few of them, in rounds.
 * What a round replays depends only on the rounds before it, so the result is
 * the same on any number of threads. family.h defines the terms used here.
 *
 * 1. It explores each family, until every size has been replayed or ruled out
 *    (bounds.h).
 * 2. It refines the leading fleets: their knobs are tried in earnest
 *    (tuning.h), and so are the sizes next to theirs.
 * 3. If all the finished runs turned requests away, it finishes some that were
 *    stopped early. One that serves more raises the standard, and the search
 *    goes back to step 1.
 * 4. If the target is the fewest GPUs or the lowest cost, it looks briefly for
 *    runners-up, so that the user has a choice.
 */
#ifndef COMPILE_SEARCH_SCREEN_H
#define COMPILE_SEARCH_SCREEN_H

#include "compile/search/tuning.h"

/* Set the first five members, and bar.goal. Leave the rest zero. */
struct screen {
	struct family *const *families; /* to search, most promising first */
	size_t family_count;
	struct lab *lab;
	struct progress *progress;
	bool hasty; /* it ends after step 1, so a narrow pass may be missed */

	struct bar bar;	      /* the best that was found */
	struct fleets fleets; /* all that were replayed, halves aside */
	int64_t replayed;     /* the trials of those */
	bool timed_out;	      /* optimizer.max_seconds ended the search */

	struct arena arena; /* holds the trials */
};

/* Runs the search. Fails if a candidate cannot be compiled or replayed. */
bool screen_run(struct screen *screen, struct error *error);

/* Frees the trials, and the screen's lists. */
void screen_release(struct screen *screen);

#endif
