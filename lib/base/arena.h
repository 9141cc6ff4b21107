/* Many allocations with one lifetime. All zeros is an empty arena. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

struct arena {
	struct arena_block *newest;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);

/* NULL for a size of 0. */
void *arena_copy(struct arena *arena, const void *data, size_t size);

char *arena_string(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/* Ends every allocation, but keeps some memory for the next ones. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

#endif
