/* What a prefix cache without bounds would reuse of a trace's prompts. */
#ifndef TRACE_REUSE_H
#define TRACE_REUSE_H

#include "trace/import/import.h"

/* In text tokens, with the requests taken one at a time in their order. */
struct reuse {
	int64_t history_tokens; /* earlier turns, in prompts that extend them */
	int64_t shared_tokens;	/* with the ids of an earlier prompt's start */
};

struct reuse reuse_of(const struct import *import);

#endif
