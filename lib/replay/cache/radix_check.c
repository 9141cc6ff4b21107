/* This recounts a whole cache for --check, to find leaks and stale sums. */
#include "replay/cache/radix.h"

#include "base/invariant.h"

static void check_counts(struct radix_node *node)
{
	INVARIANT(node->children == node->recounted_children);
	INVARIANT(node->locks == node->recounted_locks);
	INVARIANT(heap_holds(&node->by_age) ==
		  (node->parent && !node->children && !node->locks));
	node->recounted_children = node->recounted_locks = 0;
}

/* What a recount finds of one kind of keep. */
struct keep_sums {
	int64_t cost, evictable;
};

static void count_keep(struct keep_sums *sums, const struct keep *keep)
{
	INVARIANT(list_linked(&keep->link) == (keep->present && !keep->pins));
	sums->cost += keep->cost;
	if (!keep->pins)
		sums->evictable += keep->cost;
}

/* Checks a store's own pool, or else adds its sums to those of the main one. */
static void check_store(const struct keep_store *store, struct keep_sums sums,
			int64_t outside, struct keep_sums *in_main)
{
	if (!store->own_size) {
		in_main->cost += sums.cost;
		in_main->evictable += sums.evictable;
		return;
	}
	INVARIANT(store->own.free >= 0 &&
		  store->own.evictable == sums.evictable);
	INVARIANT(store->own.free + sums.cost + outside == store->own_size);
}

/* Recounts the keeps, and returns the sums of those in the main pool. */
static struct keep_sums check_keeps(const struct radix_cache *cache,
				    struct kv_amount outside)
{
	struct keep_sums windows = { 0 };
	struct keep_sums states = { 0 };
	struct keep_sums in_main = { 0 };

	list_for_each(link, &cache->nodes) {
		const struct radix_node *node =
			CONTAINER_OF(link, struct radix_node, link);

		if (!node->keeps)
			continue;
		INVARIANT(node->locks || !node->keeps->window.pins);
		count_keep(&windows, &node->keeps->window);
		count_keep(&states, &node->keeps->state);
	}
	check_store(&cache->windows, windows, outside.window_tokens, &in_main);
	check_store(&cache->states, states, outside.state_slots, &in_main);
	return in_main;
}

void radix_check(struct radix_cache *cache, struct radix_node *const *held,
		 size_t count, struct kv_amount outside)
{
	struct keep_sums keeps = check_keeps(cache, outside);
	int64_t cached = 0;
	int64_t evictable = keeps.evictable;
	int64_t copied = 0;

	for (size_t i = 0; i < count; i++)
		held[i]->recounted_locks++;
	list_for_each(link, &cache->nodes) {
		struct radix_node *node =
			CONTAINER_OF(link, struct radix_node, link);

		INVARIANT(radix_own_tokens(node) > 0);
		INVARIANT(node->end ==
			  round_down(node->end, cache->spec.block_size));
		node->parent->recounted_children++;
		if (node->locks)
			node->parent->recounted_locks++;
		else
			evictable += radix_own_tokens(node);
		INVARIANT(node->locks || !node->copies);
		copied += node->copies * radix_own_tokens(node);
		cached += radix_own_tokens(node);
	}
	check_counts(&cache->root);
	list_for_each(link, &cache->nodes)
		check_counts(CONTAINER_OF(link, struct radix_node, link));
	INVARIANT(cached == cache->cached_tokens &&
		  copied == cache->copied_tokens);
	INVARIANT(evictable == cache->room.evictable);
	/* Every token is in exactly one state, so a leak shows in the sum. */
	INVARIANT(cache->room.free + cached + copied + keeps.cost +
			  outside.tokens ==
		  cache->spec.tokens);
}
