/*
 * This module puts the candidates of a space in a random order without listing
 * them, so that a search can sample a vast space and never draw one twice.
 */
#ifndef COMPILE_SEARCH_SHUFFLE_H
#define COMPILE_SEARCH_SHUFFLE_H

#include "compile/search/space.h"

/*
 * Returns the nth candidate in the order that the seed decides. n counts from
 * 0, and must be below space_size(). With one seed, each n gives a different
 * candidate, which may be illegal.
 */
struct candidate shuffle_pick(const struct space *space, int64_t n,
			      uint64_t seed);

#endif
