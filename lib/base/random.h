/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

struct random {
	uint64_t state;
};

/* The streams of one seed are independent: drawing on one moves no other. */
struct random random_stream(uint64_t seed, uint64_t stream);

/* Uniform from low to high, both included. */
int64_t random_between(struct random *random, int64_t low, int64_t high);

/* Uniform, above 0 and below 1. */
double random_unit(struct random *random);

/* Mean 0, deviation 1. */
double random_normal(struct random *random);

/* Mean 1, variance 1 / shape. Shape 1 is the exponential distribution. */
double random_gamma(struct random *random, double shape);

#endif
