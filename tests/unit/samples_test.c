/* Percentiles of 0, 1, 2, ... in any order are their own indexes. */
#include "check.h"
#include "score/metrics/samples.h"

static void test_shuffled_range(int64_t count, double tolerance)
{
	static const double percents[PERCENTILES] = { 50, 75, 90, 95, 99 };
	struct samples samples = { 0 };
	double n = (double)count;

	SUBJECT("%lld samples", (long long)count);
	/* A prime stride visits every value once. */
	for (int64_t i = 0; i < count; i++)
		samples_add(&samples, (double)(i * 1000003 % count));

	struct distribution distribution = samples_describe(&samples);

	CHECK_EQUAL(distribution.min, 0);
	CHECK_EQUAL(distribution.max, n - 1);
	CHECK_EQUAL(distribution.mean, (n - 1) / 2);
	CHECK_NEAR(distribution.std, sqrt((n * n - 1) / 12), 1e-9);
	for (size_t i = 0; i < PERCENTILES; i++)
		CHECK_NEAR(distribution.percentiles[i],
			   floor((n - 1) * percents[i] / 100 + 0.5), tolerance);
	CHECK(samples.exact.capacity <= SAMPLES_EXACT);
	samples_release(&samples);
}

int main(void)
{
	for (int64_t count = 1; count < 300; count++)
		test_shuffled_range(count, 0);
	test_shuffled_range(1000000, 0);
	test_shuffled_range(2500000, 0.001);
	return EXIT_SUCCESS;
}
