/*
 * A hash table of nodes that are members of their owners. It knows hashes
 * only: the caller tells apart the nodes that share one. All zeros is empty.
 */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

struct hash_node {
	struct hash_node *next;
	uint64_t hash;
};

struct hash_table {
	struct hash_node **chains;
	size_t chain_count; /* a power of two */
	size_t count;
};

/* Spreads every bit of the input over the output, one to one. */
static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
	return value ^ (value >> 31);
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	return hash_mix(hash_mix(a) + b);
}

/* The same on every machine. */
uint64_t hash_bytes(const char *data, size_t size);

void hash_insert(struct hash_table *table, struct hash_node *node,
		 uint64_t hash);
void hash_remove(struct hash_table *table, struct hash_node *node);

/* Each node with this hash in turn, then NULL. */
struct hash_node *hash_first(const struct hash_table *table, uint64_t hash);
struct hash_node *hash_next(const struct hash_node *node);

/* Leaves the nodes to their owners. */
void hash_release(struct hash_table *table);

/* The same, and returns them, linked by next. */
struct hash_node *hash_drain(struct hash_table *table);

#endif
