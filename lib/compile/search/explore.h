/*
 * An explorer decides which fleet of one family a search replays next, until
 * all have been replayed or ruled out. family.h defines these terms, and the
 * bar is the best found so far. A fleet that falls short rules out the smaller
 * ones, so the explorer takes the largest that is left. After one that does
 * well, it leaps to a much smaller one, to raise the bar in few steps.
 */
#ifndef COMPILE_SEARCH_EXPLORE_H
#define COMPILE_SEARCH_EXPLORE_H

#include "compile/search/tuning.h"

enum quest {
	QUEST_BEST, /* any fleet that might beat the bar */

	/*
	 * The family's cheapest fleet that qualifies at the usual knobs, if it
	 * costs a little more than the bar.
	 */
	QUEST_RUNNERS_UP,
};

/* Set the first four members, and leave the rest zero. */
struct explorer {
	struct family *family;
	enum quest quest;
	bool tries_seed; /* it starts at the size that the estimate likes */

	/*
	 * While nothing qualifies it leaps upwards, and not to the largest
	 * size. That spares passes, which take far longer than misses.
	 */
	bool climbs;

	bool started;
	struct sizes open;   /* those that are not yet ruled out */
	struct fleet *fleet; /* of the last task */
};

/*
 * Returns the next task, which may be for a half. Its fleet is NULL if the last
 * task is still under way, or if the family is finished. The bar must not fall
 * between calls.
 */
struct task explorer_next(struct explorer *explorer, const struct bar *bar);

void explorer_release(struct explorer *explorer);

#endif
