/*
 * This tests the radix tree under EVICT_PAGES against a naive model of vLLM's
 * block pool: single blocks with hashes, reference counts and a free queue.
 * Random requests come and go in both, and their matches and free memory must
 * agree.
 */
#include "base/random.h"
#include "check.h"
#include "replay/cache/radix.h"

enum {
	BLOCKS = 48,
	HOLDERS = 5,
	IDS = 8,
	ID_TOKENS = 3
};

struct block {
	uint64_t hash; /* of its tokens and all before them; 0 if it has none */
	int references;
	int64_t place; /* in the free queue; lower leaves first */
};

/* The naive pool. size is a block's tokens, and clock orders the free queue. */
struct naive {
	int64_t size, clock;
	struct block blocks[BLOCKS];
};

/* One request's place in both caches: a node in the tree, and count blocks. */
struct holder {
	struct prompt *prompt; /* NULL while there is no request */
	uint64_t ids[IDS], serial;
	struct radix_node *node;
	struct block *blocks[BLOCKS];
	int64_t count;
};

/*
 * Returns the hash of a request's first tokens, which is never 0 in practice.
 */
static uint64_t hash_through(const struct holder *holder, int64_t tokens)
{
	uint64_t hash = 1;

	for (int64_t i = 0; i < tokens; i++)
		hash = hash_pair(hash, i < prompt_named_tokens(holder->prompt)
					       ? holder->ids[i / ID_TOKENS]
					       : 100 + holder->serial);
	return hash;
}

static struct block *find(struct naive *naive, uint64_t hash)
{
	for (struct block *block = naive->blocks;
	     block < naive->blocks + BLOCKS; block++)
		if (block->hash == hash)
			return block;
	return NULL;
}

/* Takes the block at the head of the free queue, and forgets its content. */
static struct block *allocate(struct naive *naive)
{
	struct block *head = NULL;

	for (struct block *block = naive->blocks;
	     block < naive->blocks + BLOCKS; block++)
		if (!block->references && (!head || block->place < head->place))
			head = block;
	CHECK(head);
	*head = (struct block){ .references = 1 };
	return head;
}

/*
 * Counts the unused blocks that have cached content, or those that have none.
 */
static int64_t count_blocks(const struct naive *naive, bool hashed)
{
	int64_t count = 0;

	for (const struct block *block = naive->blocks;
	     block < naive->blocks + BLOCKS; block++)
		if (!block->references && hashed == (block->hash != 0))
			count++;
	return count;
}

static void make_prompt(struct holder *holder, struct random *random,
			uint64_t *serial)
{
	struct request_record record = { .hash_ids.items = holder->ids,
					 .block_size = ID_TOKENS };

	record.hash_ids.count = (size_t)random_between(random, 0, IDS);
	record.input_tokens = (int64_t)record.hash_ids.count * ID_TOKENS +
			      random_between(random, 1, 6);
	for (size_t i = 0; i < IDS; i++)
		holder->ids[i] = random_between(random, 0, 4) == 0;
	holder->serial = *serial;
	holder->prompt = prompt_new(&record, NULL, serial);
}

/*
 * Admits a request to both caches, if it fits. A prompt's last token is
 * private, so no block is ever computed twice.
 */
static void admit(struct radix_cache *cache, struct naive *naive,
		  struct holder *holder)
{
	int64_t tokens = holder->prompt->tokens;
	int64_t blocks = divide_up(tokens, naive->size);
	int64_t need = blocks;

	for (holder->count = 0; (holder->count + 1) * naive->size < tokens;
	     holder->count++) {
		struct block *hit =
			find(naive, hash_through(holder, (holder->count + 1) *
								 naive->size));

		if (!hit)
			break;
		holder->blocks[holder->count] = hit;
		if (hit->references)
			need--;
	}
	CHECK_EQUAL(radix_peek(cache, holder->prompt, tokens - 1, 0),
		    holder->count * naive->size);
	holder->node = radix_match(cache, holder->prompt, tokens - 1);
	CHECK_EQUAL(holder->node->end, holder->count * naive->size);
	CHECK_EQUAL(blocks * naive->size - holder->node->end +
			    radix_unlocked_tokens(holder->node),
		    need * naive->size);
	if (need * naive->size > radix_available(cache)) {
		prompt_release(holder->prompt);
		holder->prompt = NULL;
		return;
	}
	radix_lock(cache, holder->node);
	radix_take(cache, blocks * naive->size - holder->node->end);
	holder->node =
		radix_commit(cache, holder->node, holder->prompt, tokens, 0);
	for (int64_t i = 0; i < holder->count; i++)
		holder->blocks[i]->references++;
	while (holder->count < blocks) {
		struct block *block = holder->blocks[holder->count++] =
			allocate(naive);

		if (holder->count * naive->size <= tokens)
			block->hash = hash_through(holder,
						   holder->count * naive->size);
	}
}

/*
 * Frees a request's blocks, last first. One without a hash goes to the head of
 * the free queue.
 */
static void release(struct radix_cache *cache, struct naive *naive,
		    struct holder *holder)
{
	radix_give(cache, holder->count * naive->size - holder->node->end);
	radix_unlock(cache, holder->node);
	while (holder->count--) {
		struct block *block = holder->blocks[holder->count];

		if (--block->references == 0)
			block->place = block->hash ? ++naive->clock : 0;
	}
	prompt_release(holder->prompt);
	holder->prompt = NULL;
}

static void run(uint64_t seed)
{
	struct random random = random_stream(seed, 0);
	struct naive naive = { .size = random_between(&random, 1, 4) };
	struct holder holders[HOLDERS] = { 0 };
	struct radix_cache cache;
	uint64_t serial = 0;

	radix_init(&cache,
		   &(struct kv_spec){ .tokens = BLOCKS * naive.size,
				      .block_size = naive.size,
				      .prefix_caching = true },
		   EVICT_PAGES);
	for (int step = 0; step < 500; step++) {
		struct holder *holder =
			&holders[random_between(&random, 0, HOLDERS - 1)];

		SUBJECT("seed %llu, step %d", (unsigned long long)seed, step);
		if (holder->prompt) {
			release(&cache, &naive, holder);
		} else {
			make_prompt(holder, &random, &serial);
			admit(&cache, &naive, holder);
		}
		CHECK_EQUAL(cache.room.free,
			    count_blocks(&naive, false) * naive.size);
		CHECK_EQUAL(cache.room.evictable,
			    count_blocks(&naive, true) * naive.size);
	}
	CHECK(cache.evicted_tokens > 0);
	for (size_t i = 0; i < HOLDERS; i++)
		prompt_release(holders[i].prompt);
	radix_release(&cache);
}

int main(void)
{
	for (uint64_t seed = 0; seed < 200; seed++)
		run(seed);
	return EXIT_SUCCESS;
}
