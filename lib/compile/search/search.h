/* Goes through a search's candidates, and chooses those to replay. */
#ifndef COMPILE_SEARCH_SEARCH_H
#define COMPILE_SEARCH_SEARCH_H

#include <stdio.h>

#include "compile/search/legality.h"

struct search_sink {
	/*
	 * Each chosen candidate, in an order that the file alone decides. False
	 * stops the search.
	 */
	bool (*take)(void *context, const struct space *space,
		     const struct candidate *candidate);
	void *context;
	FILE *explain; /* gets a line for each skipped one; may be NULL */
};

/* Appends a skipped line for each reason to the array. */
bool search_run(const struct search_file *search, struct compile_cache *cache,
		struct search_sink sink, json_t *skipped,
		const struct field_context *context);

#endif
