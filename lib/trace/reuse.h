/*
 * This module works out how much of the prompts in a recorded trace (a log of
 * requests) a prefix cache could reuse if it never evicted anything.
 * aisim-trace --stats shows that as the ideal reuse, an upper bound on the
 * reuse of any real deployment.
 */
#ifndef TRACE_REUSE_H
#define TRACE_REUSE_H

#include "trace/import/import.h"

/*
 * Text tokens that need no computing, summed over all the requests. No token is
 * counted in two members, so their sum is the whole reuse.
 */
struct reuse {
	/*
	 * For each turn that continues a conversation, all the earlier prompts
	 * and replies of that conversation.
	 */
	int64_t history_tokens;

	/*
	 * For every other request, the start of its prompt that an earlier
	 * request also had. Prompts are compared by their hash ids, each of
	 * which stands for one block of tokens.
	 */
	int64_t shared_tokens;

	/*
	 * What a log says was served from cache, beyond a turn's history, in
	 * the requests that have no hash ids.
	 */
	int64_t cached_tokens;
};

/*
 * Counts the reuse as if the requests ran one at a time, in the order of
 * import->rows.
 */
struct reuse reuse_of(const struct import *import);

#endif
