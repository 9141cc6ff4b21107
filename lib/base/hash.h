/*
 * This module provides hash functions that give the same values on every
 * machine, and an intrusive hash table.
 *
 * An object joins a table through a struct hash_node that it embeds, so the
 * table allocates nothing for it and does not own it. The table stores hashes
 * and no keys: the caller compares the objects that share a hash.
 */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

struct hash_node {
	struct hash_node *next;
	uint64_t hash;
};

/* All zeros is an empty table. It grows as nodes are inserted. */
struct hash_table {
	struct hash_node **chains;
	size_t chain_count; /* a power of two */
	size_t count;
};

/*
 * Scrambles a value so that each input bit affects every output bit. Different
 * values always give different results.
 */
static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
	return value ^ (value >> 31);
}

/* Returns one hash of two values. Their order matters. */
static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	return hash_mix(hash_mix(a) + b);
}

/* Returns a hash of size bytes. It is not a cryptographic one. */
uint64_t hash_bytes(const char *data, size_t size);

/* Adds a node that is in no table. Several nodes may have the same hash. */
void hash_insert(struct hash_table *table, struct hash_node *node,
		 uint64_t hash);

/* Removes a node, which must be in this table. */
void hash_remove(struct hash_table *table, struct hash_node *node);

/* Returns a node that has this hash, or NULL if there is none. */
struct hash_node *hash_first(const struct hash_table *table, uint64_t hash);

/*
 * Returns the next node with the same hash as this one, or NULL after the last.
 * An insertion may reorder the nodes, so make none during a walk.
 */
struct hash_node *hash_next(const struct hash_node *node);

/* Frees the table's own memory and leaves it empty. It frees no node. */
void hash_release(struct hash_table *table);

/*
 * Releases the table, and returns all its nodes as a list linked by next, so
 * that the caller can free them. Returns NULL if the table was empty.
 */
struct hash_node *hash_drain(struct hash_table *table);

#endif
