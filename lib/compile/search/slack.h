/*
 * This module finds how far a search's answer survives a slower server, by
 * replaying its leaders slowed (predict/slowdown.h), each at the length at
 * which it is written. A trial's slack is how much slower it may be and still
 * meet every limit. It is robust if it meets them at the slow end of its error
 * range. Its headroom is how much more load it could take, with nothing lost.
 *
 * Trials come in batches, and each batch is written before the next is known.
 * So a trial is examined whenever it leads all that came before it, and
 * aisim-score keeps the findings only of those that lead in the end.
 */
#ifndef COMPILE_SEARCH_SLACK_H
#define COMPILE_SEARCH_SLACK_H

#include "compile/search/bar.h"

/* Set the first three members, which are borrowed, and leave the rest zero. */
struct examiner {
	const struct goal *goal;
	struct lab *lab;
	struct progress *progress;

	/* Copies of trials, each of which is not done until there is one. */
	struct trial leader; /* the best that qualifies */
	struct trial robust; /* the best that is robust too */
	struct trial widest; /* as in a struct bar */
};

/*
 * Takes a batch of finished trials. If its best is the new leader, this sets
 * that trial's slack and headroom. It sets the outcome at the slow end for the
 * leader, and for those after it until one is robust. Once the lab's time is up
 * it sets nothing. Fails as lab_run() does.
 */
bool slack_examine(struct examiner *examiner, const struct trial_batch *batch,
		   struct error *error);

/* Sets the headroom of a trial that passes. Fails as lab_run() does. */
bool slack_find_headroom(struct examiner *examiner, struct trial *trial,
			 struct error *error);

/* Returns whether a robust candidate might score better than any so far. */
bool slack_wants_robust(const struct examiner *examiner);

/* Returns a new object of what was found, for the "search" of a trial's spec.
 */
json_t *slack_findings(const struct trial *trial);

#endif
