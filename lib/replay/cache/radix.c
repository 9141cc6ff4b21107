/*
 * SGLang stamps and locks every node on a path. Here only the deepest is
 * stamped, and hands its stamp up when it is evicted; a lock goes up only as
 * far as the first node that was locked already. The outcome is the same.
 */
#include "replay/cache/radix.h"

#include "base/invariant.h"

static struct node_keeps *new_keeps(struct radix_cache *cache)
{
	if (!cache->needs_checkpoints)
		return NULL;

	struct node_keeps *keeps =
		pool_take(&cache->spare_keeps, sizeof(*keeps));

	*keeps = (struct node_keeps){ 0 };
	return keeps;
}

static void free_keeps(struct radix_cache *cache, struct radix_node *node)
{
	if (node->keeps)
		pool_give(&cache->spare_keeps, node->keeps);
}

void radix_init(struct radix_cache *cache, const struct kv_spec *spec,
		enum eviction eviction)
{
	*cache = (struct radix_cache){ .spec = *spec,
				       .eviction = eviction,
				       .room.free = spec->tokens };
	cache->needs_checkpoints = kv_needs_checkpoints(spec);
	keep_store_init(&cache->windows, spec->window_pool_tokens,
			&cache->room);
	keep_store_init(&cache->states, spec->state_slots, &cache->room);
	cache->root.keeps = new_keeps(cache);
	list_init(&cache->nodes);
}

static void free_node(struct radix_cache *cache, struct radix_node *node)
{
	prompt_release(node->prompt);
	free_keeps(cache, node);
	pool_give(&cache->spare_nodes, node);
}

void radix_release(struct radix_cache *cache)
{
	for (struct link *link; (link = list_shift(&cache->nodes));)
		free_node(cache, CONTAINER_OF(link, struct radix_node, link));
	free_keeps(cache, &cache->root);
	pool_release(&cache->spare_keeps);
	pool_release(&cache->spare_nodes);
	hash_release(&cache->children);
	free(cache->path.items);
}

static bool is_evictable_leaf(const struct radix_node *node)
{
	return node->parent && !node->children && !node->locks;
}

/* Keeps a node in the eviction heap exactly while it is an unlocked leaf. */
static void update_age(struct radix_cache *cache, struct radix_node *node)
{
	if (is_evictable_leaf(node))
		heap_set(&cache->leaves, &node->by_age, node->stamp, 0);
	else
		heap_remove(&cache->leaves, &node->by_age);
}

/* Marks a node as just used. Under EVICT_PAGES, only unlocking does that. */
static void touch(struct radix_cache *cache, struct radix_node *node)
{
	if (cache->eviction == EVICT_LEAVES) {
		node->stamp = ++cache->clock;
		update_age(cache, node);
	}
}

/* Siblings differ within their first page, nearly always in how it ends. */
static uint64_t child_hash(const struct radix_cache *cache,
			   const struct radix_node *parent,
			   const struct prompt *prompt)
{
	size_t run =
		prompt_find(prompt, parent->end + cache->spec.block_size - 1);

	return hash_mix((uintptr_t)parent +
			content_hash(prompt_run(prompt, run).content));
}

/*
 * Returns whether nobody will look for the prompt's page that follows this
 * node. That is so for most pages, and keeping them out of the table of
 * children saves much of its cost.
 */
static bool is_hidden(const struct radix_cache *cache,
		      const struct radix_node *parent,
		      const struct prompt *prompt)
{
	return prompt->unique && !prompt->was_preempted &&
	       parent->end + cache->spec.block_size >
		       prompt_named_tokens(prompt);
}

static void hash_child(struct radix_cache *cache, struct radix_node *child)
{
	hash_insert(&cache->children, &child->by_first_page,
		    child_hash(cache, child->parent, child->prompt));
}

/* Most nodes never get a sibling, and so never enter the table. */
static void add_to_index(struct radix_cache *cache, struct radix_node *node)
{
	struct radix_node *parent = node->parent;

	node->indexed = true;
	if (parent->indexed_children++ == 0) {
		parent->only_indexed_child = node;
		return;
	}
	if (parent->only_indexed_child)
		hash_child(cache, parent->only_indexed_child);
	parent->only_indexed_child = NULL;
	hash_child(cache, node);
}

static void attach(struct radix_cache *cache, struct radix_node *parent,
		   struct radix_node *child)
{
	child->parent = parent;
	parent->children++;
	if (child->prompt && !is_hidden(cache, parent, child->prompt))
		add_to_index(cache, child);
}

static void detach(struct radix_cache *cache, struct radix_node *child)
{
	child->parent->children--;
	if (!child->indexed)
		return;
	child->parent->indexed_children--;
	if (child->parent->only_indexed_child)
		child->parent->only_indexed_child = NULL;
	else
		hash_remove(&cache->children, &child->by_first_page);
	child->indexed = false;
}

static struct radix_node *add_node(struct radix_cache *cache,
				   struct radix_node *parent,
				   struct prompt *prompt, int64_t end)
{
	struct radix_node *node = pool_take(&cache->spare_nodes, sizeof(*node));

	*node = (struct radix_node){ .end = end, .keeps = new_keeps(cache) };
	if (prompt && (parent->end < prompt_named_tokens(prompt) ||
		       !is_hidden(cache, parent, prompt)))
		node->prompt = prompt_retain(prompt);
	cache->node_count++;
	list_append(&cache->nodes, &node->link);
	attach(cache, parent, node);
	return node;
}

/*
 * Cuts a node at a position, and returns the new upper part. The old node
 * becomes the lower part, so the requests that lock it keep their whole prefix.
 */
static struct radix_node *split(struct radix_cache *cache,
				struct radix_node *lower, int64_t at)
{
	detach(cache, lower);

	struct radix_node *upper =
		add_node(cache, lower->parent, lower->prompt, at);

	attach(cache, upper, lower);
	upper->locks = lower->locks ? 1 : 0;
	upper->stamp = lower->stamp;
	upper->filled_by = lower->filled_by;
	upper->copies = lower->copies;
	upper->had_window = lower->had_window;
	upper->stored_by = lower->stored_by;
	if (lower->keeps && lower->keeps->window.present)
		keep_split(&lower->keeps->window, &upper->keeps->window,
			   radix_window_cost(cache, radix_own_tokens(upper)));
	return upper;
}

struct radix_node *radix_cut(struct radix_cache *cache,
			     struct radix_node *below, int64_t position)
{
	while (below->parent && below->parent->end >= position)
		below = below->parent;
	if (!below->parent || below->end == position)
		return below;
	return split(cache, below, position);
}

void radix_list_range(struct radix_cache *cache, struct radix_node *below,
		      int64_t from, int64_t to)
{
	cache->path.count = 0;
	if (from >= to)
		return;

	struct radix_node *node = radix_cut(cache, below, to);
	const struct radix_node *above = radix_cut(cache, node, from);

	for (; node != above; node = node->parent)
		VECTOR_PUSH(cache->path, node);
}

/* Every page costs the same, so that a split node's parts add up. */
int64_t radix_window_cost(const struct radix_cache *cache, int64_t tokens)
{
	const struct kv_spec *spec = &cache->spec;

	if (spec->window_pool_tokens)
		return tokens;

	double page_cost = floor(spec->window_share * (double)spec->block_size);
	int64_t pages = tokens / spec->block_size;

	return (int64_t)fmin(page_cost * (double)pages, KV_TOKENS_MAX);
}

/*
 * Returns whether a prompt that reaches a child's parent shares the child's
 * first page. Sets *shared as follow() does.
 */
static bool enters(const struct radix_cache *cache,
		   const struct radix_node *child, const struct prompt *prompt,
		   int64_t limit, int64_t *shared)
{
	int64_t start = child->parent->end;
	int64_t end = prompt_shared(child->prompt, prompt, start,
				    min64(child->end, limit));

	*shared = round_down(end, cache->spec.block_size);
	return *shared > start;
}

/* Does the work of follow() for a node that may have such a child. */
static struct radix_node *find_child(const struct radix_cache *cache,
				     const struct radix_node *node,
				     const struct prompt *prompt, int64_t limit,
				     int64_t *shared)
{
	struct radix_node *only = node->only_indexed_child;

	if (only)
		return enters(cache, only, prompt, limit, shared) ? only : NULL;
	for (struct hash_node *entry = hash_first(
		     &cache->children, child_hash(cache, node, prompt));
	     entry; entry = hash_next(entry)) {
		struct radix_node *child =
			CONTAINER_OF(entry, struct radix_node, by_first_page);

		if (child->parent == node &&
		    enters(cache, child, prompt, limit, shared))
			return child;
	}
	return NULL;
}

/*
 * Returns the child that the prompt continues into within limit, or NULL. With
 * a child, sets *shared to the position, in whole pages, up to which they
 * agree.
 */
static inline struct radix_node *follow(const struct radix_cache *cache,
					const struct radix_node *node,
					const struct prompt *prompt,
					int64_t limit, int64_t *shared)
{
	if (!node->indexed_children ||
	    node->end + cache->spec.block_size > limit ||
	    is_hidden(cache, node, prompt))
		return NULL;
	return find_child(cache, node, prompt, limit, shared);
}

/*
 * Follows a prompt down from a node, and returns the node that ends the match.
 * If the match ends inside a node, that node is split there.
 */
static struct radix_node *descend(struct radix_cache *cache,
				  struct radix_node *node,
				  const struct prompt *prompt, int64_t limit)
{
	int64_t shared;

	for (struct radix_node *child;
	     (child = follow(cache, node, prompt, limit, &shared));
	     node = child) {
		if (shared < child->end) {
			touch(cache, child);
			return split(cache, child, shared);
		}
	}
	return node;
}

/* Returns how much can be reused of a match that ends in this node. */
static int64_t reusable(const struct radix_cache *cache,
			const struct radix_node *node,
			const struct prompt *prompt, int64_t end)
{
	if (!cache->needs_next_token || !end ||
	    prompt_shared(node->prompt, prompt, end - 1, end + 1) > end)
		return end;
	return end - cache->spec.block_size;
}

int64_t radix_peek(const struct radix_cache *cache, const struct prompt *prompt,
		   int64_t limit, int64_t pass)
{
	const struct radix_node *node = &cache->root;
	int64_t shared;

	for (const struct radix_node *child;
	     (child = follow(cache, node, prompt, limit, &shared)) &&
	     child->filled_by <= pass;
	     node = child)
		if (shared < child->end)
			return reusable(cache, child, prompt, shared);
	return reusable(cache, node, prompt, node->end);
}

void radix_index_private(struct radix_cache *cache, struct radix_node *held,
			 struct prompt *prompt)
{
	prompt->was_preempted = true;
	for (; held->end > prompt_named_tokens(prompt); held = held->parent) {
		if (!held->prompt)
			held->prompt = prompt_retain(prompt);
		if (!held->indexed)
			add_to_index(cache, held);
	}
}

struct radix_node *radix_match(struct radix_cache *cache,
			       const struct prompt *prompt, int64_t limit)
{
	struct radix_node *node = descend(cache, &cache->root, prompt, limit);

	if (cache->needs_next_token)
		node = radix_cut(cache, node,
				 reusable(cache, node, prompt, node->end));
	touch(cache, node);
	return node;
}

int64_t radix_unlocked_tokens(const struct radix_node *node)
{
	const struct radix_node *locked = node;

	while (locked->parent && !locked->locks)
		locked = locked->parent;
	return node->end - locked->end;
}

void radix_lock(struct radix_cache *cache, struct radix_node *node)
{
	for (; node->locks++ == 0 && node->parent; node = node->parent) {
		cache->room.evictable -= radix_own_tokens(node);
		update_age(cache, node);
	}
}

void radix_unlock(struct radix_cache *cache, struct radix_node *node)
{
	INVARIANT(node->locks > 0);
	for (; --node->locks == 0 && node->parent; node = node->parent) {
		cache->room.evictable += radix_own_tokens(node);
		if (cache->eviction == EVICT_PAGES)
			node->stamp = ++cache->clock;
		update_age(cache, node);
	}
}

void radix_unlock_for_good(struct radix_cache *cache, struct radix_node *node)
{
	for (struct radix_node *each = node;
	     cache->copied_tokens && each->parent; each = each->parent) {
		if (!each->copies)
			continue;
		each->copies--;
		cache->copied_tokens -= radix_own_tokens(each);
		cache->room.free += radix_own_tokens(each);
	}
	radix_unlock(cache, node);
}

/*
 * Settles the ranges from held down to known, which a request has computed
 * although the tree had them. Each is freed, or kept as a duplicate.
 */
static void merge(struct radix_cache *cache, const struct radix_node *held,
		  struct radix_node *known)
{
	for (; known != held; known = known->parent) {
		if (cache->eviction == EVICT_PAGES && known->locks) {
			known->copies++;
			cache->copied_tokens += radix_own_tokens(known);
		} else {
			cache->room.free += radix_own_tokens(known);
		}
	}
}

static void count_gain(struct radix_cache *cache, const struct prompt *prompt,
		       int64_t from, int64_t to)
{
	cache->cached_tokens += to - from;
	if (cache->holders)
		prefix_index_add(cache->holders, cache->number, prompt, from,
				 to);
}

/*
 * Returns whether a commit can lengthen the request's own leaf in place of
 * adding a child. Where pages are evicted one by one, it cannot matter where a
 * node ends.
 */
static bool may_lengthen(const struct radix_cache *cache,
			 const struct radix_node *held,
			 const struct prompt *prompt, int64_t filled_by)
{
	return cache->eviction == EVICT_PAGES && held->parent &&
	       (!held->prompt || held->prompt == prompt) &&
	       held->filled_by == filled_by && held->locks == 1 &&
	       !held->children && !held->copies && !cache->needs_checkpoints &&
	       !held->stored_by;
}

struct radix_node *radix_commit(struct radix_cache *cache,
				struct radix_node *held, struct prompt *prompt,
				int64_t tokens, int64_t filled_by)
{
	int64_t end = round_down(tokens, cache->spec.block_size);

	if (!cache->spec.prefix_caching ||
	    (cache->eviction == EVICT_PAGES && end <= held->end))
		return held;
	if (may_lengthen(cache, held, prompt, filled_by)) {
		count_gain(cache, prompt, held->end, end);
		held->end = end;
		return held;
	}

	struct radix_node *node = descend(cache, held, prompt, end);

	merge(cache, held, node);
	if (node->end < end) {
		node = add_node(cache, node, prompt, end);
		node->filled_by = filled_by;
		count_gain(cache, prompt, node->parent->end, end);
		cache->room.evictable += radix_own_tokens(node);
	}
	radix_lock(cache, node);
	radix_unlock(cache, held);
	touch(cache, node);
	return node;
}

/* Takes tokens off the end of a leaf, and the leaf with the last of them. */
static void evict(struct radix_cache *cache, struct radix_node *leaf,
		  int64_t tokens)
{
	struct radix_node *parent = leaf->parent;

	if (cache->evicting)
		cache->evicting(cache, leaf, tokens);
	cache->room.free += tokens;
	cache->evicted_tokens += tokens;
	cache->cached_tokens -= tokens;
	cache->room.evictable -= tokens;
	if (cache->holders && leaf->prompt)
		prefix_index_remove(cache->holders, cache->number, leaf->prompt,
				    leaf->end - tokens, leaf->end);
	leaf->end -= tokens;
	if (radix_own_tokens(leaf))
		return;
	heap_remove_held(&cache->leaves, &leaf->by_age);
	detach(cache, leaf);
	parent->stamp = max64(parent->stamp, leaf->stamp);
	update_age(cache, parent);
	list_remove(&leaf->link);
	cache->node_count--;
	free_node(cache, leaf);
}

/*
 * Evicts one keep if that comes before the oldest leaf's tokens, and returns
 * whether it did: an older keep in the main pool, or else one of that leaf's.
 */
static bool evict_keep(struct radix_cache *cache)
{
	struct keep_store *stores[] = { &cache->windows, &cache->states };
	struct radix_node *leaf = NULL;
	struct keep_store *oldest = NULL;
	int64_t stamp = INT64_MAX;

	if (cache->leaves.count) {
		leaf = CONTAINER_OF(cache->leaves.first, struct radix_node,
				    by_age);
		stamp = leaf->stamp;
	}
	for (size_t i = 0; i < 2; i++) {
		const struct keep *keep = keep_oldest(stores[i]);

		if (keep && !stores[i]->own_size && keep->stamp < stamp) {
			oldest = stores[i];
			stamp = keep->stamp;
		}
	}
	if (oldest)
		keep_drop(oldest, keep_oldest(oldest));
	else if (leaf && leaf->keeps->window.present)
		keep_drop(&cache->windows, &leaf->keeps->window);
	else if (leaf && leaf->keeps->state.present)
		keep_drop(&cache->states, &leaf->keeps->state);
	else
		return false;
	return true;
}

void radix_evict_until(struct radix_cache *cache, int64_t free_tokens)
{
	while (cache->room.free < free_tokens) {
		if (cache->needs_checkpoints && evict_keep(cache))
			continue;
		if (!cache->leaves.count)
			return;

		struct radix_node *leaf = CONTAINER_OF(
			cache->leaves.first, struct radix_node, by_age);
		int64_t tokens = radix_own_tokens(leaf);

		if (cache->eviction == EVICT_PAGES)
			tokens = min64(tokens,
				       round_up(free_tokens - cache->room.free +
							cache->evicts_ahead,
						cache->spec.block_size));
		evict(cache, leaf, tokens);
	}
}

void radix_empty(struct radix_cache *cache)
{
	cache->evicting = NULL;
	radix_evict_until(cache, cache->spec.tokens);
	INVARIANT(!cache->cached_tokens);
}

void radix_make_room(struct radix_cache *cache, struct keep_store *store,
		     int64_t amount)
{
	INVARIANT(amount <= room_available(store->room));
	if (!store->own_size)
		radix_evict_until(cache, amount);
	while (store->room->free < amount)
		keep_drop(store, keep_oldest(store));
}
