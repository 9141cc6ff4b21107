/*
 * This is a cache of the embeddings that a vision encoder has computed, so that
 * an image which repeats need not be encoded again. The vLLM and SGLang
 * schedulers each keep one for a rank. It stores only sizes, counted in the
 * encoder's output tokens.
 *
 * An embedding that somebody holds is never evicted. The others are evicted as
 * room is needed, in the order in which they were let go.
 *
 * A rank is one scheduler with its own queue and KV cache; a worker (one
 * replica of the engine) has several only under data-parallel attention. An
 * output is one embedding vector, and a struct embedding stands for all the
 * outputs of one image.
 */
#ifndef REPLAY_CACHE_EMBEDDINGS_H
#define REPLAY_CACHE_EMBEDDINGS_H

#include "base/list.h"
#include "replay/cache/prompt.h"

/*
 * One image's entry. The cache owns it, and may free it once nobody holds it.
 */
struct embedding {
	int64_t outputs; /* its size; 0 until embeddings_store() */
	int64_t holders; /* the holds that have not been let go */
	int64_t mark;	 /* for the scheduler's own use; 0 at first */

	/* The rest is private to embeddings.c. */
	struct content content;
	struct hash_node by_content;
	struct link link;
};

struct embeddings {
	int64_t capacity;	 /* the most outputs that it can store */
	int64_t stored;		 /* the outputs of all its embeddings */
	int64_t held;		 /* the outputs of those that somebody holds */
	struct hash_table table; /* every embedding, by its content */
	struct link in_use;	 /* the embeddings that are held */
	struct link idle;	 /* the others, next to be evicted first */
};

/*
 * Sets up an empty cache for this many outputs. The struct must stay at its
 * address afterwards.
 */
void embeddings_init(struct embeddings *cache, int64_t capacity);

/* Frees every embedding, held or not. */
void embeddings_release(struct embeddings *cache);

/* Returns an image's embedding, without holding it; NULL if there is none. */
struct embedding *embeddings_find(const struct embeddings *cache,
				  struct content content);

/*
 * Adds and returns an entry for an image that has none. The caller holds it
 * once. It can be found at once, but takes no room until embeddings_store().
 */
struct embedding *embeddings_add(struct embeddings *cache,
				 struct content content);

/*
 * Gives an entry from embeddings_add() its size in outputs, evicting others
 * until it fits. If it does not fit even then, frees the entry and returns
 * false; what was evicted stays evicted.
 */
bool embeddings_store(struct embeddings *cache, struct embedding *embedding,
		      int64_t outputs);

/* Takes a hold on an embedding, which keeps it from being evicted. */
void embeddings_hold(struct embeddings *cache, struct embedding *embedding);

/* Gives up one hold. After the last, the embedding may be evicted. */
void embeddings_let_go(struct embeddings *cache, struct embedding *embedding);

/*
 * Recounts the cache, and aborts if its sums are wrong or its embeddings do not
 * have this many holds in all.
 */
void embeddings_check(const struct embeddings *cache, int64_t holds);

#endif
