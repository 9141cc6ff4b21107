/* Tests the statistics of samples, and the keys under which they go. */
#include "check.h"
#include "score/metrics/samples.h"

/* Percentiles of 0, 1, 2, ... in any order are their own indexes. */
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

/* The samples are 0 to 100, so each percentile equals its percent. */
static void test_keys_of_family(void)
{
	static const struct {
		const char *key;
		double value;
	} expected[] = {
		{ "mean_tpot_ms", 50 }, { "min_tpot_ms", 0 },
		{ "max_tpot_ms", 100 }, { "median_tpot_ms", 50 },
		{ "p75_tpot_ms", 75 },	{ "p90_tpot_ms", 90 },
		{ "p95_tpot_ms", 95 },	{ "p99_tpot_ms", 99 },
	};
	struct samples samples = { 0 };
	json_t *metrics = json_object();

	for (int ms = 0; ms <= 100; ms++)
		samples_add(&samples, ms);

	struct distribution distribution = samples_describe(&samples);

	metric_put_family(metrics, FAMILY_TPOT, &distribution);
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		SUBJECT("%s", expected[i].key);
		CHECK_EQUAL(json_number_at(metrics, expected[i].key),
			    expected[i].value);
	}
	CHECK_NEAR(json_number_at(metrics, "std_tpot_ms"), sqrt(850), 1e-9);
	json_decref(metrics);
	samples_release(&samples);
}

/* A metric without a row would abort, and two with one key would collide. */
static void test_each_metric_has_its_own_key(void)
{
	json_t *metrics = json_object();

	for (enum metric metric = METRIC_NONE + 1; metric < METRICS; metric++) {
		SUBJECT("%s", metric_key(metric));
		CHECK(!metric_get_json(metrics, metric));
		metric_put(metrics, metric, 1);
	}
	json_decref(metrics);
}

int main(void)
{
	test_keys_of_family();
	test_each_metric_has_its_own_key();
	for (int64_t count = 1; count < 300; count++)
		test_shuffled_range(count, 0);
	test_shuffled_range(1000000, 0);
	test_shuffled_range(2500000, 0.001);
	return EXIT_SUCCESS;
}
