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
	HOLDERS_KNOWN_MAX = 32
};

struct holders {
	size_t known_max;
	struct hash_table holdings;
	struct pool spares;
};

/* No cache shares more than so many tokens with a prompt, but for a few. */
struct reach {
	int64_t tokens;
	size_t count;
	size_t exceptions[HOLDERS_KNOWN_MAX];
};

/* For caches that are numbered from 0. */
void holders_init(struct holders *holders, size_t caches);
void holders_release(struct holders *holders);

/* The cache has gained, or lost, these positions of the prompt. */
void holders_add(struct holders *holders, size_t cache,
		 const struct prompt *prompt, int64_t from, int64_t to);
void holders_remove(struct holders *holders, size_t cache,
		    const struct prompt *prompt, int64_t from, int64_t to);

/* For a prompt that no cache has seen. NULL holders know of no exceptions. */
void holders_reach(const struct holders *holders, const struct prompt *prompt,
		   struct reach *reach);

#endif
