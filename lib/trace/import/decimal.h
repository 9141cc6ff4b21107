/*
 * This module reads a decimal number in a trace as a scaled integer, without
 * going through a double, which cannot hold the microseconds of an epoch time.
 * A number may have a fraction after a point or a comma, and an exponent. It
 * may not be negative.
 */
#ifndef TRACE_IMPORT_DECIMAL_H
#define TRACE_IMPORT_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

struct decimal {
	int64_t value; /* the scaled number, with a half rounded up */
	bool exact;    /* the rounding lost nothing */
	char mark;     /* the '.' or ',' before the fraction; 0 if none */

	/* The mark might separate thousands instead, as in 12,345. */
	bool may_group;
};

/*
 * Reads the whole of text, and multiplies it by 10^places: "1.5" with 3 places
 * gives 1500. Returns false if the text is not a number, or if the result is
 * above max, which must be below 2^62.
 */
bool decimal_parse(const char *text, int places, int64_t max,
		   struct decimal *decimal);

/* Returns whether the whole of text is such a number, however large. */
bool decimal_is_number(const char *text);

#endif
