#include "base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

void *alloc_checked(void *memory)
{
	if (!memory) {
		fputs("aisim: out of memory\n"
		      "hint: raise the limit, or ask for less at once: fewer "
		      "workers, clients, candidates or rows of a trace\n",
		      stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return alloc_checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return alloc_checked(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return alloc_checked(strdup(text));
}

void *alloc_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	size_t doubled = *capacity ? 2 * *capacity : 8;

	*capacity = wanted > doubled ? wanted : doubled;
	if (*capacity > SIZE_MAX / size)
		return alloc_checked(NULL);
	return alloc_checked(realloc(items, *capacity * size));
}
