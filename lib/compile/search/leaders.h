/*
 * The leaders of a search are the fleets that come so near to the bar, the best
 * found so far, that other knobs or a neighbouring size might win. This module
 * says what is still to be tried for them. family.h defines the terms.
 */
#ifndef COMPILE_SEARCH_LEADERS_H
#define COMPILE_SEARCH_LEADERS_H

#include "compile/search/tuning.h"

struct tasks {
	struct task *items;
	size_t count, capacity;
};

/*
 * Returns the next tasks for the leaders among these fleets, or none if all is
 * done. No fleet may be busy. The caller frees the items.
 */
struct tasks leaders_tasks(const struct fleets *fleets, const struct bar *bar);

#endif
