/*
 * This module allocates memory so that callers need no failure path: when
 * memory runs out, the process prints a message and exits with status 1. It
 * also provides VECTOR, the growable array that the whole tree uses.
 */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

/*
 * These act as malloc(), calloc() and strdup(), but never return NULL, even
 * when asked for no items. Release the result with free().
 */
void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
char *xstrdup(const char *text);

/*
 * Returns memory, the result of another library's allocator. If it is NULL, the
 * process exits as out of memory.
 */
void *alloc_checked(void *memory);

/*
 * VECTOR declares a growable array. All zeros is an empty one, and
 * free(vector.items) releases it. The macros below work on any struct with
 * these three members, and evaluate their vector argument more than once.
 */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/*
 * Makes room for wanted items in all, without changing the count. Growing may
 * move the items, and leaves the new room uninitialised.
 */
// NOLINTBEGIN(bugprone-sizeof-expression): an item may well be a pointer
#define VECTOR_RESERVE(vector, wanted)                                \
	((wanted) > (vector).capacity                                 \
		 ? (void)((vector).items = alloc_grow(                \
				  (vector).items, &(vector).capacity, \
				  (wanted), sizeof(*(vector).items))) \
		 : (void)0)
// NOLINTEND(bugprone-sizeof-expression)

/* Appends an item. Pointers to earlier items may become invalid. */
#define VECTOR_PUSH(vector, item)                    \
	(VECTOR_RESERVE(vector, (vector).count + 1), \
	 (void)((vector).items[(vector).count++] = (item)))

/*
 * Reallocates items, each of size bytes, to hold at least wanted of them.
 * Returns the new array and updates *capacity, which at least doubles.
 * VECTOR_RESERVE and struct buffer are built on this.
 */
void *alloc_grow(void *items, size_t *capacity, size_t wanted, size_t size);

#endif
