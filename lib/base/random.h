/*
 * This module draws seeded random numbers (SplitMix64), the same on every
 * machine. A generator's whole state is its struct, so nothing is shared
 * between generators or threads.
 */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

struct random {
	uint64_t state;
};

/*
 * Returns a generator for a seed and a stream number. The streams of one seed
 * are independent, so give each use its own: drawing more arrival times then
 * leaves the prompt lengths as they were.
 */
struct random random_stream(uint64_t seed, uint64_t stream);

/* Draws an integer uniformly from low to high, both included. */
int64_t random_between(struct random *random, int64_t low, int64_t high);

/* Draws a number uniformly from above 0 to below 1. */
double random_unit(struct random *random);

/* Draws from the normal distribution with mean 0 and deviation 1. */
double random_normal(struct random *random);

/*
 * Draws from the gamma distribution with mean 1 and variance 1 / shape. The
 * shape must be above 0, and 1 gives the exponential distribution.
 */
double random_gamma(struct random *random, double shape);

#endif
