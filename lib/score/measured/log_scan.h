/*
 * What a benchmark left in a file, among titles and log lines: JSON objects,
 * however they are spread over lines, and printed blocks of results.
 */
#ifndef SCORE_MEASURED_LOG_SCAN_H
#define SCORE_MEASURED_LOG_SCAN_H

#include "io/input.h"
#include "score/measured/printed_block.h"

/* Start with only the input set. */
struct log_scan {
	struct input *input; /* borrowed */

	/* Of the last excerpt, or of the fault in its place. */
	size_t first_line;
	bool fills_line; /* it is one whole line, which can be unread */
	bool is_stray;	 /* broken JSON, with no sign of a benchmark in it */

	struct line rest; /* of the last line */
	struct printed_block printed;
};

/*
 * The caller owns the value: an object, or a list that starts with one. A
 * printed block comes as the JSON that its client would have saved.
 */
enum read_result log_scan_next(struct log_scan *scan, json_t **value,
			       struct error *error);

void log_scan_release(struct log_scan *scan);

#endif
