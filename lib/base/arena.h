/*
 * An arena hands out many pieces of memory that are all freed together, such as
 * the strings and lists of one parsed file. Its allocations never move, and
 * never fail (see alloc.h). One thread at a time may use an arena.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stddef.h>

/* All zeros is an empty arena, ready for use. */
struct arena {
	struct arena_block *newest;
};

/* Returns size bytes that are zeroed and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);

/* Returns a copy of size bytes of data, or NULL if size is 0. */
void *arena_copy(struct arena *arena, const void *data, size_t size);

/* Returns a copy of a C string. */
char *arena_string(struct arena *arena, const char *text);

/* These return a new string, formatted as by printf() and vprintf(). */
char *arena_printf(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/*
 * Invalidates every allocation, but keeps one block of memory for the next
 * ones. Use it between the records of a long loop.
 */
void arena_reset(struct arena *arena);

/* Frees all of the arena's memory, and leaves it empty and ready for use. */
void arena_release(struct arena *arena);

#endif
