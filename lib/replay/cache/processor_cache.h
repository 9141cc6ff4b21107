/*
 * A processor cache keeps images that have been resized and normalised, so that
 * one which comes again skips the image processor. Each API server of a worker
 * (each process that takes in its requests) has its own. It evicts the least
 * recently used image, as a cache of embeddings does, and so it is built on
 * one, with sizes counted in patches.
 */
#ifndef REPLAY_CACHE_PROCESSOR_CACHE_H
#define REPLAY_CACHE_PROCESSOR_CACHE_H

#include "record/images/image_stage.h"
#include "replay/cache/embeddings.h"

struct processor_caches {
	struct embeddings *items; /* one for each API server */
	size_t count;		  /* 0 if nothing is cached */
	uint64_t requests;	  /* how many have picked a cache */
};

/* Sets up empty caches, or none if `preprocessing` is NULL or has none. */
void processor_caches_init(struct processor_caches *caches,
			   const struct preprocessing *preprocessing);

/* Frees the caches and all that they hold. */
void processor_caches_release(struct processor_caches *caches);

/*
 * Returns the cache of the server that takes the next request, or NULL if there
 * are none. The servers listen on one socket, so the choice is as if by chance,
 * though the same in every run.
 */
struct embeddings *processor_caches_pick(struct processor_caches *caches);

/*
 * Returns whether the cache had this image. Afterwards the image is its most
 * recent, unless it is larger than the whole cache.
 */
bool processor_cache_use(struct embeddings *cache, struct run image);

#endif
