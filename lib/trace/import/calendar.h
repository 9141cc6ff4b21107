/* Dates with a time of day, as logs and spreadsheets spell them. */
#ifndef TRACE_IMPORT_CALENDAR_H
#define TRACE_IMPORT_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum date_order {
	DAY_FIRST,
	MONTH_FIRST,
	DATE_ORDERS
};

struct moment {
	/*
	 * Nanoseconds since 1970, as 01/02/2024 reads in each order; UNSET if
	 * that makes no date. Other spellings read the same in both.
	 */
	int64_t ns[DATE_ORDERS];
	bool zoned; /* if not, it was read as UTC */
};

/* False unless it is a moment in some order, with a year from 1970 to 2095. */
bool calendar_parse(const char *text, struct moment *moment);

#endif
