#include "replay/cache/prefix_index.h"

#include "base/number.h"

/* Stands for all the holders of a common run that are not known by number. */
#define OTHERS SIZE_MAX

/* Contents with one hash count as one, which only widens a reach. */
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
 * A router asks each known holder, or else one cache after another until it
 * meets a holder. The square root evens out the two.
 */
void prefix_index_init(struct prefix_index *holders, size_t caches)
{
	*holders = (struct prefix_index){ (size_t)fmin(
		sqrt((double)caches), PREFIX_INDEX_KNOWN_MAX) };
}

void prefix_index_release(struct prefix_index *holders)
{
	for (struct hash_node *node = hash_drain(&holders->holdings), *next;
	     node; node = next) {
		next = node->next;
		pool_give(&holders->spares, holding_of(node));
	}
	pool_release(&holders->spares);
}

/* The cache's own holding, or else the others'; or NULL, having counted all. */
static struct holding *find(const struct prefix_index *holders, uint64_t hash,
			    size_t cache, size_t *known)
{
	struct holding *others = NULL;

	*known = 0;
	for (struct hash_node *node = hash_first(&holders->holdings, hash);
	     node; node = hash_next(node), ++*known) {
		if (holding_of(node)->cache == cache)
			return holding_of(node);
		if (holding_of(node)->cache == OTHERS)
			others = holding_of(node);
	}
	return others;
}

static size_t first_run_from(const struct prompt *prompt, int64_t position)
{
	size_t run = prompt_find(prompt, position);

	return run + (prompt_run_start(prompt, run) < position);
}

/* Whether the run starts before a position, and another prompt may have it. */
static bool is_tracked(const struct prompt *prompt, size_t run, int64_t before)
{
	return run + prompt->unique < prompt->count &&
	       prompt_run_start(prompt, run) < before;
}

void prefix_index_add(struct prefix_index *holders, size_t cache,
		      const struct prompt *prompt, int64_t from, int64_t to)
{
	for (size_t i = first_run_from(prompt, from); is_tracked(prompt, i, to);
	     i++) {
		uint64_t hash = content_hash(prompt->runs[i].content);
		size_t known;
		struct holding *holding = find(holders, hash, cache, &known);

		if (!holding) {
			holding = pool_take(&holders->spares, sizeof(*holding));
			*holding = (struct holding){
				.cache = known < holders->known_max ? cache
								    : OTHERS
			};
			hash_insert(&holders->holdings, &holding->by_content,
				    hash);
		}
		holding->count++;
	}
}

void prefix_index_remove(struct prefix_index *holders, size_t cache,
			 const struct prompt *prompt, int64_t from, int64_t to)
{
	for (size_t i = first_run_from(prompt, from); is_tracked(prompt, i, to);
	     i++) {
		size_t known;
		struct holding *holding =
			find(holders, content_hash(prompt->runs[i].content),
			     cache, &known);

		if (--holding->count)
			continue;
		hash_remove(&holders->holdings, &holding->by_content);
		pool_give(&holders->spares, holding);
	}
}

/* Lists the holders as the exceptions, unless the content is common. */
static bool list_holders(const struct prefix_index *holders,
			 struct content content, struct reach *reach)
{
	size_t count = 0;

	for (struct hash_node *node =
		     hash_first(&holders->holdings, content_hash(content));
	     node; node = hash_next(node)) {
		if (holding_of(node)->cache == OTHERS)
			return false;
		reach->exceptions[count++] = holding_of(node)->cache;
	}
	reach->count = count;
	return true;
}

/* Only its holders get past the first run that is not common. */
void prefix_index_reach(const struct prefix_index *holders,
			const struct prompt *prompt, struct reach *reach)
{
	size_t last = prompt->count - 1;
	size_t run = holders ? 0 : last;

	reach->count = 0;
	while (run < last &&
	       !list_holders(holders, prompt->runs[run].content, reach))
		run++;
	reach->tokens = prompt_run_start(prompt, run);
}
