/*
 * Which of many caches hold each run of content, so that a router need not ask
 * them all. A cache holds a run while it has the run's first token. Only so
 * many holders of a run are known by number; with more, it is common.
 */
#ifndef REPLAY_CACHE_PREFIX_INDEX_H
#define REPLAY_CACHE_PREFIX_INDEX_H

#include "base/pool.h"
#include "replay/cache/prompt.h"

enum {
	PREFIX_INDEX_KNOWN_MAX = 32
};

struct prefix_index {
	size_t known_max;
	struct hash_table holdings;
	struct pool spares;
};

/* No cache shares more than so many tokens with a prompt, but for a few. */
struct reach {
	int64_t tokens;
	size_t count;
	size_t exceptions[PREFIX_INDEX_KNOWN_MAX];
};

/* For caches that are numbered from 0. */
void prefix_index_init(struct prefix_index *holders, size_t caches);
void prefix_index_release(struct prefix_index *holders);

/* The cache has gained, or lost, these positions of the prompt. */
void prefix_index_add(struct prefix_index *holders, size_t cache,
		      const struct prompt *prompt, int64_t from, int64_t to);
void prefix_index_remove(struct prefix_index *holders, size_t cache,
			 const struct prompt *prompt, int64_t from, int64_t to);

/* For a prompt that no cache has seen. NULL holders know of no exceptions. */
void prefix_index_reach(const struct prefix_index *holders,
			const struct prompt *prompt, struct reach *reach);

#endif
