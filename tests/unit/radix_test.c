/*
 * This tests the radix tree under EVICT_LEAVES against a naive model of
 * SGLang's cache, which stores every token of every page, and stamps and locks
 * every page of a path. Random requests are admitted, committed and released in
 * both, and their matches and free memory must agree.
 */
#include <string.h>

#include "base/random.h"
#include "check.h"
#include "replay/cache/radix.h"

enum {
	PAGES_MAX = 48,
	PAGE_MAX = 4,
	TOKENS = 48,
	HOLDERS = 4,
	ROOT = PAGES_MAX
};

struct page {
	bool used;
	/* It is the first page of a node, so evicting a leaf stops with it. */
	bool starts_node;
	int parent, locks;
	int64_t stamp;
	int64_t tokens[PAGE_MAX];
};

/* The naive cache. size is a page's tokens, and pages[ROOT] is a dummy. */
struct naive {
	struct page pages[PAGES_MAX + 1];
	int64_t size, free_pages, clock;
};

/* One request's place in both caches: it locks a node, and a naive page. */
struct holder {
	struct prompt *prompt; /* NULL while there is no request */
	int64_t tokens[TOKENS];
	int64_t length;
	struct radix_node *node;
	int page;
	int64_t cached_pages;
};

/* Returns a child with these tokens, or any if they are NULL; -1 if none. */
static int find_page(const struct naive *naive, int parent,
		     const int64_t *tokens)
{
	for (int i = 0; i < PAGES_MAX; i++)
		if (naive->pages[i].used && naive->pages[i].parent == parent &&
		    (!tokens ||
		     memcmp(naive->pages[i].tokens, tokens,
			    (size_t)naive->size * sizeof(*tokens)) == 0))
			return i;
	return -1;
}

/* Returns the page that follows this one in the same node, or -1. */
static int next_in_node(const struct naive *naive, int page)
{
	for (int i = 0; i < PAGES_MAX; i++)
		if (naive->pages[i].used && naive->pages[i].parent == page &&
		    !naive->pages[i].starts_node)
			return i;
	return -1;
}

static void stamp_path(struct naive *naive, int page)
{
	naive->clock++;
	for (; page != ROOT; page = naive->pages[page].parent)
		naive->pages[page].stamp = naive->clock;
}

static void lock_path(struct naive *naive, int page, int change)
{
	for (; page != ROOT; page = naive->pages[page].parent)
		naive->pages[page].locks += change;
}

/*
 * Returns the last page matched, and sets *pages to how many were. A match that
 * ends inside a node stamps that node, and splits it.
 */
static int naive_match(struct naive *naive, const int64_t *tokens,
		       int64_t limit, int64_t *pages)
{
	int page = ROOT;

	for (*pages = 0; (*pages + 1) * naive->size <= limit; ++*pages) {
		int child =
			find_page(naive, page, tokens + *pages * naive->size);

		if (child < 0)
			break;
		page = child;
	}

	int rest = next_in_node(naive, page);
	int last = rest;

	if (rest >= 0) {
		while (next_in_node(naive, last) >= 0)
			last = next_in_node(naive, last);
		stamp_path(naive, last);
		naive->pages[rest].starts_node = true;
	}
	stamp_path(naive, page);
	return page;
}

static void naive_commit(struct naive *naive, struct holder *holder,
			 int64_t tokens)
{
	int64_t pages;
	int page = naive_match(naive, holder->tokens, tokens, &pages);

	naive->free_pages += pages - holder->cached_pages;
	for (bool first = true; (pages + 1) * naive->size <= tokens;
	     pages++, first = false) {
		int slot = 0;

		while (naive->pages[slot].used)
			slot++;
		naive->pages[slot] = (struct page){ .used = true,
						    .starts_node = first,
						    .parent = page };
		memcpy(naive->pages[slot].tokens,
		       holder->tokens + pages * naive->size,
		       (size_t)naive->size * sizeof(int64_t));
		page = slot;
	}
	stamp_path(naive, page);
	lock_path(naive, page, 1);
	lock_path(naive, holder->page, -1);
	holder->page = page;
	holder->cached_pages = pages;
}

/* Allocates pages, evicting the oldest unlocked leaves, whole, as needed. */
static void naive_take(struct naive *naive, int64_t pages)
{
	while (naive->free_pages < pages) {
		struct page *oldest = NULL;

		for (int i = 0; i < PAGES_MAX; i++)
			if (naive->pages[i].used && !naive->pages[i].locks &&
			    find_page(naive, i, NULL) < 0 &&
			    (!oldest || naive->pages[i].stamp < oldest->stamp))
				oldest = &naive->pages[i];
		CHECK(oldest);
		for (;; oldest = &naive->pages[oldest->parent]) {
			oldest->used = false;
			naive->free_pages++;
			if (oldest->starts_node)
				break;
		}
	}
	naive->free_pages -= pages;
}

static int64_t naive_evictable(const struct naive *naive)
{
	int64_t pages = 0;

	for (int i = 0; i < PAGES_MAX; i++)
		if (naive->pages[i].used && !naive->pages[i].locks)
			pages++;
	return pages * naive->size;
}

/*
 * Gives a holder a random prompt, and spells out its tokens for the naive
 * cache. Hash ids name blocks of several sizes, so runs and pages end in
 * different places.
 */
static void make_prompt(struct holder *holder, struct random *random,
			uint64_t *serial)
{
	uint64_t ids[6];
	struct request_record record = {
		.input_tokens = holder->length =
			random_between(random, 1, TOKENS / 2),
		.hash_ids = { ids, (size_t)random_between(random, 0,
							  COUNT_OF(ids)) },
		.block_size = 2 * random_between(random, 1, 3) - 1,
	};

	for (size_t i = 0; i < COUNT_OF(ids); i++)
		ids[i] = (uint64_t)random_between(random, 1, 2);
	for (int64_t i = 0; i < TOKENS; i++) {
		size_t block = (size_t)(i / record.block_size);
		bool named = block < record.hash_ids.count &&
			     i < record.input_tokens;

		holder->tokens[i] = named ? 100 * (int64_t)ids[block] +
						    i % record.block_size
					  : -1 - (int64_t)*serial;
	}
	holder->prompt = prompt_new(&record, NULL, serial);
	holder->length += random_between(random, 0, 8); /* a reply */
}

static void release(struct radix_cache *cache, struct naive *naive,
		    struct holder *holder, int64_t private_pages)
{
	radix_give(cache, private_pages * naive->size);
	radix_unlock(cache, holder->node);
	naive->free_pages += private_pages;
	lock_path(naive, holder->page, -1);
	prompt_release(holder->prompt);
	holder->prompt = NULL;
}

static int64_t private_pages(const struct naive *naive,
			     const struct holder *holder)
{
	return divide_up(holder->length, naive->size) - holder->cached_pages;
}

static void admit(struct radix_cache *cache, struct naive *naive,
		  struct holder *holder)
{
	holder->node =
		radix_match(cache, holder->prompt, holder->prompt->tokens - 1);
	holder->page =
		naive_match(naive, holder->tokens, holder->prompt->tokens - 1,
			    &holder->cached_pages);
	radix_lock(cache, holder->node);
	lock_path(naive, holder->page, 1);

	int64_t pages = private_pages(naive, holder);

	CHECK_EQUAL(holder->node->end, holder->cached_pages * naive->size);
	if (pages * naive->size > radix_available(cache)) {
		release(cache, naive, holder, 0);
		return;
	}
	radix_take(cache, pages * naive->size);
	naive_take(naive, pages);
}

static void compare(struct radix_cache *cache, const struct naive *naive,
		    const struct holder *holders)
{
	struct radix_node *held[HOLDERS];
	size_t count = 0;
	int64_t pages = 0;

	for (const struct holder *holder = holders; holder < holders + HOLDERS;
	     holder++) {
		if (!holder->prompt)
			continue;
		CHECK_EQUAL(holder->node->end,
			    holder->cached_pages * naive->size);
		held[count++] = holder->node;
		pages += private_pages(naive, holder);
	}
	CHECK_EQUAL(cache->room.free, naive->free_pages * naive->size);
	CHECK_EQUAL(cache->room.evictable, naive_evictable(naive));
	radix_check(cache, held, count,
		    (struct kv_amount){ .tokens = pages * naive->size });
}

static void run(uint64_t seed)
{
	struct random random = random_stream(seed, 0);
	struct naive naive = { .size = random_between(&random, 1, PAGE_MAX) };
	struct holder holders[HOLDERS] = { 0 };
	struct radix_cache cache;
	uint64_t serial = 0;

	naive.free_pages = random_between(&random, PAGES_MAX / 2, PAGES_MAX);
	radix_init(&cache,
		   &(struct kv_spec){ .tokens = naive.free_pages * naive.size,
				      .block_size = naive.size,
				      .prefix_caching = true },
		   EVICT_LEAVES);
	for (int step = 0; step < 500; step++) {
		struct holder *holder =
			&holders[random_between(&random, 0, HOLDERS - 1)];

		SUBJECT("seed %llu, step %d", (unsigned long long)seed, step);
		if (!holder->prompt) {
			make_prompt(holder, &random, &serial);
			admit(&cache, &naive, holder);
		} else if (random_between(&random, 0, 2)) {
			int64_t tokens = random_between(
				&random, holder->node->end, holder->length);

			holder->node = radix_commit(&cache, holder->node,
						    holder->prompt, tokens, 0);
			naive_commit(&naive, holder, tokens);
		} else {
			release(&cache, &naive, holder,
				private_pages(&naive, holder));
		}
		compare(&cache, &naive, holders);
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
