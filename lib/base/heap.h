/*
 * A priority queue of nodes that are members of their owners. The least
 * (key, tie) leaves first; callers keep those pairs distinct, so that order
 * never depends on history. All zeros is an empty heap, and a loose node.
 */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct heap_node {
	size_t place; /* index + 1 */
};

struct heap_entry {
	int64_t key, tie;
	struct heap_node *node;
};

struct heap {
	VECTOR(struct heap_entry) entries;
};

/* Adds the node, or moves it if it is in this heap already. */
void heap_set(struct heap *heap, struct heap_node *node, int64_t key,
	      int64_t tie);

/* Accepts a loose node. */
void heap_remove(struct heap *heap, struct heap_node *node);

/* Takes out the first node if its key is at most limit, or returns NULL. */
struct heap_node *heap_pop_until(struct heap *heap, int64_t limit);

void heap_release(struct heap *heap);

static inline struct heap_node *heap_pop(struct heap *heap)
{
	return heap_pop_until(heap, INT64_MAX);
}

static inline size_t heap_count(const struct heap *heap)
{
	return heap->entries.count;
}

/* NULL when the heap is empty. Valid until the heap changes. */
static inline const struct heap_entry *heap_first(const struct heap *heap)
{
	return heap->entries.count ? heap->entries.items : NULL;
}

static inline bool heap_holds(const struct heap_node *node)
{
	return node->place != 0;
}

#endif
