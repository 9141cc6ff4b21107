/*
 * A priority queue of nodes that are members of their owners. The least
 * (key, tie) leaves first; where order matters callers keep those pairs
 * distinct, so that it never depends on history. Nodes that come in rising
 * order cost no more than in a list. All zeros is an empty heap, and a loose
 * node.
 */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_node {
	int64_t key, tie;
	struct heap_node *child, *sibling;
	struct heap_node **link; /* what points here; NULL while loose */
};

/* It must not move while it holds a node. */
struct heap {
	struct heap_node *first; /* NULL when the heap is empty */
	size_t count;
	struct heap_node *tail; /* the end of the latest rising run, or NULL */
};

/* Adds the node, or moves it if it is in this heap already. */
void heap_set(struct heap *heap, struct heap_node *node, int64_t key,
	      int64_t tie);

static inline bool heap_holds(const struct heap_node *node)
{
	return node->link != NULL;
}

void heap_remove_held(struct heap *heap, struct heap_node *node);

/* Accepts a loose node. */
static inline void heap_remove(struct heap *heap, struct heap_node *node)
{
	if (heap_holds(node))
		heap_remove_held(heap, node);
}

/* Takes out the first node if its key is at most limit, or returns NULL. */
static inline struct heap_node *heap_pop_until(struct heap *heap, int64_t limit)
{
	struct heap_node *first = heap->first;

	if (!first || first->key > limit)
		return NULL;
	heap_remove_held(heap, first);
	return first;
}

static inline struct heap_node *heap_pop(struct heap *heap)
{
	return heap_pop_until(heap, INT64_MAX);
}

#endif
