#include "base/logarithm.h"

#include <stdint.h>
#include <string.h>

#include "base/number.h"

enum {
	FRACTION_BITS = 52,
	EXPONENT_BIAS = 1023
};

static double power_of_two(int exponent)
{
	uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
	double power;

	memcpy(&power, &bits, sizeof(power));
	return power;
}

/* With x scaled to near 1, ln x = 2 atanh((x - 1) / (x + 1)) converges fast. */
double portable_log2(double x)
{
	double rounded_up = x * 1.4142135623730951;
	uint64_t bits;

	memcpy(&bits, &rounded_up, sizeof(bits));

	int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
	double near_one = x * power_of_two(-exponent);
	double t = (near_one - 1) / (near_one + 1);
	double u = t * t;
	double v = u * u;
	double even = 1 + v * (1.0 / 5 + v * (1.0 / 9 + v * (1.0 / 13)));
	double odd = 1.0 / 3 + v * (1.0 / 7 + v * (1.0 / 11 + v * (1.0 / 15)));

	return exponent + t * (even + u * odd) * (2 / LN_2);
}

/* Splits off a whole power of two, and sums the series of e^t for the rest. */
double portable_exp2(double x)
{
	double within = clamp(x, -1000, 1000);
	int whole = (int)(within + (within < 0 ? -0.5 : 0.5));
	double t = (within - whole) * LN_2;
	double u = t * t;
	double even =
		1 + u * (1.0 / 2 +
			 u * (1.0 / 24 +
			      u * (1.0 / 720 +
				   u * (1.0 / 40320 + u * (1.0 / 3628800)))));
	double odd =
		1 + u * (1.0 / 6 +
			 u * (1.0 / 120 +
			      u * (1.0 / 5040 +
				   u * (1.0 / 362880 + u * (1.0 / 39916800)))));

	return (even + t * odd) * power_of_two(whole);
}
