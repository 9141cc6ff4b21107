/* A space's candidates in a random order, which takes no memory. */
#ifndef COMPILE_SEARCH_SHUFFLE_H
#define COMPILE_SEARCH_SHUFFLE_H

#include "compile/search/space.h"

/* The nth, below space_size(). For one seed, no candidate comes twice. */
struct candidate shuffle_pick(const struct space *space, int64_t n,
			      uint64_t seed);

#endif
