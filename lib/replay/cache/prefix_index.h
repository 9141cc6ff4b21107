/*
 * This index tells a cache-aware router which of its many KV caches (radix.h)
 * could hold a prompt's prefix, so that it need not search them all for every
 * request. The caches report what they gain and lose.
 *
 * It tracks runs, the pieces that prompts are made of, each an image or a block
 * of text with an id (prompt.h). A cache holds a run while it has the run's
 * first token. The index lists only a limited number of a run's holders. A run
 * with more is "common", and any cache may have it.
 */
#ifndef REPLAY_CACHE_PREFIX_INDEX_H
#define REPLAY_CACHE_PREFIX_INDEX_H

#include "base/pool.h"
#include "replay/cache/prompt.h"

/* The most caches that are ever listed as holders of one run. */
enum {
	PREFIX_INDEX_KNOWN_MAX = 32
};

struct prefix_index {
	size_t known_max; /* the most holders that it lists for a run */
	struct hash_table holdings; /* pairs of a run and a cache, by content */
	struct pool spares;	    /* memory for those pairs */
};

/*
 * An upper bound on a prompt's cached prefix. No cache holds a longer prefix
 * than the tokens member says, except perhaps the first count caches in
 * exceptions, which the caller must search.
 */
struct reach {
	int64_t tokens;
	size_t count;				   /* of the exceptions */
	size_t exceptions[PREFIX_INDEX_KNOWN_MAX]; /* the caches' numbers */
};

/* Sets up an empty index for this many caches, which are numbered from 0. */
void prefix_index_init(struct prefix_index *index, size_t caches);

/* Frees the index's memory. No cache may report to it afterwards. */
void prefix_index_release(struct prefix_index *index);

/* Records that a cache has gained the prompt's tokens in [from, to). */
void prefix_index_add(struct prefix_index *index, size_t cache,
		      const struct prompt *prompt, int64_t from, int64_t to);

/* Records that a cache has lost the prompt's tokens in [from, to). */
void prefix_index_remove(struct prefix_index *index, size_t cache,
			 const struct prompt *prompt, int64_t from, int64_t to);

/*
 * Overwrites *reach for a prompt that has not yet been sent to any cache. The
 * index may be NULL: the bound is then the tokens before the prompt's last run,
 * which is all that another prompt could share, with no exceptions.
 */
void prefix_index_reach(const struct prefix_index *index,
			const struct prompt *prompt, struct reach *reach);

#endif
