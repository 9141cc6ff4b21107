#include "score/metrics/tails.h"

#include <string.h>

#include "base/alloc.h"

/*
 * A latency's bucket is the leading bits of its float: the exponent, and
 * FRACTION_BITS more. The buckets reach from 1/16 ms to over four hours.
 */
enum {
	FRACTION_BITS = 5,
	DROPPED_BITS = 23 - FRACTION_BITS,
	FIRST_BUCKET = (127 - 4) << FRACTION_BITS,
	OCTAVES = 28,
	PER_OCTAVE = 1 << FRACTION_BITS,
	BUCKETS = OCTAVES * PER_OCTAVE,
};

struct tail {
	int64_t count;
	double max_ms;
	int64_t *octaves[OCTAVES]; /* each one's counts; NULL while it has none
				    */
};

struct tail_point {
	struct tail tails[TAIL_KINDS];
};

static int64_t *counts_of(struct tail *tail, size_t octave)
{
	if (!tail->octaves[octave])
		tail->octaves[octave] = xcalloc(PER_OCTAVE, sizeof(int64_t));
	return tail->octaves[octave];
}

static inline void tail_add(struct tail *tail, double ms)
{
	float rough = (float)ms;
	uint32_t bits;

	memcpy(&bits, &rough, sizeof(bits));

	int64_t place = (int64_t)(bits >> DROPPED_BITS) - FIRST_BUCKET;
	size_t bucket = (size_t)min64(BUCKETS - 1, max64(0, place));

	counts_of(tail, bucket / PER_OCTAVE)[bucket % PER_OCTAVE]++;
	tail->count++;
	if (ms > tail->max_ms)
		tail->max_ms = ms;
}

static void tail_merge(struct tail *into, const struct tail *from)
{
	into->count += from->count;
	into->max_ms = fmax(into->max_ms, from->max_ms);
	for (size_t octave = 0; octave < OCTAVES; octave++) {
		if (!from->octaves[octave])
			continue;

		int64_t *counts = counts_of(into, octave);

		for (size_t i = 0; i < PER_OCTAVE; i++)
			counts[i] += from->octaves[octave][i];
	}
}

static void point_free(struct tail_point *point)
{
	for (size_t kind = 0; point && kind < TAIL_KINDS; kind++)
		for (size_t octave = 0; octave < OCTAVES; octave++)
			if (point->tails[kind].octaves[octave])
				free(point->tails[kind].octaves[octave]);
	free(point);
}

static double middle_of_bucket_ms(uint32_t bucket)
{
	uint32_t bits = (2 * (bucket + FIRST_BUCKET) + 1) << (DROPPED_BITS - 1);
	float ms;

	memcpy(&ms, &bits, sizeof(ms));
	return ms;
}

/* Adds one point to another, which may be NULL, and frees the first. */
static void merge_point(struct tail_point **into, struct tail_point *from)
{
	if (!*into) {
		*into = from;
		return;
	}
	for (size_t kind = 0; kind < TAIL_KINDS; kind++)
		tail_merge(&(*into)->tails[kind], &from->tails[kind]);
	point_free(from);
}

/* Moves on to the next round length, which is a multiple of the last. */
static void lengthen(struct tails *tails)
{
	static const int64_t round_seconds[] = { 1,   2,   10,	 20,  60,
						 120, 600, 1200, 3600 };
	size_t factor = 2;

	for (size_t i = 0; i + 1 < COUNT_OF(round_seconds); i++)
		if (tails->interval_ns == round_seconds[i] * NS_PER_SECOND)
			factor = (size_t)(round_seconds[i + 1] /
					  round_seconds[i]);
	for (size_t i = 1; i < TAIL_POINTS; i++) {
		if (tails->points[i])
			merge_point(&tails->points[i / factor],
				    tails->points[i]);
		tails->points[i] = NULL;
	}
	tails->interval_ns *= (int64_t)factor;
}

void tails_fit(struct tails *tails, int64_t end_ns, int64_t points)
{
	if (!tails->interval_ns)
		tails->interval_ns = NS_PER_SECOND;
	while (divide_up(end_ns, tails->interval_ns) > points)
		lengthen(tails);
	tails->end_ns = min64(tails->interval_ns, INT64_MAX / TAIL_POINTS) *
			TAIL_POINTS;
}

void tails_add(struct tails *tails, int64_t arrival_ns, double ttft_ms,
	       double tpot_ms)
{
	if (arrival_ns >= tails->end_ns)
		tails_fit(tails, arrival_ns + 1, TAIL_POINTS);

	struct tail_point **point =
		&tails->points[arrival_ns / tails->interval_ns];

	if (!*point)
		*point = xcalloc(1, sizeof(**point));
	tail_add(&(*point)->tails[TAIL_TTFT], ttft_ms);
	if (tpot_ms != UNSET)
		tail_add(&(*point)->tails[TAIL_TPOT], tpot_ms);
}

double tails_p99_ms(const struct tails *tails, size_t point,
		    enum tail_kind kind)
{
	if (!tails->points[point] || !tails->points[point]->tails[kind].count)
		return NAN;

	const struct tail *tail = &tails->points[point]->tails[kind];
	int64_t above = tail->count - 1 - percentile_index(tail->count, 99);

	/* The greatest sample is known exactly. */
	if (above == 0)
		return tail->max_ms;
	for (uint32_t bucket = BUCKETS - 1;; bucket--) {
		const int64_t *counts = tail->octaves[bucket / PER_OCTAVE];

		if (counts)
			above -= counts[bucket % PER_OCTAVE];
		if (above < 0)
			return fmin(tail->max_ms, middle_of_bucket_ms(bucket));
	}
}

void tails_release(struct tails *tails)
{
	for (size_t i = 0; i < TAIL_POINTS; i++)
		point_free(tails->points[i]);
}
