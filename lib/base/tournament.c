#include "base/tournament.h"

#include <math.h>

#include "base/alloc.h"

void tournament_init(struct tournament *tournament, size_t count)
{
	size_t leaves = 1;

	while (leaves < count)
		leaves *= 2;
	*tournament = (struct tournament){
		.count = count,
		.leaves = leaves,
		.nodes = xcalloc(2 * leaves, sizeof(double)),
	};
	for (size_t i = count; i < leaves; i++)
		tournament_set(tournament, i, INFINITY);
}

void tournament_release(struct tournament *tournament)
{
	free(tournament->nodes);
}

void tournament_set(struct tournament *tournament, size_t index, double key)
{
	double *nodes = tournament->nodes;
	size_t node = tournament->leaves + index;

	for (; node > 1; node /= 2) {
		nodes[node] = key;
		key = nodes[node ^ 1] < key ? nodes[node ^ 1] : key;
	}
	nodes[node] = key;
}

size_t tournament_next(const struct tournament *tournament, size_t from,
		       double limit)
{
	const double *nodes = tournament->nodes;
	size_t node = from ? tournament->leaves + from : 1;

	if (from >= tournament->count)
		return tournament->count;
	/* Move right, to ever larger subtrees, until one has a low key. */
	while (nodes[node] > limit) {
		while (node % 2)
			node /= 2;
		if (!node) /* it climbed past the root */
			return tournament->count;
		node++;
	}
	/* Then descend to the leftmost such key in that subtree. */
	while (node < tournament->leaves) {
		node *= 2;
		if (nodes[node] > limit)
			node++;
	}
	return node - tournament->leaves;
}
