#include "base/heap.h"

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

static void put(struct heap_entry *entries, size_t index,
		struct heap_entry entry)
{
	entries[index] = entry;
	entry.node->place = index + 1;
}

/* Moves the hole at index up or down to where entry belongs, and fills it. */
static void settle(struct heap *heap, size_t index, struct heap_entry entry)
{
	struct heap_entry *entries = heap->entries.items;
	size_t count = heap->entries.count;

	while (index > 0 && precedes(&entry, &entries[(index - 1) / 2])) {
		put(entries, index, entries[(index - 1) / 2]);
		index = (index - 1) / 2;
	}
	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		if (child + 1 < count &&
		    precedes(&entries[child + 1], &entries[child]))
			child++;
		if (!precedes(&entries[child], &entry))
			break;
		put(entries, index, entries[child]);
	}
	put(entries, index, entry);
}

void heap_set(struct heap *heap, struct heap_node *node, int64_t key,
	      int64_t tie)
{
	if (!heap_holds(node)) {
		VECTOR_RESERVE(heap->entries, heap->entries.count + 1);
		node->place = ++heap->entries.count;
	}
	settle(heap, node->place - 1, (struct heap_entry){ key, tie, node });
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
	if (!heap_holds(node))
		return;

	size_t index = node->place - 1;
	size_t last = --heap->entries.count;

	node->place = 0;
	if (index != last)
		settle(heap, index, heap->entries.items[last]);
}

struct heap_node *heap_pop_until(struct heap *heap, int64_t limit)
{
	const struct heap_entry *first = heap_first(heap);

	if (!first || first->key > limit)
		return NULL;

	struct heap_node *node = first->node;

	heap_remove(heap, node);
	return node;
}

void heap_release(struct heap *heap)
{
	free(heap->entries.items);
	*heap = (struct heap){ 0 };
}
