/*
 * This is the KV memory of one rank (one scheduler of a worker), with its
 * prefix cache. It models both SGLang's radix cache and the block pools of vLLM
 * and TensorRT-LLM. Schedulers use it mostly through replay/rank/kv.h.
 *
 * Cached prefixes form a tree, in which each node is a range of tokens in whole
 * pages (blocks). A request locks one node, and with it the path to the root,
 * which then cannot be evicted. Its tokens beyond that node are private: its
 * scheduler takes them from the pool, and later commits them to the tree or
 * gives them back. Every amount is in tokens, and no operation's cost depends
 * on a number of tokens or pages.
 *
 * For a model with sliding windows or recurrent state, a node may also have
 * keeps (keep.h), in pools of their own or in the main one. They go when the
 * node does, or earlier. replay/rank/checkpoints.h decides which nodes get
 * them.
 *
 * A run is a piece of a prompt with one identity, and a prompt's last run is
 * text that no unrelated prompt has (prompt.h). A pass is one forward pass of
 * the model. A rank numbers its passes from 1.
 */
#ifndef REPLAY_CACHE_RADIX_H
#define REPLAY_CACHE_RADIX_H

#include "base/alloc.h"
#include "base/heap.h"
#include "base/invariant.h"
#include "base/list.h"
#include "base/pool.h"
#include "record/engine_rules.h"
#include "replay/cache/keep.h"
#include "replay/cache/prefix_index.h"

/* How cached tokens that nobody locks are chosen for eviction. */
enum eviction {
	/*
	 * As in SGLang: whole leaves, least recently matched or committed
	 * first.
	 */
	EVICT_LEAVES,
	/*
	 * As in vLLM's queue of free blocks: single pages, earliest unlocked
	 * first, and a range's last page before its first. No page is unlocked
	 * before one below it, so the next to go is always the end of a leaf.
	 */
	EVICT_PAGES,
};

/* What a node has besides its pages, in a cache that needs_checkpoints. */
struct node_keeps {
	struct keep window; /* the window layers' KV for the node's tokens */
	struct keep state;  /* the recurrent state at its end */
	int64_t state_saved_by; /* the number of the pass that computed that */
};

/*
 * A cached range of tokens, which starts where its parent ends. Nodes are most
 * of a large fleet's memory, so what few models need is kept apart.
 */
struct radix_node {
	/* The length of the prefix that ends with this node; 0 for the root. */
	int64_t end;
	struct radix_node *parent; /* NULL for the root */
	struct node_keeps *keeps;  /* NULL unless the cache needs_checkpoints */
	/*
	 * For KV offload: the number of the rank's last store that reads the
	 * node, or 0, and whether its keeps were ever saved.
	 */
	int64_t stored_by;
	bool had_window, had_state;

	/* The rest is private to the cache. */
	bool indexed; /* matches can find it */
	uint32_t indexed_children;
	/*
	 * The indexed child, if it has never had an indexed sibling. Otherwise
	 * this is NULL, and they are all in cache->children.
	 */
	struct radix_node *only_indexed_child;
	/*
	 * Any prompt that passes through the node, which gives its content. It
	 * is NULL if no prompt will ever be compared with the node.
	 */
	struct prompt *prompt;
	int64_t stamp;	   /* the cache's clock at its last use */
	int64_t filled_by; /* the number of the forward pass that computed it */
	uint32_t copies; /* duplicates of it that requests computed and hold */
	uint32_t children;
	uint32_t locks; /* requests that hold it, plus its locked children */
	struct hash_node by_first_page;
	struct heap_node by_age;
	struct link link;
	uint32_t recounted_children, recounted_locks; /* for radix_check() */
};

/*
 * Each token of the pool is free, cached, copied, kept or private to a request.
 */
struct radix_cache {
	struct kv_spec spec;
	enum eviction eviction;
	struct room room;	/* of the main pool */
	int64_t cached_tokens;	/* in the tree */
	int64_t copied_tokens;	/* in duplicates; see radix_commit() */
	int64_t evicted_tokens; /* since radix_init() */

	/*
	 * A page's KV depends on the token after it, as a drafter's does, so a
	 * match must share that token too. The cache's owner sets this.
	 */
	bool needs_next_token;

	/* A prefix can be reused only where it has keeps. */
	bool needs_checkpoints;
	struct keep_store windows, states;
	VECTOR(struct radix_node *) path; /* see radix_list_range() */

	/*
	 * A router's index, which is told what the tree gains and loses, or
	 * NULL. The router sets both members while the tree is empty.
	 */
	struct prefix_index *holders;
	size_t number; /* this cache's number in that index */

	/*
	 * Unless it is NULL, this is called before tokens are evicted from a
	 * leaf's end. It must not change the tree.
	 */
	void (*evicting)(struct radix_cache *cache, struct radix_node *leaf,
			 int64_t tokens);
	/* Under EVICT_PAGES, a leaf loses up to this much more than is needed.
	 */
	int64_t evicts_ahead;

	int64_t clock; /* counts uses, to order them */
	struct radix_node root;
	struct link nodes; /* all but the root */
	struct pool spare_nodes, spare_keeps;
	size_t node_count;
	struct hash_table children; /* siblings, by parent and first page */
	struct heap leaves;	    /* the unlocked leaves, oldest first */
};

/*
 * Sets up a pool that is all free. The spec is copied. The cache must stay at
 * its address afterwards.
 */
void radix_init(struct radix_cache *cache, const struct kv_spec *spec,
		enum eviction eviction);

/* Frees every node, locked or not, and releases the prompts that they keep. */
void radix_release(struct radix_cache *cache);

/*
 * Evicts all of a cache in which nothing is locked. The router's index hears of
 * it. The evicting callback does not, and is cleared.
 */
void radix_empty(struct radix_cache *cache);

/*
 * Returns the node that ends the prompt's longest cached prefix of at most
 * limit tokens, or the root if there is none. It may split a node, and under
 * EVICT_LEAVES it counts as a use. Lock the node before anything is evicted.
 */
struct radix_node *radix_match(struct radix_cache *cache,
			       const struct prompt *prompt, int64_t limit);

/*
 * Returns the length that radix_match() would find, counting only pages that
 * were filled by passes numbered up to pass. It changes nothing.
 */
int64_t radix_peek(const struct radix_cache *cache, const struct prompt *prompt,
		   int64_t limit, int64_t pass);

/*
 * Makes the cached pages of a prompt's private last run findable, which to save
 * time they usually are not. Call it as a request is preempted, with held as
 * the node that it still locks, so that it can match its own pages when it
 * returns.
 */
void radix_index_private(struct radix_cache *cache, struct radix_node *held,
			 struct prompt *prompt);

/* Returns by how much locking the node would lower radix_available(). */
int64_t radix_unlocked_tokens(const struct radix_node *node);

/* Keeps a node and its ancestors from eviction. Locks are counted. */
void radix_lock(struct radix_cache *cache, struct radix_node *node);

/* Undoes one radix_lock(). */
void radix_unlock(struct radix_cache *cache, struct radix_node *node);

/*
 * Unlocks the node of a request that is leaving the pool. It also frees one
 * duplicate of each range on the path that has any; see radix_commit().
 */
void radix_unlock_for_good(struct radix_cache *cache, struct radix_node *node);

/*
 * Moves the whole pages among a request's positions [0, tokens) from its
 * private memory into the tree, and moves its lock from held, the node that it
 * locks now, to the node that it returns. filled_by is the number of the pass
 * that computed them. With prefix caching off, it only returns held.
 *
 * Pages that the tree already has are freed. But the engines of EVICT_PAGES
 * never merge blocks, so there a page whose equal in the tree is locked stays
 * allocated, as a duplicate, until radix_unlock_for_good().
 */
struct radix_node *radix_commit(struct radix_cache *cache,
				struct radix_node *held, struct prompt *prompt,
				int64_t tokens, int64_t filled_by);

/*
 * Returns the node that ends at a position on the path from the root to below,
 * and splits one if need be. position must be whole pages, at most below->end.
 */
struct radix_node *radix_cut(struct radix_cache *cache,
			     struct radix_node *below, int64_t position);

/*
 * Sets cache->path to the nodes that make up positions [from, to) of the path
 * to below, deepest first, and splits nodes as radix_cut() does. It is empty
 * unless from is less than to.
 */
void radix_list_range(struct radix_cache *cache, struct radix_node *below,
		      int64_t from, int64_t to);

/* Returns what the window layers' KV for whole pages takes of its pool. */
int64_t radix_window_cost(const struct radix_cache *cache, int64_t tokens);

/*
 * Evicts until this amount is free in the pool that store, which is
 * cache->windows or cache->states, is charged to. That much must be available.
 */
void radix_make_room(struct radix_cache *cache, struct keep_store *store,
		     int64_t amount);

/* Evicts, oldest first, until this many tokens are free or none can go. */
void radix_evict_until(struct radix_cache *cache, int64_t free_tokens);

/*
 * Allocates private tokens, in whole pages, and evicts as needed. tokens must
 * be a multiple of the page size, and must not exceed radix_available().
 */
static inline void radix_take(struct radix_cache *cache, int64_t tokens)
{
	if (cache->room.free < tokens)
		radix_evict_until(cache, tokens);
	cache->room.free -= tokens;
	INVARIANT(cache->room.free >= 0);
}

/* Frees private tokens that radix_take() allocated. */
static inline void radix_give(struct radix_cache *cache, int64_t tokens)
{
	INVARIANT(tokens >= 0);
	cache->room.free += tokens;
}

/*
 * Recounts the whole pool, and aborts on a mismatch. held lists the node of
 * each of count locks, and outside is all that requests hold outside the
 * tree.
 */
void radix_check(struct radix_cache *cache, struct radix_node *const *held,
		 size_t count, struct kv_amount outside);

/* Returns the length of a node's own range. It must not be the root. */
static inline int64_t radix_own_tokens(const struct radix_node *node)
{
	return node->end - node->parent->end;
}

/* Returns the most tokens that radix_take() could allocate now. */
static inline int64_t radix_available(const struct radix_cache *cache)
{
	return room_available(&cache->room);
}

#endif
