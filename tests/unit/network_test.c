/*
 * This tests the network's fair sharing of links: on a case worked by hand, and
 * against a naive model that takes many small steps of time.
 */
#include "base/random.h"
#include "check.h"
#include "replay/cluster/network.h"

enum {
	PORTS = 3,
	FLOWS = 12
};

struct transfer {
	int64_t start_ns, alone_ns;
	size_t sender, receiver;
	int64_t end_ns;
	struct flow flow;
};

/* Sends the transfers, which are in order of start, and sets their ends. */
static void run(struct transfer *transfers, size_t count)
{
	struct clock clock = { 0 };
	struct network network;

	network_init(&network, PORTS, PORTS, &clock);
	for (struct transfer *next = transfers;
	     next < transfers + count || network.flows;) {
		if (network.flows &&
		    (next == transfers + count ||
		     clock_next_ns(&clock) <= next->start_ns)) {
			clock_advance(&clock);
			CONTAINER_OF(network_finish(&network), struct transfer,
				     flow)
				->end_ns = clock.now_ns;
			continue;
		}
		clock.now_ns = next->start_ns;
		network_send(&network, &next->flow, next->sender,
			     next->receiver, next->alone_ns);
		next++;
	}
	network_release(&network);
	clock_release(&clock);
}

/* Three share sender 0, which leaves the fourth two thirds of receiver 0. */
static void test_spare_speed_is_used(void)
{
	struct transfer transfers[] = { { 0, 300, 0, 0 },
					{ 0, 300, 0, 1 },
					{ 0, 300, 0, 1 },
					{ 0, 300, 1, 0 } };

	run(transfers, COUNT_OF(transfers));
	CHECK_EQUAL(transfers[0].end_ns, 900);
	CHECK_EQUAL(transfers[2].end_ns, 900);
	CHECK_EQUAL(transfers[3].end_ns, 450);
}

/*
 * Finds the fair rates naively: it raises them all together in small steps, and
 * stops each when one of its links is full.
 */
static void fill(const struct transfer *transfers, const bool *active,
		 double *rates)
{
	double used[2][PORTS] = { 0 };

	for (size_t i = 0; i < FLOWS; i++)
		rates[i] = 0;
	for (int round = 0; round < 400; round++) {
		for (size_t i = 0; i < FLOWS; i++) {
			double *ends[] = { &used[0][transfers[i].sender],
					   &used[1][transfers[i].receiver] };

			if (!active[i] || fmax(*ends[0], *ends[1]) > 0.999)
				continue;
			rates[i] += 0.0025;
			*ends[0] += 0.0025;
			*ends[1] += 0.0025;
		}
	}
}

static void test_random(uint64_t seed)
{
	const int64_t tick_ns = 1000;
	struct random random = random_stream(seed, 0);
	struct transfer transfers[FLOWS] = { 0 };
	double done_ns[FLOWS] = { 0 };
	size_t left = FLOWS;

	for (size_t i = 0; i < FLOWS; i++) {
		transfers[i].start_ns = (int64_t)i * 30 * tick_ns;
		transfers[i].alone_ns =
			random_between(&random, 100, 300) * tick_ns;
		transfers[i].sender =
			(size_t)random_between(&random, 0, PORTS - 1);
		transfers[i].receiver =
			(size_t)random_between(&random, 0, PORTS - 1);
	}
	run(transfers, FLOWS);
	for (int64_t now_ns = 0; left; now_ns += tick_ns) {
		bool active[FLOWS];
		double rates[FLOWS];

		for (size_t i = 0; i < FLOWS; i++)
			active[i] = transfers[i].start_ns <= now_ns &&
				    done_ns[i] < (double)transfers[i].alone_ns;
		fill(transfers, active, rates);
		for (size_t i = 0; i < FLOWS; i++) {
			done_ns[i] += rates[i] * (double)tick_ns;
			if (!active[i] ||
			    done_ns[i] < (double)transfers[i].alone_ns)
				continue;
			SUBJECT("seed %llu, flow %zu", (unsigned long long)seed,
				i);
			CHECK(llabs(transfers[i].end_ns - now_ns) <
			      now_ns / 50);
			left--;
		}
	}
}

int main(void)
{
	test_spare_speed_is_used();
	for (uint64_t seed = 0; seed < 10; seed++)
		test_random(seed);
	return EXIT_SUCCESS;
}
