/*
 * This module goes through the candidates of a search, and chooses those to
 * simulate. A candidate is one concrete deployment with its load, and it is
 * legal if it can be deployed and is within the limits on GPUs.
 * optimizer.algorithm decides which legal ones are chosen: all of them
 * (exhaustive), a random sample (random), or those with the best closed-form
 * estimates (screened). docs/search.md describes each.
 */
#ifndef COMPILE_SEARCH_SEARCH_H
#define COMPILE_SEARCH_SEARCH_H

#include <stdio.h>

#include "compile/search/legality.h"

/* A sink is where search_run() sends its candidates. */
struct search_sink {
	/*
	 * Called for each chosen candidate, in an order that the search file
	 * alone decides. context is the sink's own member, and space is the
	 * group of candidates that this one belongs to, which space_config()
	 * needs to build its configuration. To stop the search, the function
	 * sets an error and returns false.
	 */
	bool (*take)(void *context, const struct space *space,
		     const struct candidate *candidate);
	void *context;
	FILE *explain; /* gets a line for each skipped candidate; may be NULL */
};

/*
 * Gives each chosen candidate to the sink. Then appends to `skipped`, a JSON
 * array, one "skipped" record for each reason that made candidates illegal,
 * with their count and an example, in the order of enum skip.
 *
 * Fails for a fault of the search file, or if the sink fails. It is no error if
 * no candidate is legal.
 */
bool search_run(const struct search_file *search, struct compile_cache *cache,
		struct search_sink sink, json_t *skipped,
		const struct field_context *context);

#endif
