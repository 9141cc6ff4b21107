#include "replay/rank/yields.h"

#include "base/alloc.h"
#include "base/hash.h"

/*
 * Each pass has a draw between 0 and 1, and accepts the drafts whose chance is
 * above it. The draws go round in steps of the golden ratio, here a ratio of
 * Fibonacci numbers, which spreads them as evenly as can be. The first draws
 * after restarts go round in steps near the square root of 2, which has no
 * rhythm in common with it.
 */
enum {
	PERIOD = 610,
	DRAW_STRIDE = 377,
	/* This many passes move the draw by 253 / 610, or 0.415. */
	RESTART_STRIDE = 389
};

enum {
	/*
	 * Luck takes about this many passes to spend, at most. They cannot be
	 * part of a stretch, and more would do little to break up waves.
	 */
	LUCK_PASSES_MAX = 16
};

struct yields *yields_new(const struct speculation_spec *spec)
{
	struct yields *yields = xcalloc(1, sizeof(*yields));

	yields->spec = spec;
	yields->period = PERIOD;
	if (spec->yields.count)
		yields->period = (int64_t)spec->yields.count;
	return yields;
}

void yields_free(struct yields *yields)
{
	if (!yields)
		return;
	for (size_t i = 0; i < COUNT_OF(yields->totals); i++)
		free(yields->totals[i]);
	free(yields);
}

static int64_t yield_at(const struct speculation_spec *spec, int64_t drafts,
			int64_t phase)
{
	double draw = ((double)(phase * DRAW_STRIDE % PERIOD) + 0.5) / PERIOD;
	int64_t accepted = 0;

	if (spec->yields.count)
		return min64(spec->yields.items[phase], drafts + 1);
	while (accepted < drafts && draw < spec->acceptance.items[accepted])
		accepted++;
	return accepted + 1;
}

void yields_tabulate(struct yields *yields, int64_t drafts)
{
	int64_t passes = yields->period + SPECULATION_STEPS_MAX;
	int32_t *totals = xcalloc((size_t)passes + 1, sizeof(*totals));

	for (int64_t i = 0; i < passes; i++)
		totals[i + 1] =
			totals[i] + (int32_t)yield_at(yields->spec, drafts,
						      i % yields->period);
	yields->totals[drafts] = totals;
}

int64_t yields_restart(const struct yields *yields, int64_t nth, int64_t phase)
{
	if (yields->spec->yields.count)
		return phase;
	return nth * RESTART_STRIDE % PERIOD;
}

/*
 * Returns a number from -1 to 1. It is 0 for the first request, and later ones
 * come in pairs that cancel, so that even a short run has the mean yield.
 */
static double even_draw(int64_t nth)
{
	double size =
		(double)(hash_mix((uint64_t)(nth + 1) / 2) >> 11) * 0x1p-52 - 1;

	if (!nth)
		return 0;
	return nth % 2 ? size : -size;
}

int64_t yields_luck(const struct yields *yields, int64_t nth, int64_t tokens,
		    int64_t drafts)
{
	const struct speculation_spec *spec = yields->spec;
	double mean = speculation_length(spec, drafts);
	double mean_square = 1;

	if (spec->yields.count)
		return 0;
	/* The ith accepted draft raises the yield's square by 2i + 1. */
	for (int64_t i = 1; i <= drafts; i++)
		mean_square +=
			(double)(2 * i + 1) * spec->acceptance.items[i - 1];

	double passes = (double)tokens / mean;
	double variance = max_real(0, mean_square - mean * mean) * passes;
	/* Half of its passes must be enough to gain it, or to lose it. */
	double most = min_real(mean - 1, (double)drafts + 1 - mean) *
		      min_real(passes / 2, LUCK_PASSES_MAX);

	return (int64_t)round(even_draw(nth) *
			      min_real(sqrt(3 * variance), most));
}
