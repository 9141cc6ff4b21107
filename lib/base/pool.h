/*
 * A pool is a fast allocator for objects of one size that come and go by the
 * million, such as requests in a replay. It cuts them from slabs, so that they
 * lie close together in memory. Returned objects are kept for reuse, so a
 * pool's memory stays at its peak until it is released. One thread at a time
 * may use a pool.
 *
 * Under AddressSanitizer each object comes from malloc() instead, so that leaks
 * and uses after free are caught.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/alloc.h"

struct pool_link {
	struct pool_link *next;
};

/* All zeros is an empty pool. */
struct pool {
	/* Lists of the objects that are free, and of all the slabs. */
	struct pool_link *spares, *slabs;
};

/* Adds a slab of free objects of size bytes each. pool_take() calls this. */
void pool_grow(struct pool *pool, size_t size);

/* Frees the pool's memory. Every object must have been given back. */
void pool_release(struct pool *pool);

/*
 * Returns an object that is not zeroed, and is aligned for a pointer. The size
 * must be the same in every call on this pool, and at least that of a pointer.
 */
static inline void *pool_take(struct pool *pool, size_t size)
{
#ifdef __SANITIZE_ADDRESS__
	(void)pool;
	return xmalloc(size);
#else
	if (!pool->spares)
		pool_grow(pool, size);

	struct pool_link *spare = pool->spares;

	pool->spares = spare->next;
	return spare;
#endif
}

/* Gives an object back to the pool that it was taken from. */
static inline void pool_give(struct pool *pool, void *object)
{
#ifdef __SANITIZE_ADDRESS__
	(void)pool;
	free(object);
#else
	struct pool_link *spare = object;

	spare->next = pool->spares;
	pool->spares = spare;
#endif
}

#endif
