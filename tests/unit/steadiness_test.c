/*
 * Checks the outlook of a run against the M/M/1 queue, whose long run is known:
 * at a utilisation u, and in mean service times, a request's latency is
 * exponential with the mean 1 / (1 - u).
 */
#include "record/steadiness.h"

#include "base/random.h"
#include "check.h"

enum {
	SEEDS = 100
};

static const struct arrivals generated = { .open = true, .generated = true };
static const struct arrivals recorded = { .open = true };

/* One server that takes requests in order. Times are in milliseconds. */
struct queue {
	struct steadiness steadiness;
	struct sla sla;
	struct random random;
	double now_ms, free_ms;
};

static struct queue queue_new(uint64_t seed, double ttft_ms)
{
	return (struct queue){
		.sla = { .ttft_ms = ttft_ms,
			 .itl_ms = UNSET,
			 .max_itl_ms = UNSET,
			 .e2e_ms = UNSET },
		.random = random_stream(seed, 0),
	};
}

/* Serves more requests, which take 1 ms on average. */
static void serve(struct queue *queue, int count, double utilisation)
{
	struct result_record result;
	double latency_ms[BOUNDS];

	flat_clear(&result_table, &result);
	result.status = TERMINAL_COMPLETED;
	result.output_length = 1;
	for (int i = 0; i < count; i++) {
		queue->now_ms += random_gamma(&queue->random, 1) / utilisation;
		queue->free_ms = fmax(queue->free_ms, queue->now_ms) +
				 random_gamma(&queue->random, 1);
		result.at.arrival_ns = ns_from_ms(queue->now_ms);
		result.at.first_token_ns = ns_from_ms(queue->free_ms);
		result.last_token_ns = result.at.first_token_ns;
		bounded_latencies(&result, latency_ms);
		steadiness_add(&queue->steadiness, &result,
			       sla_is_met(&queue->sla, &result) ? SLA_MET
								: SLA_MISSED,
			       latency_ms);
	}
}

static bool holds(struct interval range, double truth)
{
	return range.low <= truth && truth <= range.high;
}

/* Ranges that took requests as independent would hold a third of the time. */
static void test_ranges_hold_the_truth(void)
{
	int attainments = 0, means = 0;
	double widths = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct queue queue = queue_new(seed, 15);

		serve(&queue, 10000, 0.8);

		struct outlook outlook =
			steadiness_outlook(&queue.steadiness, generated);

		attainments += holds(outlook.attainment_range, 1 - exp(-3));
		means += holds(outlook.mean_ms[BOUND_TTFT], 5);
		widths += outlook.attainment_range.high -
			  outlook.attainment_range.low;
	}
	SUBJECT("%d and %d held", attainments, means);
	CHECK(attainments >= 90 && means >= 90);
	CHECK(widths / SEEDS < 0.12);
}

/* Returns for how many seeds a run's backlog is as given. */
static int count_seeds(double utilisation, int requests, enum backlog backlog)
{
	int seeds = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct queue queue = queue_new(seed, UNSET);

		serve(&queue, requests, utilisation);
		if (steadiness_outlook(&queue.steadiness, generated).backlog ==
		    backlog)
			seeds++;
	}
	SUBJECT("%d seeds at a utilisation of %g", seeds, utilisation);
	return seeds;
}

static void test_backlog(void)
{
	CHECK(count_seeds(0.5, 500, BACKLOG_BOUNDED) >= 90);
	CHECK(count_seeds(0.8, 5000, BACKLOG_BOUNDED) >= 90);
	CHECK(count_seeds(0.9, 2000, BACKLOG_GROWS) <= 2);
	CHECK(count_seeds(1.01, 2000, BACKLOG_BOUNDED) <= 5);
	CHECK(count_seeds(1.2, 2000, BACKLOG_GROWS) >= 95);
}

/* Work comes at 1.5 ms each millisecond, so the wait gains 0.5. */
static void test_growth(void)
{
	struct queue queue = queue_new(1, UNSET);

	serve(&queue, 20000, 1.5);
	CHECK_NEAR(
		steadiness_outlook(&queue.steadiness, generated).backlog_growth,
		0.5, 0.1);
}

static enum backlog trace_backlog(double first, double middle, double last)
{
	struct queue queue = queue_new(1, UNSET);

	serve(&queue, 2000, first);
	serve(&queue, 2000, middle);
	serve(&queue, 2000, last);
	return steadiness_outlook(&queue.steadiness, recorded).backlog;
}

static void test_traces(void)
{
	CHECK(trace_backlog(0.5, 0.5, 5) == BACKLOG_BOUNDED);
	CHECK(trace_backlog(0.5, 5, 0.4) == BACKLOG_BOUNDED);
	CHECK(trace_backlog(5, 0.5, 0.5) == BACKLOG_BOUNDED);
	CHECK(trace_backlog(1.2, 1.2, 1.2) == BACKLOG_GROWS);
	CHECK(trace_backlog(0.9, 1.5, 1.1) == BACKLOG_GROWS);
}

int main(void)
{
	test_ranges_hold_the_truth();
	test_backlog();
	test_growth();
	test_traces();
	return EXIT_SUCCESS;
}
