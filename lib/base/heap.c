/*
 * A pairing heap. Queues, caches and batches mostly grow at their far end, so a
 * node that comes after the tail becomes its child: the tree is then a chain.
 */
#include "base/heap.h"

static bool precedes(const struct heap_node *a, const struct heap_node *b)
{
	return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

/* Points a link at a node, which may be NULL, and the node back at the link. */
static void set_link(struct heap_node **link, struct heap_node *node)
{
	*link = node;
	if (node)
		node->link = link;
}

static void add_child(struct heap_node *parent, struct heap_node *child)
{
	set_link(&child->sibling, parent->child);
	set_link(&parent->child, child);
}

/* Joins two trees. The caller sets the sibling and the link of the new root. */
static struct heap_node *meld(struct heap_node *a, struct heap_node *b)
{
	if (precedes(b, a)) {
		add_child(b, a);
		return b;
	}
	add_child(a, b);
	return a;
}

/* Joins siblings in pairs from the left, then all the pairs from the right. */
static struct heap_node *meld_siblings(struct heap_node *node)
{
	struct heap_node *pairs = NULL;

	while (node->sibling) {
		struct heap_node *rest = node->sibling->sibling;
		struct heap_node *pair = meld(node, node->sibling);

		if (!rest) {
			node = pair;
			break;
		}
		pair->sibling = pairs;
		pairs = pair;
		node = rest;
	}
	while (pairs) {
		struct heap_node *pair = pairs;

		pairs = pair->sibling;
		node = meld(pair, node);
	}
	return node;
}

void heap_set(struct heap *heap, struct heap_node *node, int64_t key,
	      int64_t tie)
{
	heap_remove(heap, node);
	*node = (struct heap_node){ .key = key, .tie = tie };
	heap->count++;
	if (heap->tail && !precedes(node, heap->tail)) {
		add_child(heap->tail, node);
		heap->tail = node;
		return;
	}
	set_link(&heap->first, heap->first ? meld(heap->first, node) : node);
	if (!heap->tail)
		heap->tail = node;
}

void heap_remove_held(struct heap *heap, struct heap_node *node)
{
	struct heap_node *replacement = node->sibling;

	if (node->child) {
		replacement = meld_siblings(node->child);
		set_link(&replacement->sibling, node->sibling);
	}
	set_link(node->link, replacement);
	node->link = NULL;
	heap->count--;
	if (heap->tail == node)
		heap->tail = NULL;
}
