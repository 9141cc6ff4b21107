/* Checks a tournament tree of every small size against a scan of its keys. */
#include "base/random.h"
#include "base/tournament.h"
#include "check.h"

enum {
	KEYS_MAX = 40
};

static size_t scan(const double *keys, size_t count, size_t from, double limit)
{
	while (from < count && keys[from] > limit)
		from++;
	return from;
}

static void try_size(size_t count)
{
	struct random random = random_stream(count, 0);
	struct tournament tournament;
	double keys[KEYS_MAX] = { 0 };

	tournament_init(&tournament, count);
	for (int round = 0; round < 500; round++) {
		size_t index =
			(size_t)random_between(&random, 0, (int64_t)count - 1);
		double limit = (double)random_between(&random, -6, 6);
		size_t winner = 0;

		keys[index] = (double)random_between(&random, -5, 5);
		tournament_set(&tournament, index, keys[index]);
		for (size_t i = 0; i < count; i++)
			winner = keys[i] < keys[winner] ? i : winner;
		CHECK(tournament_winner(&tournament) == winner);
		CHECK(tournament_least(&tournament) == keys[winner]);
		for (size_t from = 0; from <= count; from++)
			CHECK(tournament_next(&tournament, from, limit) ==
			      scan(keys, count, from, limit));
	}
	tournament_release(&tournament);
}

int main(void)
{
	for (size_t count = 1; count <= KEYS_MAX; count++) {
		SUBJECT("%zu keys", count);
		try_size(count);
	}
	return EXIT_SUCCESS;
}
