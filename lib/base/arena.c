#include "base/arena.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/invariant.h"

enum {
	BLOCK_UNITS = 512
};

struct arena_block {
	struct arena_block *older;
	size_t used, capacity;
	max_align_t units[];
};

/* Returns memory that has not been cleared. */
static void *reserve(struct arena *arena, size_t size)
{
	size_t units = (size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
	struct arena_block *block = arena->newest;

	if (!block || block->capacity - block->used < units) {
		size_t capacity = units > BLOCK_UNITS ? units : BLOCK_UNITS;

		block = xmalloc(sizeof(*block) +
				capacity * sizeof(max_align_t));
		block->older = arena->newest;
		block->used = 0;
		block->capacity = capacity;
		arena->newest = block;
	}
	block->used += units;
	return block->units + block->used - units;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(reserve(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	return size ? memcpy(reserve(arena, size), data, size) : NULL;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	char usual[128];
	va_list first;

	va_copy(first, arguments);
	int length = vsnprintf(usual, sizeof(usual), format, first);
	va_end(first);
	INVARIANT(length >= 0);
	if ((size_t)length < sizeof(usual))
		return arena_copy(arena, usual, (size_t)length + 1);

	char *text = reserve(arena, (size_t)length + 1);

	vsnprintf(text, (size_t)length + 1, format, arguments);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->newest)
		return;
	free_blocks(arena->newest->older);
	arena->newest->older = NULL;
	arena->newest->used = 0;
}

void arena_release(struct arena *arena)
{
	free_blocks(arena->newest);
	arena->newest = NULL;
}
