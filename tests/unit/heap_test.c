/* Checks the heap, under random changes, against a scan of all its nodes. */
#include "base/heap.h"
#include "base/random.h"
#include "check.h"

enum {
	NODES = 64
};

struct item {
	struct heap_node node;
	int64_t key;
	bool held;
};

static void check_first(const struct heap *heap, const struct item *items)
{
	const struct item *least = NULL;
	size_t count = 0;

	for (const struct item *item = items; item < items + NODES; item++) {
		CHECK(heap_holds(&item->node) == item->held);
		count += item->held;
		if (item->held && (!least || item->key < least->key))
			least = item;
	}
	CHECK_EQUAL(heap->count, count);
	CHECK(heap->first == (least ? &least->node : NULL));
}

int main(void)
{
	struct random random = random_stream(1, 0);
	struct item items[NODES] = { 0 };
	struct heap heap = { 0 };

	for (int64_t step = 0; step < 200000; step++) {
		int64_t index = random_between(&random, 0, NODES - 1);
		int64_t action = random_between(&random, 0, 5);
		struct item *item = &items[index];

		SUBJECT("step %lld", (long long)step);
		if (action < 4) {
			/* Half of the keys rise, as a queue's do. */
			item->key = step;
			if (action >= 2)
				item->key -= random_between(&random, 0, 100);
			item->held = true;
			heap_set(&heap, &item->node, item->key, index);
		} else if (action == 4) {
			item->held = false;
			heap_remove(&heap, &item->node);
		} else if (heap.first) {
			CHECK(!heap_pop_until(&heap, heap.first->key - 1));
			((struct item *)heap_pop(&heap))->held = false;
		}
		check_first(&heap, items);
	}
	return EXIT_SUCCESS;
}
