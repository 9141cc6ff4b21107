#include "replay/cache/tier.h"

#include "base/invariant.h"

static struct tier_node *node_of(struct hash_node *entry)
{
	return CONTAINER_OF(entry, struct tier_node, by_first_chunk);
}

void tier_init(struct tier *tier, struct tier_shape shape)
{
	*tier = (struct tier){ .shape = shape, .recent = &tier->root };
	list_init(&tier->evictable);
}

static void free_node(struct tier *tier, struct tier_node *node)
{
	prompt_release(node->prompt);
	pool_give(&tier->spare_nodes, node);
}

static void list_chain(struct tier *tier, struct tier_node *node)
{
	for (; node; node = node->only_child)
		VECTOR_PUSH(tier->path, node);
}

/* Sets tier->path to all the nodes but the root. */
static void list_nodes(struct tier *tier)
{
	tier->path.count = 0;
	list_chain(tier, tier->root.only_child);
	for (size_t i = 0; i < tier->siblings.chain_count; i++)
		for (struct hash_node *entry = tier->siblings.chains[i]; entry;
		     entry = entry->next)
			list_chain(tier, node_of(entry));
}

/* Frees all the nodes but the root. */
static void free_nodes(struct tier *tier)
{
	list_nodes(tier);
	for (size_t i = 0; i < tier->path.count; i++)
		free_node(tier, tier->path.items[i]);
	hash_release(&tier->siblings);
}

void tier_release(struct tier *tier)
{
	free_nodes(tier);
	pool_release(&tier->spare_nodes);
	free(tier->path.items);
}

static int64_t tokens_of(const struct tier_node *node)
{
	return node->end - node->parent->end;
}

static int64_t bytes_per_token(const struct tier *tier,
			       const struct tier_node *node)
{
	return tier->shape.token_bytes +
	       (node->window ? tier->shape.window_token_bytes : 0);
}

static int64_t bytes_of(const struct tier *tier, const struct tier_node *node)
{
	if (!node->held)
		return 0;
	return tokens_of(node) * bytes_per_token(tier, node) +
	       (node->state ? tier->shape.state_bytes : 0);
}

static int64_t free_bytes(const struct tier *tier)
{
	return tier->shape.capacity_bytes - tier->used_bytes;
}

static uint64_t first_chunk_hash(const struct tier *tier,
				 const struct tier_node *parent,
				 const struct prompt *prompt)
{
	size_t last = prompt_find(prompt, parent->end + tier->shape.chunk - 1);

	return hash_pair((uintptr_t)parent,
			 content_hash(prompt_run(prompt, last).content));
}

/* Returns the child whose first chunk a prompt may share, or NULL. */
static struct tier_node *candidate(const struct tier *tier,
				   const struct tier_node *node,
				   const struct prompt *prompt)
{
	int64_t chunk_end = node->end + tier->shape.chunk;

	if (node->only_child || !node->children)
		return node->only_child;
	for (struct hash_node *entry = hash_first(
		     &tier->siblings, first_chunk_hash(tier, node, prompt));
	     entry; entry = hash_next(entry))
		if (node_of(entry)->parent == node &&
		    prompt_shared(node_of(entry)->prompt, prompt, node->end,
				  chunk_end) == chunk_end)
			return node_of(entry);
	return NULL;
}

/*
 * Returns the child that a prompt continues into before limit, or NULL. *agreed
 * is how far the prompt is known to follow the tree, in whole chunks, and
 * starts at 0. Nodes without a fork between them are compared all at once.
 */
static struct tier_node *next_node(const struct tier *tier,
				   const struct tier_node *node,
				   const struct prompt *prompt, int64_t limit,
				   int64_t *agreed)
{
	if (*agreed > node->end)
		return node->only_child;

	struct tier_node *child = candidate(tier, node, prompt);
	const struct tier_node *last = child;

	if (!child || limit <= node->end)
		return NULL;
	while (last->only_child && last->end < limit)
		last = last->only_child;
	*agreed = round_down(prompt_shared(last->prompt, prompt, node->end,
					   min64(last->end, limit)),
			     tier->shape.chunk);
	return *agreed > node->end ? child : NULL;
}

/*
 * Returns a node on a prompt's path that ends by limit, from which to walk on.
 * Calls for one prompt come in a row, so the last one's path saves most steps.
 */
static struct tier_node *head_start(const struct tier *tier,
				    const struct prompt *prompt, int64_t limit)
{
	struct tier_node *node = tier->recent;

	if (node->parent && node->prompt != prompt)
		limit = prompt_shared(node->prompt, prompt, 0,
				      min64(limit, node->end));
	while (node->parent && node->end > limit)
		node = node->parent;
	return node;
}

/* With foresees, ranges that are arriving count as if they had arrived. */
static struct tier_match match_ranges(const struct tier *tier,
				      const struct prompt *prompt, int64_t from,
				      int64_t limit, bool foresees)
{
	const struct tier_shape *shape = &tier->shape;
	struct tier_match match = { .end = from, .usable = from };
	const struct tier_node *node = head_start(tier, prompt, from);
	int64_t window_whole_at = 0; /* from here on, no window has a gap */
	int64_t shared = node->end;
	int64_t agreed = 0;
	const struct prompt *last = NULL; /* that of the last node matched */
	int64_t usable_before = from;	  /* the last such position but one */

	while (shared == node->end &&
	       (node = next_node(tier, node, prompt, limit, &agreed))) {
		shared = min64(agreed, node->end);
		if (shared <= from)
			continue;
		if (node->writer && !foresees) {
			match.arriving = shared - match.end;
			match.writer = node->writer;
		}
		if (!node->held || match.writer)
			break;
		match.end = shared;
		last = node->prompt;
		usable_before = match.usable;
		if (!node->window)
			window_whole_at = shared + shape->window;
		if (!shape->needs_state &&
		    shared - shape->chunk >= window_whole_at)
			usable_before = max64(from, shared - shape->chunk);
		if (shared >= window_whole_at &&
		    (!shape->needs_state ||
		     (node->state && shared == node->end)))
			match.usable = shared;
	}
	if (shape->needs_next_token && last && match.usable == match.end &&
	    prompt_shared(last, prompt, match.end - 1, match.end + 1) ==
		    match.end)
		match.usable = usable_before;
	return match;
}

struct tier_match tier_match(const struct tier *tier,
			     const struct prompt *prompt, int64_t from,
			     int64_t limit)
{
	return match_ranges(tier, prompt, from, limit, false);
}

void *tier_awaited_writer(const struct tier *tier, const struct prompt *prompt,
			  int64_t from, int64_t limit)
{
	if (!tier->arriving_tokens)
		return NULL;

	struct tier_match now = tier_match(tier, prompt, from, limit);

	if (now.writer &&
	    match_ranges(tier, prompt, from, limit, true).usable > now.usable)
		return now.writer;
	return NULL;
}

static void hash_child(struct tier *tier, struct tier_node *child)
{
	hash_insert(&tier->siblings, &child->by_first_chunk,
		    first_chunk_hash(tier, child->parent, child->prompt));
}

/* Most nodes never get a sibling, and so never enter the table. */
static void link_child(struct tier *tier, struct tier_node *parent,
		       struct tier_node *child)
{
	child->parent = parent;
	if (parent->children++ == 0) {
		parent->only_child = child;
		return;
	}
	if (parent->only_child)
		hash_child(tier, parent->only_child);
	parent->only_child = NULL;
	hash_child(tier, child);
}

static void unlink_child(struct tier *tier, struct tier_node *child)
{
	child->parent->children--;
	if (child->parent->only_child)
		child->parent->only_child = NULL;
	else
		hash_remove(&tier->siblings, &child->by_first_chunk);
}

static struct tier_node *add_absent(struct tier *tier, struct tier_node *parent,
				    struct prompt *prompt, int64_t end)
{
	struct tier_node *node = pool_take(&tier->spare_nodes, sizeof(*node));

	*node = (struct tier_node){ .end = end,
				    .prompt = prompt_retain(prompt) };
	link_child(tier, parent, node);
	return node;
}

/*
 * Cuts a node, and returns the new upper part, which is just newer than the
 * rest. The old node stays the lower part, as others may have pinned it.
 */
static struct tier_node *split(struct tier *tier, struct tier_node *lower,
			       int64_t at)
{
	unlink_child(tier, lower);

	struct tier_node *upper =
		add_absent(tier, lower->parent, lower->prompt, at);

	link_child(tier, upper, lower);
	upper->held = lower->held;
	upper->window = lower->window;
	upper->author = lower->author;
	upper->on_gpu = lower->on_gpu;
	upper->writer = lower->writer;
	upper->uses = lower->uses;
	upper->pins = lower->pins ? 1 : 0;
	if (list_linked(&lower->by_age))
		list_prepend(&lower->by_age, &upper->by_age);
	return upper;
}

/* Returns the node that ends at a position of the path to node. */
static struct tier_node *node_at(struct tier *tier, struct tier_node *node,
				 int64_t position)
{
	position = round_down(position, tier->shape.chunk);
	for (; node->parent && node->end > position; node = node->parent)
		if (node->parent->end < position)
			return split(tier, node, position);
	return node;
}

struct tier_node *tier_pin(struct tier *tier, struct prompt *prompt,
			   int64_t position)
{
	int64_t end = round_down(position, tier->shape.chunk);
	struct tier_node *pinned = head_start(tier, prompt, end);
	int64_t agreed = 0;

	while (pinned->end < end) {
		struct tier_node *child =
			next_node(tier, pinned, prompt, end, &agreed);

		if (!child)
			pinned = add_absent(tier, pinned, prompt, end);
		else if (child->end > agreed)
			pinned = split(tier, child, agreed);
		else
			pinned = child;
	}
	tier->recent = pinned;
	tier->pins++;
	for (struct tier_node *node = pinned; node && node->pins++ == 0;
	     node = node->parent)
		if (list_linked(&node->by_age))
			list_remove(&node->by_age);
	return pinned;
}

static bool may_be_evicted(const struct tier *tier,
			   const struct tier_node *node)
{
	return node->held && !node->pins &&
	       !(node->on_gpu && tier->shape.duplicates == DUPLICATES_STAY);
}

/* Frees a node that leads nowhere, and then any ancestors that do not. */
static void prune(struct tier *tier, struct tier_node *node)
{
	while (node->parent && !node->held && !node->children && !node->pins) {
		struct tier_node *parent = node->parent;

		if (tier->recent == node)
			tier->recent = parent;
		unlink_child(tier, node);
		free_node(tier, node);
		node = parent;
	}
}

void tier_unpin(struct tier *tier, struct tier_node *pinned)
{
	INVARIANT(pinned->pins > 0);
	tier->pins--;
	for (struct tier_node *node = pinned; node && --node->pins == 0;
	     node = node->parent) {
		if (!may_be_evicted(tier, node))
			continue;
		if (node->on_gpu)
			list_prepend(&tier->evictable, &node->by_age);
		else
			list_append(&tier->evictable, &node->by_age);
	}
	prune(tier, pinned);
}

static void make_absent(struct tier *tier, struct tier_node *node)
{
	tier->used_bytes -= bytes_of(tier, node);
	tier->held_tokens -= tokens_of(node);
	if (tier->holders)
		prefix_index_remove(tier->holders, tier->number, node->prompt,
				    node->parent->end, node->end);
	node->held = node->window = node->state = node->on_gpu = false;
	node->uses = 0;
}

/* Evicts the fewest chunks of the oldest range's end that free these bytes. */
static void evict(struct tier *tier, int64_t bytes)
{
	struct tier_node *node =
		CONTAINER_OF(tier->evictable.next, struct tier_node, by_age);
	int64_t each = bytes_per_token(tier, node);

	if (node->state)
		bytes -= tier->shape.state_bytes;
	if (bytes < tokens_of(node) * each)
		node_at(tier, node,
			node->end - divide_up(max64(1, bytes), max64(1, each)));
	tier->evicted_tokens += tokens_of(node);
	list_shift(&tier->evictable);
	make_absent(tier, node);
	prune(tier, node);
}

/* Evicts until these bytes are free, and returns whether they are. */
static bool make_room(struct tier *tier, int64_t bytes)
{
	while (free_bytes(tier) < bytes && !list_empty(&tier->evictable))
		evict(tier, bytes - free_bytes(tier));
	return free_bytes(tier) >= bytes;
}

void tier_empty(struct tier *tier)
{
	INVARIANT(!tier->pins);
	list_nodes(tier);
	for (size_t i = 0; i < tier->path.count; i++)
		if (tier->path.items[i]->held)
			make_absent(tier, tier->path.items[i]);
	free_nodes(tier);
	tier->root = (struct tier_node){ 0 };
	tier->recent = &tier->root;
	list_init(&tier->evictable);
}

static void hold(struct tier *tier, struct tier_node *node, void *writer,
		 int64_t author)
{
	node->held = true;
	node->writer = writer;
	node->author = author;
	tier->used_bytes += bytes_of(tier, node);
	tier->held_tokens += tokens_of(node);
	if (writer)
		tier->arriving_tokens += tokens_of(node);
	if (tier->holders)
		prefix_index_add(tier->holders, tier->number, node->prompt,
				 node->parent->end, node->end);
}

struct tier_gain tier_fill(struct tier *tier, struct tier_node *pinned,
			   int64_t from, void *writer, int64_t author)
{
	const struct tier_node *above = node_at(tier, pinned, from);
	int64_t each = tier->shape.token_bytes;
	struct tier_gain gain = { .from = pinned->end, .to = pinned->end };

	tier->path.count = 0;
	for (struct tier_node *node = pinned; node != above;
	     node = node->parent)
		if (!node->held)
			VECTOR_PUSH(tier->path, node);
	while (tier->path.count && gain.to == pinned->end) {
		struct tier_node *node = tier->path.items[--tier->path.count];
		int64_t start = node->parent->end;

		if (!make_room(tier, tokens_of(node) * each)) {
			node = node_at(tier, node,
				       start + free_bytes(tier) / each);
			gain.to = node->end;
		}
		if (node->end == start)
			break;
		hold(tier, node, writer, author);
		gain.from = min64(gain.from, start);
		gain.bytes += bytes_of(tier, node);
	}
	return gain;
}

/* Gives a held node a part of a checkpoint, and returns the bytes it took. */
static int64_t add_part(struct tier *tier, bool *has_part, int64_t bytes)
{
	if (*has_part || !make_room(tier, bytes))
		return 0;
	*has_part = true;
	tier->used_bytes += bytes;
	return bytes;
}

int64_t tier_keep(struct tier *tier, struct tier_node **below,
		  struct checkpoint_parts parts)
{
	const struct tier_shape *shape = &tier->shape;
	struct tier_node *node = node_at(tier, *below, parts.to);
	int64_t bytes = 0;

	if (parts.state && node->held && node->end == parts.to)
		bytes = add_part(tier, &node->state, shape->state_bytes);
	*below = node_at(tier, node, parts.from);
	for (; parts.window && node != *below; node = node->parent)
		if (node->held)
			bytes += add_part(tier, &node->window,
					  tokens_of(node) *
						  shape->window_token_bytes);
	return bytes;
}

void tier_publish(struct tier *tier, struct tier_node *pinned,
		  const void *writer, int64_t arrived)
{
	node_at(tier, pinned, arrived);
	for (struct tier_node *node = pinned; node; node = node->parent) {
		if (node->writer != writer)
			continue;
		node->writer = NULL;
		tier->arriving_tokens -= tokens_of(node);
		if (node->end > arrived)
			make_absent(tier, node);
	}
}

void tier_mark_on_gpu(struct tier *tier, struct tier_node *pinned, int64_t from,
		      bool on_gpu)
{
	if (tier->shape.duplicates == DUPLICATES_AGE)
		return;

	const struct tier_node *above = node_at(tier, pinned, from);

	for (struct tier_node *node = pinned; node != above;
	     node = node->parent) {
		if (tier->shape.duplicates != DUPLICATES_DROP)
			node->on_gpu = on_gpu && node->held;
		else if (on_gpu && node->held && !node->writer)
			make_absent(tier, node);
	}
}

int64_t tier_count_use(struct tier_node *pinned, int64_t enough)
{
	int64_t tokens = 0;

	for (struct tier_node *node = pinned; node; node = node->parent)
		if (node->held && ++node->uses >= enough)
			tokens = max64(tokens, node->end);
	return tokens;
}

/* Checks a node against its recount, and returns the pins that are its own. */
static int64_t check_node(const struct tier *tier, struct tier_node *node)
{
	int64_t own_pins = (int64_t)node->pins - node->recounted_pins;

	INVARIANT(node->children == node->recounted_children && own_pins >= 0);
	INVARIANT(list_linked(&node->by_age) == may_be_evicted(tier, node));
	INVARIANT(node->held || node->children || node->pins || !node->parent);
	INVARIANT(!node->writer || (node->held && node->pins));
	node->recounted_children = node->recounted_pins = 0;
	return own_pins;
}

void tier_check(struct tier *tier)
{
	struct tier sums = { 0 };

	list_nodes(tier);
	for (size_t i = 0; i < tier->path.count; i++) {
		const struct tier_node *node = tier->path.items[i];

		INVARIANT(tokens_of(node) > 0 &&
			  node->end % tier->shape.chunk == 0);
		node->parent->recounted_children++;
		node->parent->recounted_pins += node->pins > 0;
		sums.used_bytes += bytes_of(tier, node);
		sums.held_tokens += node->held ? tokens_of(node) : 0;
		sums.arriving_tokens += node->writer ? tokens_of(node) : 0;
	}
	sums.pins = check_node(tier, &tier->root);
	for (size_t i = 0; i < tier->path.count; i++)
		sums.pins += check_node(tier, tier->path.items[i]);
	INVARIANT(sums.used_bytes == tier->used_bytes && free_bytes(tier) >= 0);
	INVARIANT(sums.held_tokens == tier->held_tokens &&
		  sums.arriving_tokens == tier->arriving_tokens);
	INVARIANT(sums.pins == tier->pins);
}
