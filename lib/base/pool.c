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
	while (pool->slabs) {
		struct pool_link *slab = pool->slabs;

		pool->slabs = slab->next;
		free(slab);
	}
	pool->spares = NULL;
}
