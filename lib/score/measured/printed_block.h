/*
 * This module parses the "Serving Benchmark Result" block that vLLM's and
 * SGLang's benchmark clients print, for users who kept the terminal's output
 * and not the JSON. log_scan.c feeds it a log line by line. Letter case,
 * spacing, colour codes and a logger's prefix make no difference.
 */
#ifndef SCORE_MEASURED_PRINTED_BLOCK_H
#define SCORE_MEASURED_PRINTED_BLOCK_H

#include "io/input.h"
#include "io/json.h"

/* The parser's state. All zeros is the state before any line. */
struct printed_block {
	bool is_open; /* a block has started, and has not yet ended */
	/* The values so far, under the keys of the client's JSON; or NULL. */
	json_t *values;
	struct buffer plain; /* the last line, in lower case, single-spaced */
};

/*
 * Takes the next line of a log, inside a block or not. If the line ends a
 * block, sets *values to an object like the client's own JSON, which the caller
 * then owns; otherwise leaves *values alone. Fails on a bad number, a figure
 * that comes twice, and a block that is incomplete.
 */
bool printed_block_add(struct printed_block *printed, struct line line,
		       json_t **values, struct error *error);

/* Fails if a block is still open. Call it at the end of the log. */
bool printed_block_check_closed(const struct printed_block *printed,
				struct error *error);

void printed_block_release(struct printed_block *printed);

#endif
