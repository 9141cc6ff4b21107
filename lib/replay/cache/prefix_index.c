#include "replay/cache/prefix_index.h"

#include "base/number.h"

/* The cache number that stands for all the unlisted holders of a run. */
#define OTHERS SIZE_MAX

/*
 * Says that a cache holds a run. Runs whose contents have the same hash count
 * as one, which can only loosen a bound.
 */
struct holding {
	struct hash_node by_content;
	size_t cache;
	size_t count; /* a tree can have the same content in many places */
};

static struct holding *holding_of(struct hash_node *node)
{
	return CONTAINER_OF(node, struct holding, by_content);
}

/*
 * A router searches each listed holder, or for a common run, one cache after
 * another until it meets a holder. The square root balances the two costs.
 */
void prefix_index_init(struct prefix_index *index, size_t caches)
{
	*index = (struct prefix_index){
		.known_max = (size_t)fmin(sqrt((double)caches),
					  PREFIX_INDEX_KNOWN_MAX),
	};
}

void prefix_index_release(struct prefix_index *index)
{
	for (struct hash_node *node = hash_drain(&index->holdings), *next; node;
	     node = next) {
		next = node->next;
		pool_give(&index->spares, holding_of(node));
	}
	pool_release(&index->spares);
}

/*
 * Returns the cache's own holding of a run, or failing that the one for OTHERS.
 * If there is neither, returns NULL, and *known is the number of holders.
 */
static struct holding *find(const struct prefix_index *index, uint64_t hash,
			    size_t cache, size_t *known)
{
	struct holding *others = NULL;

	*known = 0;
	for (struct hash_node *node = hash_first(&index->holdings, hash); node;
	     node = hash_next(node), ++*known) {
		if (holding_of(node)->cache == cache)
			return holding_of(node);
		if (holding_of(node)->cache == OTHERS)
			others = holding_of(node);
	}
	return others;
}

/* Returns the index of the first run that starts at or after a position. */
static size_t first_run_from(const struct prompt *prompt, int64_t position)
{
	size_t run = prompt_find(prompt, position);

	return prompt_run_start(prompt, run) < position ? run + 1 : run;
}

/*
 * Returns whether a run starts before a position, and could occur in another
 * prompt. The last run of a unique prompt cannot.
 */
static bool is_tracked(const struct prompt *prompt, size_t run, int64_t before)
{
	size_t shareable = prompt->unique ? prompt->count - 1 : prompt->count;

	return run < shareable && prompt_run_start(prompt, run) < before;
}

void prefix_index_add(struct prefix_index *index, size_t cache,
		      const struct prompt *prompt, int64_t from, int64_t to)
{
	for (size_t i = first_run_from(prompt, from); is_tracked(prompt, i, to);
	     i++) {
		uint64_t hash = content_hash(prompt_run(prompt, i).content);
		size_t known;
		struct holding *holding = find(index, hash, cache, &known);

		if (!holding) {
			holding = pool_take(&index->spares, sizeof(*holding));
			*holding = (struct holding){ .cache = cache };
			if (known >= index->known_max)
				holding->cache = OTHERS;
			hash_insert(&index->holdings, &holding->by_content,
				    hash);
		}
		holding->count++;
	}
}

void prefix_index_remove(struct prefix_index *index, size_t cache,
			 const struct prompt *prompt, int64_t from, int64_t to)
{
	for (size_t i = first_run_from(prompt, from); is_tracked(prompt, i, to);
	     i++) {
		size_t known;
		struct holding *holding =
			find(index, content_hash(prompt_run(prompt, i).content),
			     cache, &known);

		if (--holding->count)
			continue;
		hash_remove(&index->holdings, &holding->by_content);
		pool_give(&index->spares, holding);
	}
}

/* Lists a run's holders as the exceptions. Returns false if it is common. */
static bool list_holders(const struct prefix_index *index,
			 struct content content, struct reach *reach)
{
	size_t count = 0;

	for (struct hash_node *node =
		     hash_first(&index->holdings, content_hash(content));
	     node; node = hash_next(node)) {
		if (holding_of(node)->cache == OTHERS)
			return false;
		reach->exceptions[count++] = holding_of(node)->cache;
	}
	reach->count = count;
	return true;
}

/* Only the holders of the first run that is not common can match beyond it. */
void prefix_index_reach(const struct prefix_index *index,
			const struct prompt *prompt, struct reach *reach)
{
	size_t last = prompt->count - 1;
	size_t run = index ? 0 : last;

	reach->count = 0;
	while (run < last &&
	       !list_holders(index, prompt_run(prompt, run).content, reach))
		run++;
	reach->tokens = prompt_run_start(prompt, run);
}
