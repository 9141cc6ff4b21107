/*
 * This module works out how much of a recorded trace's prompts a prefix cache
 * could reuse if it never evicted anything. aisim-trace --stats shows that as
 * the ideal reuse, an upper bound on the reuse of any real deployment.
 */
#ifndef TRACE_REUSE_H
#define TRACE_REUSE_H

#include "trace/import/import.h"

/* Text tokens that need no computing, summed over all the requests. */
struct reuse {
	/* Earlier prompts and replies, in the turns that extend them. */
	int64_t history_tokens;

	/* The start of a prompt, where its hash ids match an earlier one's. */
	int64_t shared_tokens;
};

/* Counts the reuse as if the requests ran one at a time, in the rows' order. */
struct reuse reuse_of(const struct import *import);

#endif
