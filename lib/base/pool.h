/*
 * Objects of one size that come and go by the million. Freed ones are kept for
 * the next to come, so memory stays at its peak. All zeros is an empty pool.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/alloc.h"

struct pool {
	struct pool_spare {
		struct pool_spare *next;
	} * spares;
};

/* Not zeroed. The size must be the same in every call, and hold a pointer. */
static inline void *pool_take(struct pool *pool, size_t size)
{
	struct pool_spare *spare = pool->spares;

	if (!spare)
		return xmalloc(size);
	pool->spares = spare->next;
	return spare;
}

static inline void pool_give(struct pool *pool, void *object)
{
#ifdef __SANITIZE_ADDRESS__ /* so that a use after this is caught */
	(void)pool;
	free(object);
#else
	struct pool_spare *spare = object;

	spare->next = pool->spares;
	pool->spares = spare;
#endif
}

static inline void pool_release(struct pool *pool)
{
	while (pool->spares)
		free(pool_take(pool, 0));
}

#endif
