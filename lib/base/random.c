#include "base/random.h"

#include <math.h>

#include "base/hash.h"

struct random random_stream(uint64_t seed, uint64_t stream)
{
	return (struct random){ .state = hash_pair(seed, stream) };
}

static uint64_t next_bits(struct random *random)
{
	random->state += UINT64_C(0x9e3779b97f4a7c15);
	return hash_mix(random->state);
}

int64_t random_between(struct random *random, int64_t low, int64_t high)
{
	/* Spans are far below 2^64, so the remainder has no visible bias. */
	return low + (int64_t)(next_bits(random) % (uint64_t)(high - low + 1));
}

double random_unit(struct random *random)
{
	return ((double)(next_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method. */
double random_normal(struct random *random)
{
	for (;;) {
		double x = 2 * random_unit(random) - 1;
		double y = 2 * random_unit(random) - 1;
		double square = x * x + y * y;

		if (square < 1)
			return x * sqrt(-2 * log(square) / square);
	}
}

/* Marsaglia and Tsang's method, for scale 1 and a shape of 1 or more. */
static double standard_gamma(struct random *random, double shape)
{
	double d = shape - 1.0 / 3;

	for (;;) {
		double x = random_normal(random);
		double root = 1 + x / sqrt(9 * d);
		double v = root * root * root;

		if (v > 0 &&
		    log(random_unit(random)) < x * x / 2 + d * (1 - v + log(v)))
			return d * v;
	}
}

double random_gamma(struct random *random, double shape)
{
	if (shape == 1)
		return -log(random_unit(random));
	if (shape > 1)
		return standard_gamma(random, shape) / shape;

	double boosted = standard_gamma(random, shape + 1);

	return boosted * pow(random_unit(random), 1 / shape) / shape;
}
