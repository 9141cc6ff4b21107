/*
 * A fixed row of keys, in which a change, or a search for a low key, costs the
 * logarithm of their number.
 */
#ifndef BASE_TOURNAMENT_H
#define BASE_TOURNAMENT_H

#include <stddef.h>

struct tournament {
	size_t count;
	size_t leaves; /* a power of two */
	double *nodes; /* node i is the lesser of nodes 2i and 2i + 1 */
};

/* Every key starts at 0, and must stay finite. */
void tournament_init(struct tournament *tournament, size_t count);
void tournament_release(struct tournament *tournament); /* accepts all zeros */

void tournament_set(struct tournament *tournament, size_t index, double key);

/* The first index from this one on with a key of at most limit, or count. */
size_t tournament_next(const struct tournament *tournament, size_t from,
		       double limit);

static inline double tournament_key(const struct tournament *tournament,
				    size_t index)
{
	return tournament->nodes[tournament->leaves + index];
}

static inline double tournament_least(const struct tournament *tournament)
{
	return tournament->nodes[1];
}

/* The first index with the least key. */
static inline size_t tournament_winner(const struct tournament *tournament)
{
	return tournament_next(tournament, 0, tournament_least(tournament));
}

#endif
