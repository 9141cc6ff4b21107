#include "replay/cache/processor_cache.h"

#include "base/alloc.h"

void processor_caches_init(struct processor_caches *caches,
			   const struct preprocessing *preprocessing)
{
	*caches = (struct processor_caches){ 0 };
	if (!preprocessing || !preprocessing->cache_patches)
		return;
	caches->count = (size_t)preprocessing->api_servers;
	caches->items = xcalloc(caches->count, sizeof(*caches->items));
	for (size_t i = 0; i < caches->count; i++)
		embeddings_init(&caches->items[i],
				preprocessing->cache_patches);
}

void processor_caches_release(struct processor_caches *caches)
{
	for (size_t i = 0; i < caches->count; i++)
		embeddings_release(&caches->items[i]);
	free(caches->items);
}

struct embeddings *processor_caches_pick(struct processor_caches *caches)
{
	if (!caches->count)
		return NULL;
	return &caches->items[hash_mix(++caches->requests) % caches->count];
}

bool processor_cache_use(struct embeddings *cache, struct run image)
{
	struct embedding *entry = embeddings_find(cache, image.content);
	int64_t patches = image_patches(image.image);

	if (entry) {
		embeddings_hold(cache, entry);
		embeddings_let_go(cache, entry);
		return true;
	}
	if (patches > cache->capacity)
		return false;
	entry = embeddings_add(cache, image.content);
	if (embeddings_store(cache, entry, patches))
		embeddings_let_go(cache, entry);
	return false;
}
