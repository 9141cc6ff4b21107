/*
 * usage: judge_test RUN.yaml
 * Checks predict_and_judge() against the M/D/1 queue. The file's deployment
 * must serve one request at a time in 10 ms, under a Poisson load, and its SLA
 * must ask 95% of the requests for a TTFT of 60 ms.
 */
#include "predict/judge.h"

#include "lowered.h"

enum {
	SEEDS = 5
};

/* Erlang's formula for the share that waits at most five service times. */
static double true_attainment(double utilisation)
{
	double sum = 0;

	for (int k = 0; k <= 5; k++) {
		double x = utilisation * (k - 5);

		sum += exp(-x) * pow(x, k) / tgamma(k + 1);
	}
	return (1 - utilisation) * sum;
}

static struct judgement judge(struct lowered *run, double utilisation,
			      int64_t seed, bool stop_early)
{
	struct goal goal = { .target = TARGET_MIN_GPUS,
			     .constraints.min_goodput_rps = UNSET };
	struct standard standard = { .goal = &goal,
				     .sla = run->prediction.sla };
	struct judgement judgement;
	struct error error = { 0 };

	SUBJECT("utilisation %g, seed %lld", utilisation, (long long)seed);
	run->config.traffic.load.requests_per_second = 100 * utilisation;
	run->config.traffic.load.seed = seed;
	require(predict_and_judge(&run->prediction, &standard, stop_early,
				  &judgement, &error),
		&error);
	json_decref(judgement.metrics);
	return judgement;
}

static void test_verdicts_are_true(struct lowered *run)
{
	CHECK(true_attainment(0.7) > 0.97 && true_attainment(0.8) < 0.92);
	for (int64_t seed = 0; seed < SEEDS; seed++) {
		struct verdict light = judge(run, 0.7, seed, true).verdict;

		CHECK(light.standing == STANDING_QUALIFIES && light.steady);
		CHECK(judge(run, 0.8, seed, true).verdict.standing ==
		      STANDING_MISSES);
	}
}

static void test_the_edge_stays_in_doubt(struct lowered *run)
{
	CHECK_NEAR(true_attainment(0.746), 0.95, 0.001);

	struct judgement edge = judge(run, 0.746, 1, true);

	CHECK(edge.verdict.standing == STANDING_MISSES);
	CHECK(!edge.verdict.steady);
	CHECK_EQUAL(edge.count, 160000);
}

static void test_a_clear_miss_is_cheap(struct lowered *run)
{
	struct judgement stopped = judge(run, 2, 1, true);
	struct judgement whole = judge(run, 2, 1, false);

	/* Ten seconds are 2,000 requests, of which 15% may miss. */
	CHECK(stopped.replayed > 300 && stopped.replayed < 350);
	CHECK_EQUAL(whole.replayed, 2000);
	CHECK_EQUAL(stopped.count, whole.count);
	CHECK(stopped.verdict.cause == CAUSE_FIRST_TOKEN);
	CHECK(whole.verdict.cause == CAUSE_FIRST_TOKEN);
}

int main(int argc, char **argv)
{
	struct compile_cache cache = { 0 };

	CHECK(argc == 2);

	struct lowered *run = lower_file(argv[1], &cache);

	test_verdicts_are_true(run);
	test_the_edge_stays_in_doubt(run);
	test_a_clear_miss_is_cheap(run);
	lowered_free(run);
	compile_cache_release(&cache);
	return EXIT_SUCCESS;
}
