/*
 * A cache of images' embeddings, sized in the encoder's outputs. Those that
 * nobody holds may be evicted, earliest let go first.
 */
#ifndef REPLAY_CACHE_EMBEDDINGS_H
#define REPLAY_CACHE_EMBEDDINGS_H

#include "base/list.h"
#include "replay/cache/prompt.h"

struct embedding {
	int64_t outputs; /* 0 until it is stored */
	int64_t holders;
	int64_t mark; /* its scheduler's to use; 0 at first */

	/* The rest is the cache's own. */
	struct content content;
	struct hash_node by_content;
	struct link link;
};

struct embeddings {
	int64_t capacity, stored, held;
	struct hash_table table;
	struct link in_use, idle;
};

void embeddings_init(struct embeddings *cache, int64_t capacity);
void embeddings_release(struct embeddings *cache);

/* NULL if it is not there. */
struct embedding *embeddings_find(const struct embeddings *cache,
				  struct content content);

/* A new one, held once, that takes no room yet. */
struct embedding *embeddings_add(struct embeddings *cache,
				 struct content content);

/* Evicts until it fits. If it still does not, forgets it and returns false. */
bool embeddings_store(struct embeddings *cache, struct embedding *embedding,
		      int64_t outputs);

void embeddings_hold(struct embeddings *cache, struct embedding *embedding);
void embeddings_let_go(struct embeddings *cache, struct embedding *embedding);

/* Recounts everything, given how many holds there should be. */
void embeddings_check(const struct embeddings *cache, int64_t holds);

#endif
