/*
 * The "Serving Benchmark Result" block that vLLM's and SGLang's clients print.
 * Letter case, spacing, colours and a logger's prefix make no difference.
 */
#ifndef SCORE_MEASURED_PRINTED_BLOCK_H
#define SCORE_MEASURED_PRINTED_BLOCK_H

#include "io/input.h"
#include "io/json.h"

/* All zeros is before any block. */
struct printed_block {
	bool is_open;
	json_t *values;	     /* under the keys of the client's JSON */
	struct buffer plain; /* the last line, in lower case, single-spaced */
};

/* Takes any line of a log. If it closes a block, the caller gets the values. */
bool printed_block_add(struct printed_block *printed, struct line line,
		       json_t **values, struct error *error);

/* Fails inside a block. */
bool printed_block_check_closed(const struct printed_block *printed,
				struct error *error);

void printed_block_release(struct printed_block *printed);

#endif
