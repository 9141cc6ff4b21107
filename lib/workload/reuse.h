/* What a prefix cache without bounds would reuse of a trace's prompts. */
#ifndef WORKLOAD_REUSE_H
#define WORKLOAD_REUSE_H

#include "workload/import.h"

/* In text tokens, with the requests taken one at a time in their order. */
struct reuse {
	int64_t history_tokens; /* earlier turns, in the prompts that extend
				   them */
	int64_t shared_tokens;	/* named by the same ids as an earlier prompt's
				   start */
};

struct reuse reuse_of(const struct import *import);

#endif
