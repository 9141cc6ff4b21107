#include "compile/space/shuffle.h"

#include "base/hash.h"

/* The digits of a candidate's number: its points, and then its replicas. */
enum {
	DIGITS = SCOPES + ROLES
};

static int64_t radix_of(const struct space *space, size_t digit)
{
	if (digit < SCOPES)
		return space->sizes[digit];
	return max64(1, space->replicas[digit - SCOPES].count);
}

/*
 * Maps the numbers below a radix onto themselves, one to one. It permutes all
 * numbers of as many bits, and repeats until the result is below the radix,
 * which is known as cycle walking.
 */
static uint64_t scramble(uint64_t digit, uint64_t radix, uint64_t key)
{
	int bits = 1;

	while (UINT64_C(1) << bits < radix)
		bits++;
	do {
		digit = (digit * (key | 1) + (key >> 20)) &
			((UINT64_C(1) << bits) - 1);
		digit ^= digit >> (bits + 1) / 2;
	} while (digit >= radix);
	return digit;
}

/*
 * Scrambles each of n's digits in turn, by a hash of the others, as a Feistel
 * cipher does. Every step can be undone, so no candidate comes twice.
 */
struct candidate shuffle_pick(const struct space *space, int64_t n,
			      uint64_t seed)
{
	struct candidate candidate = { 0 };
	int64_t digits[DIGITS];

	for (size_t i = 0; i < DIGITS; i++) {
		digits[i] = n % radix_of(space, i);
		n /= radix_of(space, i);
	}
	for (size_t round = 0; round < (size_t)3 * DIGITS; round++) {
		size_t at = round % DIGITS;
		uint64_t radix = (uint64_t)radix_of(space, at);
		uint64_t hash = hash_pair(seed, round);

		for (size_t i = 0; radix > 1 && i < DIGITS; i++)
			if (i != at)
				hash = hash_pair(hash, (uint64_t)digits[i]);
		digits[at] =
			(int64_t)scramble((uint64_t)digits[at], radix, hash);
	}
	for (size_t i = 0; i < DIGITS; i++) {
		if (i < SCOPES)
			candidate.points[i] = digits[i];
		else if (space->replicas[i - SCOPES].count)
			candidate.replicas[i - SCOPES] = llround(domain_number(
				&space->replicas[i - SCOPES], digits[i]));
	}
	return candidate;
}
