/*
 * This accounts for the memory of sliding windows or of recurrent states in a
 * rank's cache. A keep is one piece of that memory that the prefix cache holds
 * on to, so that a later request can resume there: the window layers' KV for a
 * range of tokens, or the state at the end of one. Keeps are evicted oldest
 * first, except those that are pinned, which running requests read.
 *
 * Amounts are in the unit of the pool that is charged: tokens or states.
 */
#ifndef REPLAY_CACHE_KEEP_H
#define REPLAY_CACHE_KEEP_H

#include "base/list.h"
#include "base/number.h"

#include <stdint.h>

/* All zeros means that nothing is kept. */
struct keep {
	bool present;
	uint32_t pins;
	int64_t cost;	  /* what it takes of its pool */
	int64_t stamp;	  /* the cache's clock at its last use */
	struct link link; /* in its store's list, unless it is pinned */
};

/* The unused part of a pool. */
struct room {
	int64_t free;
	int64_t evictable; /* cached, and needed by no running request */
};

/* The keeps of one kind. It must not move. */
struct keep_store {
	struct room *room; /* of the pool that is charged: own, or another */
	struct room own;
	int64_t own_size;     /* 0 if another pool is charged */
	struct link unpinned; /* oldest first */
};

/*
 * Sets up an empty store with a pool of own_size. If that is 0, its keeps are
 * charged to shared, which must outlive it.
 */
void keep_store_init(struct keep_store *store, int64_t own_size,
		     struct room *shared);

/* Returns the keep that is next to be evicted, or NULL if none can be. */
struct keep *keep_oldest(const struct keep_store *store);

/* Makes an absent keep present and the newest. Its cost must be free. */
void keep_add(struct keep_store *store, struct keep *keep, int64_t cost,
	      int64_t stamp);

/* Frees a keep, which must be present and not pinned. */
void keep_drop(struct keep_store *store, struct keep *keep);

/* Makes a present keep the newest. */
void keep_touch(struct keep_store *store, struct keep *keep, int64_t stamp);

/* Protects a present keep from eviction. Pins are counted. */
void keep_pin(struct keep_store *store, struct keep *keep);

/* Undoes one keep_pin(). With the last, the keep becomes the newest. */
void keep_unpin(struct keep_store *store, struct keep *keep, int64_t stamp);

/*
 * Moves cost from a present keep to part, an absent one, which gets the same
 * pins and age.
 */
void keep_split(struct keep *keep, struct keep *part, int64_t cost);

/* Returns the most that could be allocated from a pool. */
static inline int64_t room_available(const struct room *room)
{
	return room->free + room->evictable;
}

#endif
