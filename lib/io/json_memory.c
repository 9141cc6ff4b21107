/*
 * A search makes and drops millions of small JSON values, which malloc() keeps
 * merging and splitting again. These go back on a list for their size instead.
 */
#include "io/json.h"

enum {
	SIZES = 32, /* blocks of this many words or more come from malloc() */
	SLAB_WORDS = 8192
};

/*
 * A block starts with one word of header. That holds the block's size in words
 * while it is in use, and the next free block of that size otherwise.
 */
union word {
	size_t size;
	union word *next;
	json_int_t integer;
	double real;
};

/*
 * Each thread has its own lists, and so needs no lock. Slabs are never freed,
 * so a value may outlive the thread that made it, and any thread may free it.
 */
static _Thread_local struct {
	union word *free[SIZES];
	union word *slab;
	size_t slab_left;
} blocks;

static void *take(size_t bytes)
{
	size_t size = (bytes + 2 * sizeof(union word) - 1) / sizeof(union word);
	union word *block;

	if (size >= SIZES) {
		block = xmalloc(size * sizeof(*block));
	} else if (blocks.free[size]) {
		block = blocks.free[size];
		blocks.free[size] = block->next;
	} else {
		if (blocks.slab_left < size) {
			blocks.slab = xmalloc(SLAB_WORDS * sizeof(*block));
			blocks.slab_left = SLAB_WORDS;
		}
		block = blocks.slab;
		blocks.slab += size;
		blocks.slab_left -= size;
	}
	block->size = size;
	return block + 1;
}

static void give_back(void *value)
{
	union word *block = (union word *)value - 1;
	size_t size = block->size;

	if (size >= SIZES) {
		free(block);
	} else {
		block->next = blocks.free[size];
		blocks.free[size] = block;
	}
}

/* AddressSanitizer finds leaks only in values that come from malloc(). */
#ifdef __SANITIZE_ADDRESS__
static const bool sanitizing = true;
#else
static const bool sanitizing = false;
#endif

void json_recycle_memory(void)
{
	if (!sanitizing)
		json_set_alloc_funcs(take, give_back);
}

void json_abandon(json_t *value)
{
	json_malloc_t allocate;

	json_get_alloc_funcs(&allocate, NULL);
	if (allocate != take)
		json_decref(value);
}
