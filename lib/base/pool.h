/*
 * Objects of one size that come and go by the million. They are cut from slabs,
 * so that a pool's lie together. Freed ones are kept for the next to come, so
 * memory stays at its peak. All zeros is an empty pool.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/alloc.h"

struct pool_link {
	struct pool_link *next;
};

struct pool {
	struct pool_link *spares, *slabs;
};

/* Adds a slab of spares. */
void pool_grow(struct pool *pool, size_t size);

/* Every object must have been given back. */
void pool_release(struct pool *pool);

/*
 * Not zeroed, and aligned for a pointer. The size must be the same in every
 * call, and hold one.
 */
static inline void *pool_take(struct pool *pool, size_t size)
{
#ifdef __SANITIZE_ADDRESS__ /* so that a leak or a late use is caught */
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
