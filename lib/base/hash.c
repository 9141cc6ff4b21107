#include "base/hash.h"

#include "base/alloc.h"

uint64_t hash_bytes(const char *data, size_t size)
{
	uint64_t hash = size;

	for (size_t i = 0; i < size; i++)
		hash = hash_mix(hash + (unsigned char)data[i]);
	return hash;
}

static struct hash_node **chain_of(const struct hash_table *table,
				   uint64_t hash)
{
	return &table->chains[hash & (table->chain_count - 1)];
}

static void link_node(struct hash_table *table, struct hash_node *node)
{
	struct hash_node **chain = chain_of(table, node->hash);

	node->next = *chain;
	*chain = node;
}

static void grow(struct hash_table *table)
{
	struct hash_table old = *table;

	table->chain_count = old.chain_count ? 2 * old.chain_count : 64;
	table->chains = xcalloc(table->chain_count, sizeof(struct hash_node *));
	for (size_t i = 0; i < old.chain_count; i++) {
		while (old.chains[i]) {
			struct hash_node *node = old.chains[i];

			old.chains[i] = node->next;
			link_node(table, node);
		}
	}
	free(old.chains);
}

void hash_insert(struct hash_table *table, struct hash_node *node,
		 uint64_t hash)
{
	if (2 * table->count >= table->chain_count)
		grow(table);
	table->count++;
	node->hash = hash;
	link_node(table, node);
}

void hash_remove(struct hash_table *table, struct hash_node *node)
{
	struct hash_node **link = chain_of(table, node->hash);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	table->count--;
}

static struct hash_node *seek(struct hash_node *node, uint64_t hash)
{
	while (node && node->hash != hash)
		node = node->next;
	return node;
}

struct hash_node *hash_first(const struct hash_table *table, uint64_t hash)
{
	return table->count ? seek(*chain_of(table, hash), hash) : NULL;
}

struct hash_node *hash_next(const struct hash_node *node)
{
	return seek(node->next, node->hash);
}

void hash_release(struct hash_table *table)
{
	free(table->chains);
	*table = (struct hash_table){ 0 };
}

struct hash_node *hash_drain(struct hash_table *table)
{
	struct hash_node *all = NULL;

	for (size_t i = 0; i < table->chain_count; i++) {
		while (table->chains[i]) {
			struct hash_node *node = table->chains[i];

			table->chains[i] = node->next;
			node->next = all;
			all = node;
		}
	}
	hash_release(table);
	return all;
}
