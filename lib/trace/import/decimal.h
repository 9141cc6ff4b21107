/*
 * Numbers that are not negative, read exactly: a double cannot hold the
 * microseconds of an epoch time.
 */
#ifndef TRACE_IMPORT_DECIMAL_H
#define TRACE_IMPORT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

struct decimal {
	int64_t value; /* rounded, halves up */
	bool exact;
	char mark;	/* '.' or ',' before its fraction; 0 without one */
	bool may_group; /* as in 12,345, the mark could part thousands */
};

/*
 * Reads the number times 10^places. False if there is none, or if that is over
 * max, which must be below 2^62.
 */
bool decimal_parse(const char *text, int places, int64_t max,
		   struct decimal *decimal);

/* Of any size. */
bool decimal_is_number(const char *text);

#endif
