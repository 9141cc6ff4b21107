/*
 * This module reads a date with an optional time of day and zone, in the
 * spellings that logs and spreadsheets use. It does not guess whether
 * 01/02/2024 is in January or February: it gives both readings, and
 * notation_settle() in notation.h settles the question from the rest of the
 * file.
 */
#ifndef TRACE_IMPORT_CALENDAR_H
#define TRACE_IMPORT_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

/* The two ways to read a date whose year comes last. */
enum date_order {
	DAY_FIRST,
	MONTH_FIRST,
	DATE_ORDERS
};

struct moment {
	/*
	 * Nanoseconds since 1970 for each enum date_order, or UNSET (-1) where
	 * the order makes no date. A spelling that is not ambiguous has the
	 * same value in both.
	 */
	int64_t ns[DATE_ORDERS];

	/* Whether the text named a zone. Without one it is read as UTC. */
	bool zoned;

	bool has_seconds; /* the text went beyond the minute */
};

/*
 * Reads the whole of text. Returns false unless it is a date from 1970 to 2095
 * in at least one order. A plain number is never a date.
 */
bool calendar_parse(const char *text, struct moment *moment);

#endif
