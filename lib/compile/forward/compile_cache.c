#include "compile/forward/compile_cache.h"

#include <string.h>

struct entry {
	struct hash_node node;
	const char *key;
	void *value;
};

void catalog_release(struct catalog *catalog)
{
	hash_release(&catalog->entries);
	arena_release(&catalog->arena);
}

void *catalog_find(const struct catalog *catalog, const char *key)
{
	for (struct hash_node *node = hash_first(&catalog->entries,
						 hash_bytes(key, strlen(key)));
	     node; node = hash_next(node))
		if (strcmp(CONTAINER_OF(node, struct entry, node)->key, key) ==
		    0)
			return CONTAINER_OF(node, struct entry, node)->value;
	return NULL;
}

void *catalog_add(struct catalog *catalog, const char *key, const void *value,
		  size_t size)
{
	struct entry *entry = arena_alloc(&catalog->arena, sizeof(*entry));

	entry->key = arena_string(&catalog->arena, key);
	entry->value = arena_copy(&catalog->arena, value, size);
	hash_insert(&catalog->entries, &entry->node,
		    hash_bytes(key, strlen(key)));
	return entry->value;
}

const struct model *catalog_model(struct catalog *catalog, const char *name,
				  struct error *error)
{
	struct buffer key = { 0 };
	struct model loaded;

	buffer_printf(&key, "model %s", name);

	const struct model *model = catalog_find(catalog, key.data);

	if (!model && model_load(&loaded, arena_string(&catalog->arena, name),
				 &catalog->arena, error))
		model = catalog_add(catalog, key.data, &loaded, sizeof(loaded));
	buffer_release(&key);
	return model;
}

const struct gpu *catalog_gpu(struct catalog *catalog, const char *name,
			      struct error *error)
{
	struct buffer key = { 0 };
	struct gpu loaded;

	buffer_printf(&key, "gpu %s", name);

	const struct gpu *gpu = catalog_find(catalog, key.data);

	if (!gpu && gpu_load(&loaded, arena_string(&catalog->arena, name),
			     &catalog->arena, error))
		gpu = catalog_add(catalog, key.data, &loaded, sizeof(loaded));
	buffer_release(&key);
	return gpu;
}

const struct calibration *catalog_calibration(struct catalog *catalog,
					      struct error *error)
{
	static const char key[] = "calibration";
	const struct calibration *known = catalog_find(catalog, key);
	struct calibration loaded;

	if (!known && calibration_read_builtin(&loaded, &catalog->arena, error))
		known = catalog_add(catalog, key, &loaded, sizeof(loaded));
	return known;
}
