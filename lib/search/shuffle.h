/* A space's candidates in a random order, which takes no memory. */
#ifndef SEARCH_SHUFFLE_H
#define SEARCH_SHUFFLE_H

#include "search/space.h"

/* The nth, below space_size(). For one seed, no candidate comes twice. */
struct candidate shuffle_pick(const struct space *space, int64_t n,
			      uint64_t seed);

#endif
