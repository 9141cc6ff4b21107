#include "base/pool.h"

enum {
	SLAB_OBJECTS = 32
};

void pool_grow(struct pool *pool, size_t size)
{
	struct pool_link *slab = xmalloc(sizeof(*slab) + SLAB_OBJECTS * size);

	slab->next = pool->slabs;
	pool->slabs = slab;
	for (size_t i = SLAB_OBJECTS; i--;)
		pool_give(pool, (char *)(slab + 1) + i * size);
}

void pool_release(struct pool *pool)
{
	for (struct pool_link *slab; (slab = pool->slabs); free(slab))
		pool->slabs = slab->next;
	pool->spares = NULL;
}
