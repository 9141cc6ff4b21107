#include "trace/import/prefixes.h"

/*
 * Only a 64-bit hash of a prefix's ids is kept, as a collision is too rare to
 * move a statistic.
 */
struct prefix {
	struct hash_node node;
	int64_t uses, last_request;
};

/* Counts a use of the prefix that has this hash, and ends with this piece. */
static void add_piece(struct prefixes *prefixes, uint64_t hash,
		      struct repeat piece)
{
	struct hash_node *node = hash_first(&prefixes->table, hash);
	struct prefix *prefix;

	if (node) {
		prefix = CONTAINER_OF(node, struct prefix, node);
		piece.uses = prefix->uses++;
		piece.distance = prefixes->requests - prefix->last_request;
		VECTOR_PUSH(prefixes->repeats, piece);
	} else {
		prefix = arena_alloc(&prefixes->nodes, sizeof(*prefix));
		prefix->uses = 1;
		hash_insert(&prefixes->table, &prefix->node, hash);
	}
	prefix->last_request = prefixes->requests;
}

void prefixes_add(struct prefixes *prefixes,
		  const struct request_record *request)
{
	int64_t block_size = request_record_block_size(request);
	int64_t tokens_left = request->input_tokens;
	uint64_t hash = 0;

	prefixes->requests++;
	prefixes->repeats.count = 0;
	if (request->extends)
		return;
	for (size_t i = 0; i < request->images.count; i++) {
		const struct image_record *image = &request->images.items[i];

		if (!image->id.set)
			return;
		hash = hash_pair(hash + 1, image->id.value);
		add_piece(prefixes, hash, (struct repeat){ .image = image });
	}
	hash = hash_pair(hash, (uint64_t)block_size);
	for (size_t i = 0; i < request->hash_ids.count; i++) {
		int64_t tokens = min64(block_size, tokens_left);

		hash = hash_pair(hash, request->hash_ids.items[i]);
		add_piece(prefixes, hash, (struct repeat){ .tokens = tokens });
		tokens_left -= tokens;
	}
}

void prefixes_release(struct prefixes *prefixes)
{
	free(prefixes->repeats.items);
	hash_release(&prefixes->table);
	arena_release(&prefixes->nodes);
}
