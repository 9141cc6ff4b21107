/*
 * A heap is an intrusive priority queue: an object joins it through a struct
 * heap_node that it embeds, and nothing is allocated. Replay uses heaps for its
 * waiting queues and eviction order.
 *
 * The node with the least key leaves first, and among equal keys the one with
 * the least tie, a second number that only breaks ties. Where the order
 * matters, callers give no two nodes the same key and tie, so that the order
 * never depends on earlier operations. Nodes that are added in rising order
 * cost no more than in a linked list.
 */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * All zeros is a node that is in no heap. Only heap_set() may change key and
 * tie while the node is in one.
 */
struct heap_node {
	int64_t key, tie;
	struct heap_node *child, *sibling;

	/* The pointer that points at this node; NULL if it is in no heap. */
	struct heap_node **link;
};

/*
 * All zeros is an empty heap. Its first node points back at it, so the struct
 * must not be moved or copied while it holds a node.
 */
struct heap {
	/* The least node, or NULL when the heap is empty. */
	struct heap_node *first;

	size_t count;

	/* The last of the nodes lately added in rising order, or NULL. */
	struct heap_node *tail;
};

/*
 * Gives the node this key and tie, and adds it to the heap, or moves it if it
 * is there already. The node must not be in another heap.
 */
void heap_set(struct heap *heap, struct heap_node *node, int64_t key,
	      int64_t tie);

/* Returns whether the node is in any heap. */
static inline bool heap_holds(const struct heap_node *node)
{
	return node->link != NULL;
}

/* Removes a node that is known to be in this heap. */
void heap_remove_held(struct heap *heap, struct heap_node *node);

/* Removes the node from this heap. Does nothing if it is in no heap. */
static inline void heap_remove(struct heap *heap, struct heap_node *node)
{
	if (heap_holds(node))
		heap_remove_held(heap, node);
}

/*
 * Removes and returns the least node if its key is at most limit. Otherwise
 * returns NULL.
 */
static inline struct heap_node *heap_pop_until(struct heap *heap, int64_t limit)
{
	struct heap_node *first = heap->first;

	if (!first || first->key > limit)
		return NULL;
	heap_remove_held(heap, first);
	return first;
}

/* Removes and returns the least node, or returns NULL if there is none. */
static inline struct heap_node *heap_pop(struct heap *heap)
{
	return heap_pop_until(heap, INT64_MAX);
}

#endif
