/*
 * A tournament tree is a fixed array of keys in which the least key, or the
 * next key within a limit, is quick to find. Routers use one to pick the least
 * loaded of many workers. Changing a key and searching both take time in
 * proportion to the logarithm of the number of keys.
 */
#ifndef BASE_TOURNAMENT_H
#define BASE_TOURNAMENT_H

#include <stddef.h>

struct tournament {
	size_t count;

	/* The number of keys, rounded up to a power of two. */
	size_t leaves;

	/*
	 * Node 1 is the root, and node i holds the lesser of nodes 2i and 2i +
	 * 1. The keys start at nodes[leaves].
	 */
	double *nodes;
};

/* Allocates a tree of count keys, which all start at 0. */
void tournament_init(struct tournament *tournament, size_t count);

/* Frees the tree's memory. Accepts a struct of all zeros. */
void tournament_release(struct tournament *tournament);

/* Changes the key at an index. The key must be finite. */
void tournament_set(struct tournament *tournament, size_t index, double key);

/*
 * Returns the first index, starting at from, whose key is at most limit.
 * Returns tournament->count if there is none.
 */
size_t tournament_next(const struct tournament *tournament, size_t from,
		       double limit);

/* Returns the key at an index. */
static inline double tournament_key(const struct tournament *tournament,
				    size_t index)
{
	return tournament->nodes[tournament->leaves + index];
}

/* Returns the least of all the keys. */
static inline double tournament_least(const struct tournament *tournament)
{
	return tournament->nodes[1];
}

/* Returns the first index that has the least key. */
static inline size_t tournament_winner(const struct tournament *tournament)
{
	return tournament_next(tournament, 0, tournament_least(tournament));
}

#endif
