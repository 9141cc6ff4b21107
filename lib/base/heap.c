/*
 * A pairing heap. Queues, caches and batches mostly grow at their far end, so a
 * node that comes after the tail becomes its child: the tree is then a chain.
 */
#include "base/heap.h"

static bool precedes(const struct heap_node *a, const struct heap_node *b)
{
	return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

/* Accepts NULL for the node. */
static void point(struct heap_node **link, struct heap_node *node)
{
	*link = node;
	if (node)
		node->link = link;
}

static void adopt(struct heap_node *parent, struct heap_node *child)
{
	point(&child->sibling, parent->child);
	point(&parent->child, child);
}

/* Joins two trees. The caller sets the sibling and the link of the new root. */
static struct heap_node *meld(struct heap_node *a, struct heap_node *b)
{
	if (precedes(b, a)) {
		adopt(b, a);
		return b;
	}
	adopt(a, b);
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
	*node = (struct heap_node){ key, tie };
	heap->count++;
	if (heap->tail && !precedes(node, heap->tail)) {
		adopt(heap->tail, node);
		heap->tail = node;
		return;
	}
	point(&heap->first, heap->first ? meld(heap->first, node) : node);
	if (!heap->tail)
		heap->tail = node;
}

void heap_remove_held(struct heap *heap, struct heap_node *node)
{
	struct heap_node *heir = node->sibling;

	if (node->child) {
		heir = meld_siblings(node->child);
		point(&heir->sibling, node->sibling);
	}
	point(node->link, heir);
	node->link = NULL;
	heap->count--;
	if (heap->tail == node)
		heap->tail = NULL;
}
