/*
 * This module finds the peak of a recorded trace: the window of a given length
 * in which the most tokens arrive. Requests may be added in any order. The
 * answer is exact, and takes memory for one window only, because what does not
 * fit in a few MiB is sorted on the disk.
 */
#ifndef TRACE_IMPORT_PEAK_H
#define TRACE_IMPORT_PEAK_H

#include <stdint.h>

#include "base/error.h"

struct peak {
	int64_t start_ns; /* the arrival of its first request */
	int64_t requests;
	int64_t tokens;
};

struct peak_finder;

/* Returns a finder that has seen no request. */
struct peak_finder *peak_finder_new(void);

/* Frees the finder and its temporary file. Accepts NULL. */
void peak_finder_free(struct peak_finder *finder);

/* Adds a request, with the tokens of its prompt and its reply together. */
void peak_finder_add(struct peak_finder *finder, int64_t arrival_ns,
		     int64_t tokens);

/*
 * Finds the busiest window of length_ns, which includes its start and not its
 * end. The earliest wins a tie, and without requests the peak is all zeros. It
 * may be called again with another length, but no request may then be added. It
 * fails only if the temporary file could not be written or read.
 */
bool peak_find(struct peak_finder *finder, int64_t length_ns, struct peak *peak,
	       struct error *error);

#endif
