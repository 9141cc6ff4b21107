/* Allocation that cannot fail: out of memory, the process exits with 1. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
char *xstrdup(const char *text);

/* Returns what another allocator gave, unless that is NULL. */
void *alloc_checked(void *memory);

/* A growable array. All zeros is empty; free(vector.items) releases it. */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

// NOLINTBEGIN(bugprone-sizeof-expression): an item may well be a pointer
#define VECTOR_RESERVE(vector, wanted)                                \
	((wanted) > (vector).capacity                                 \
		 ? (void)((vector).items = alloc_grow(                \
				  (vector).items, &(vector).capacity, \
				  (wanted), sizeof(*(vector).items))) \
		 : (void)0)
// NOLINTEND(bugprone-sizeof-expression)

#define VECTOR_PUSH(vector, item)                    \
	(VECTOR_RESERVE(vector, (vector).count + 1), \
	 (void)((vector).items[(vector).count++] = (item)))

/* For the macros. Gives room for wanted items or more, and sets *capacity. */
void *alloc_grow(void *items, size_t *capacity, size_t wanted, size_t size);

#endif
