#include "trace/reuse.h"

#include "base/hash.h"

/*
 * The prompt prefixes seen so far. Only a 64-bit hash of each one's ids is
 * kept, as a collision is too rare to move a statistic.
 */
struct prefixes {
	struct hash_table table;
	struct arena nodes;
};

/* Remembers a prefix, and returns whether it had been seen before. */
static bool add_prefix(struct prefixes *prefixes, uint64_t hash)
{
	if (hash_first(&prefixes->table, hash))
		return true;
	hash_insert(&prefixes->table,
		    arena_alloc(&prefixes->nodes, sizeof(struct hash_node)),
		    hash);
	return false;
}

/*
 * Returns how many text tokens the prompt shares with an earlier one. Images
 * come first in a prompt, so nothing is shared behind a unique image.
 */
static int64_t shared_tokens(struct prefixes *prefixes,
			     const struct request_record *request)
{
	int64_t block_size = request_record_block_size(request);
	uint64_t hash = hash_pair((uint64_t)block_size, request->images.count);
	int64_t tokens = 0;

	for (size_t i = 0; i < request->images.count; i++) {
		if (!request->images.items[i].id.set)
			return 0;
		hash = hash_pair(hash, request->images.items[i].id.value);
	}
	for (size_t i = 0; i < request->hash_ids.count; i++) {
		hash = hash_pair(hash, request->hash_ids.items[i]);
		if (add_prefix(prefixes, hash))
			tokens += block_size;
	}
	return min64(tokens, request->input_tokens);
}

struct reuse reuse_of(const struct import *import)
{
	struct prefixes prefixes = { 0 };
	struct reuse reuse = { 0 };
	int64_t history = 0;

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct request_record *request =
			&import->rows.items[i].request;

		if (!request->extends) {
			history = 0;
			reuse.shared_tokens +=
				shared_tokens(&prefixes, request);
		}
		reuse.history_tokens += history;
		history += request->input_tokens + request->output_tokens;
	}
	hash_release(&prefixes.table);
	arena_release(&prefixes.nodes);
	return reuse;
}
