/*
 * This module finds a benchmark's results in a file that may also hold titles,
 * log lines and progress bars. It yields each JSON value, however that is
 * spread over lines, and each printed "Serving Benchmark Result" block. It
 * skips all other text. measured.c and quality.c decide what the values mean.
 */
#ifndef SCORE_MEASURED_LOG_SCAN_H
#define SCORE_MEASURED_LOG_SCAN_H

#include "io/input.h"
#include "score/measured/printed_block.h"

/* To start a scan, set the input and leave the rest zero. */
struct log_scan {
	struct input *input; /* borrowed */

	/* The line on which the last value, or the failed one, starts. */
	size_t first_line;
	/* The last value was one whole line, so input_unread() puts it back. */
	bool fills_line;
	/* The failure was broken JSON with no sign of a benchmark in it. */
	bool failure_is_unrelated;

	/* The rest is private. */
	struct line rest; /* the part of the last line not yet scanned */
	struct printed_block printed;
};

/*
 * Finds the next value, which the caller then owns. It is an object, or a list
 * that starts with one. A printed block comes as the JSON object that its
 * client would have saved. Returns READ_END at the end of the input. After
 * READ_FAILED, the error names the file and the line.
 */
enum read_result log_scan_next(struct log_scan *scan, json_t **value,
			       struct error *error);

/* Frees what the scan holds, and leaves its input open. */
void log_scan_release(struct log_scan *scan);

#endif
