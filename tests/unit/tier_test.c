/*
 * This tests a tier against a naive model that keeps a record for every chunk.
 * Random prompts are pinned, filled, published and unpinned in both, and their
 * matches and use of memory must agree. Checkpoints and the rules for
 * duplicates are tested on cases worked by hand.
 */
#include "base/random.h"
#include "check.h"
#include "replay/cache/tier.h"

enum {
	/* A prompt is DEPTH blocks, each one of two, named by a bit. */
	DEPTH = 5,
	BLOCK = 4,
	CHUNK = 2,
	TOKENS = DEPTH * BLOCK,
	CHUNKS = (2 << DEPTH) * (BLOCK / CHUNK),
	COPIES = 4
};

struct chunk {
	bool held;
	const void *writer;
	int pins;
	int64_t stamp;
};

struct naive {
	struct chunk chunks[CHUNKS];
	int64_t free_chunks, clock;
};

/* A pin in both tiers, which is also a writer. */
struct copy {
	struct tier_node *node; /* NULL while it is unused */
	unsigned bits;
	int64_t end;
};

/* Draws a whole number from 0 to below limit. */
static int64_t draw(struct random *random, int64_t limit)
{
	return random_between(random, 0, limit - 1);
}

static struct prompt *prompt_of(unsigned bits)
{
	uint64_t ids[DEPTH];
	uint64_t serial = 0;
	struct request_record record = { .input_tokens = TOKENS,
					 .block_size = BLOCK,
					 .hash_ids = { ids, DEPTH } };

	for (size_t i = 0; i < DEPTH; i++)
		ids[i] = bits >> i & 1;
	return prompt_new(&record, NULL, &serial);
}

/* A chunk is named by the bits of the blocks up to it, and its place in one. */
static struct chunk *chunk_at(struct naive *naive, unsigned bits,
			      int64_t position)
{
	unsigned top = 2U << position / BLOCK;
	int64_t block = top | (bits & (top - 1));

	return &naive->chunks[block * (BLOCK / CHUNK) +
			      position % BLOCK / CHUNK];
}

static bool naive_make_room(struct naive *naive)
{
	struct chunk *oldest = NULL;

	if (naive->free_chunks)
		return true;
	for (struct chunk *each = naive->chunks; each < naive->chunks + CHUNKS;
	     each++)
		if (each->held && !each->pins &&
		    (!oldest || each->stamp < oldest->stamp))
			oldest = each;
	if (!oldest)
		return false;
	oldest->held = false;
	naive->free_chunks++;
	return true;
}

static void begin(struct tier *tier, struct naive *naive, struct copy *copy,
		  struct random *random)
{
	copy->bits = (unsigned)draw(random, 1 << DEPTH);
	copy->end = CHUNK * draw(random, TOKENS / CHUNK + 1);

	struct prompt *prompt = prompt_of(copy->bits);
	int64_t from = draw(random, 3) ? 0 : round_down(copy->end / 2, CHUNK);
	int64_t bytes = 0;

	for (int64_t at = 0; at < copy->end; at += CHUNK)
		chunk_at(naive, copy->bits, at)->pins++;
	for (int64_t at = from; at < copy->end; at += CHUNK) {
		struct chunk *chunk = chunk_at(naive, copy->bits, at);

		if (chunk->held)
			continue;
		if (!naive_make_room(naive))
			break;
		chunk->held = true;
		chunk->writer = copy;
		naive->free_chunks--;
		bytes += CHUNK;
	}
	copy->node = tier_pin(tier, prompt, copy->end);
	CHECK_EQUAL(tier_fill(tier, copy->node, from, copy, 0).bytes, bytes);
	prompt_release(prompt);
}

static void end(struct tier *tier, struct naive *naive, struct copy *copy,
		int64_t arrived)
{
	for (int64_t at = copy->end - CHUNK; at >= 0; at -= CHUNK) {
		struct chunk *chunk = chunk_at(naive, copy->bits, at);

		if (chunk->writer == copy) {
			chunk->writer = NULL;
			chunk->held = at < arrived;
			naive->free_chunks += !chunk->held;
		}
		if (--chunk->pins == 0)
			chunk->stamp = ++naive->clock;
	}
	tier_publish(tier, copy->node, copy, arrived);
	tier_unpin(tier, copy->node);
	copy->node = NULL;
}

static void compare(struct tier *tier, struct naive *naive, unsigned bits,
		    int64_t from)
{
	struct prompt *prompt = prompt_of(bits);
	int64_t at = from;

	while (at < TOKENS && chunk_at(naive, bits, at)->held &&
	       !chunk_at(naive, bits, at)->writer)
		at += CHUNK;
	CHECK_EQUAL(tier_match(tier, prompt, from, TOKENS).usable, at);
	CHECK_EQUAL(tier->shape.capacity_bytes - tier->used_bytes,
		    naive->free_chunks * CHUNK);
	prompt_release(prompt);
}

static void try_seed(uint64_t seed)
{
	struct random random = random_stream(seed, 0);
	struct naive naive = { .free_chunks = draw(&random, 40) };
	struct copy copies[COPIES] = { 0 };
	struct tier tier;

	tier_init(&tier, (struct tier_shape){ .capacity_bytes =
						      naive.free_chunks * CHUNK,
					      .chunk = CHUNK,
					      .token_bytes = 1 });
	for (int step = 0; step < 300; step++) {
		struct copy *copy = &copies[draw(&random, COPIES)];
		bool is_cut = !draw(&random, 4);

		SUBJECT("seed %d, step %d", (int)seed, step);
		if (copy->node)
			end(&tier, &naive, copy, is_cut ? 2 * BLOCK : TOKENS);
		else
			begin(&tier, &naive, copy, &random);
		tier_check(&tier);
		compare(&tier, &naive, copy->bits, 0);
		for (int64_t from = 0; from < TOKENS; from += 3 * CHUNK)
			compare(&tier, &naive,
				(unsigned)draw(&random, 1 << DEPTH), from);
	}
	tier_release(&tier);
}

/* Stores a whole prompt at once, and returns it pinned. */
static struct tier_node *store(struct tier *tier, struct prompt *prompt)
{
	struct tier_node *node = tier_pin(tier, prompt, TOKENS);

	tier_fill(tier, node, 0, NULL, 0);
	return node;
}

/* A prefix is of use only with its state, and all of the window before it. */
static void test_checkpoints(void)
{
	struct prompt *prompt = prompt_of(0);
	struct tier tier;

	SUBJECT("checkpoints");
	tier_init(&tier, (struct tier_shape){ .capacity_bytes = 1000,
					      .chunk = CHUNK,
					      .token_bytes = 1,
					      .window_token_bytes = 3,
					      .state_bytes = 100,
					      .window = 4,
					      .needs_state = true });

	struct tier_node *pinned = store(&tier, prompt);
	struct tier_node *below = pinned;
	struct checkpoint_parts short_window = {
		.from = 14, .to = 16, .window = true, .state = true
	};
	struct checkpoint_parts whole = {
		.from = 4, .to = 8, .window = true, .state = true
	};

	CHECK_EQUAL(tier_keep(&tier, &below, short_window), 106);
	CHECK_EQUAL(tier_match(&tier, prompt, 0, TOKENS).usable, 0);
	CHECK_EQUAL(tier_keep(&tier, &below, whole), 112);
	CHECK_EQUAL(tier_match(&tier, prompt, 0, TOKENS).usable, 8);
	CHECK_EQUAL(tier_match(&tier, prompt, 0, 7).usable, 0);
	/* A caller that has 14 tokens has the rest of that window. */
	CHECK_EQUAL(tier_match(&tier, prompt, 14, TOKENS).usable, 16);
	tier_unpin(&tier, pinned);
	tier_check(&tier);
	tier_release(&tier);
	prompt_release(prompt);
}

/*
 * A tier of two prompts takes a third. Of the first two, one is on the GPU too.
 * Returns a bit for each of those two that is left.
 */
static int survivors(enum duplicate_rule rule, size_t on_gpu)
{
	struct prompt *prompts[] = { prompt_of(0), prompt_of(1), prompt_of(1) };
	struct tier tier;
	int left = 0;

	prompts[2]->runs[0].id = 2;
	tier_init(&tier,
		  (struct tier_shape){ .capacity_bytes = 2 * (int64_t)TOKENS,
				       .chunk = CHUNK,
				       .token_bytes = 1,
				       .duplicates = rule });
	for (size_t i = 0; i < COUNT_OF(prompts); i++) {
		struct tier_node *node = store(&tier, prompts[i]);

		tier_mark_on_gpu(&tier, node, 0, i == on_gpu);
		tier_unpin(&tier, node);
		tier_check(&tier);
	}
	for (size_t i = 0; i < COUNT_OF(prompts); i++) {
		if (i < 2 && tier_match(&tier, prompts[i], 0, TOKENS).end)
			left |= 1 << i;
		prompt_release(prompts[i]);
	}
	tier_release(&tier);
	return left;
}

int main(void)
{
	for (uint64_t seed = 0; seed < 200; seed++)
		try_seed(seed);
	test_checkpoints();
	SUBJECT("duplicates");
	CHECK_EQUAL(survivors(DUPLICATES_AGE, 0), 2);
	CHECK_EQUAL(survivors(DUPLICATES_AGE, 1), 2);
	CHECK_EQUAL(survivors(DUPLICATES_STAY, 0), 1);
	CHECK_EQUAL(survivors(DUPLICATES_GO_FIRST, 1), 1);
	CHECK_EQUAL(survivors(DUPLICATES_DROP, 1), 1);
	return 0;
}
