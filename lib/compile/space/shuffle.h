/*
 * This module puts the candidates of a space in a random order without listing
 * them, so that a search can sample a vast space and never draw one twice.
 *
 * A candidate is one concrete deployment, with its load, that a search may try.
 * A space is all the candidates of a search that have the same roles, such as
 * prefill and decode workers.
 */
#ifndef COMPILE_SPACE_SHUFFLE_H
#define COMPILE_SPACE_SHUFFLE_H

#include "compile/space/space.h"

/*
 * Returns the nth candidate in the order that the seed decides. n counts from
 * 0, and must be below space_size(). With one seed, each n gives a different
 * candidate, which may be one that cannot be deployed.
 */
struct candidate shuffle_pick(const struct space *space, int64_t n,
			      uint64_t seed);

#endif
