/*
 * A rank's KV pool: a tree of cached token ranges in whole pages, and the free
 * tokens beside it. A request locks one node, and with it the path to the root;
 * its tokens beyond that node are private, taken from the pool and given back
 * by its scheduler. No operation's cost depends on a number of tokens or pages.
 */
#ifndef REPLAY_CACHE_RADIX_H
#define REPLAY_CACHE_RADIX_H

#include "base/heap.h"
#include "base/list.h"
#include "base/pool.h"
#include "record/engine_spec.h"
#include "replay/cache/prefix_index.h"

enum eviction {
	/*
	 * SGLang's: whole leaves, by when they were last matched or committed.
	 */
	EVICT_LEAVES,
	/*
	 * A free queue's: pages, by when they were unlocked, a range's last
	 * page first. No page is unlocked before one below it, so the head of
	 * that queue is always the end of a leaf.
	 */
	EVICT_PAGES,
};

struct radix_node {
	/* The tokens on the path from the root, its own included. */
	int64_t end;

	/* The rest is the cache's own. */
	struct radix_node *parent;
	/*
	 * Any that passes through the node; NULL if none will ever be compared.
	 */
	struct prompt *prompt;
	int64_t stamp;
	int64_t filled_by; /* the number of a pass */
	uint32_t copies;   /* beyond the first, that requests have computed */
	uint32_t children;
	uint32_t locks; /* requests that hold it, and its locked children */
	bool indexed;	/* by its first page */
	struct hash_node by_first_page;
	struct heap_node by_age;
	struct link link;
	uint32_t recounted_children, recounted_locks;
};

struct radix_cache {
	struct kv_spec spec;
	enum eviction eviction;
	int64_t free_tokens;
	int64_t cached_tokens, evictable_tokens, copied_tokens;
	int64_t evicted_tokens; /* so far */

	/*
	 * Unless NULL, is told what the tree gains and loses. Set while empty.
	 */
	struct prefix_index *holders;
	size_t number; /* among them */

	int64_t clock;
	struct radix_node root;
	struct link nodes;
	struct pool spare_nodes;
	size_t node_count;
	struct hash_table children;
	struct heap leaves; /* those that are not locked */
};

void radix_init(struct radix_cache *cache, const struct kv_spec *spec,
		enum eviction eviction);
void radix_release(struct radix_cache *cache);

/*
 * The longest cached prefix of at most limit tokens; the root if there is none.
 * Lock it before anything is evicted.
 */
struct radix_node *radix_match(struct radix_cache *cache,
			       const struct prompt *prompt, int64_t limit);

/*
 * Its length, among pages that passes up to this one filled. Changes nothing.
 */
int64_t radix_peek(const struct radix_cache *cache, const struct prompt *prompt,
		   int64_t limit, int64_t pass);

/*
 * Before a request gives up this node and waits again: lets it find the private
 * pages of its prompt.
 */
void radix_reveal(struct radix_cache *cache, struct radix_node *held,
		  struct prompt *prompt);

/* What locking the node would take from the available tokens. */
int64_t radix_unlocked_tokens(const struct radix_node *node);

void radix_lock(struct radix_cache *cache, struct radix_node *node);
void radix_unlock(struct radix_cache *cache, struct radix_node *node);

/*
 * Unlocks a request's node for good, and frees a copy of each range on its path
 * that has one.
 */
void radix_leave(struct radix_cache *cache, struct radix_node *node);

/*
 * Caches the whole pages among a request's first tokens, and moves its lock
 * from held to the node that it returns. Those that the tree has already are
 * freed; but under EVICT_PAGES, which merges nothing, one that is in use stays
 * as a copy.
 */
struct radix_node *radix_commit(struct radix_cache *cache,
				struct radix_node *held, struct prompt *prompt,
				int64_t tokens, int64_t filled_by);

/* Evicts, oldest first, until this much is free or nothing is left. */
void radix_evict_until(struct radix_cache *cache, int64_t free_tokens);

/*
 * Private pages. Taking evicts as needed, and must not exceed what is
 * available.
 */
void radix_take(struct radix_cache *cache, int64_t tokens);
void radix_give(struct radix_cache *cache, int64_t tokens);

/*
 * Recounts everything, given every lock that requests hold and their private
 * tokens.
 */
void radix_check(struct radix_cache *cache, struct radix_node *const *held,
		 size_t count, int64_t private_tokens);

static inline int64_t radix_available(const struct radix_cache *cache)
{
	return cache->free_tokens + cache->evictable_tokens;
}

#endif
