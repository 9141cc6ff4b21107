/* timegm() is not in the POSIX that we build against. */
#define _DEFAULT_SOURCE /* NOLINT(*-reserved-identifier,cert-dcl*) */

#include "trace/import/calendar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/number.h"
#include "trace/import/decimal.h"

enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2095, /* within TIME_MAX_NS */
	DATE_LENGTH_MAX = 63
};

/*
 * Each spelling of a date, as a format for each order. Any punctuation between
 * the parts has been turned into spaces.
 */
static const char *const date_formats[][DATE_ORDERS] = {
	{ "%Y %m %d", "%Y %m %d" },
	{ [DAY_FIRST] = "%d %m %Y", [MONTH_FIRST] = "%m %d %Y" },
	{ "%d %b %Y", "%d %b %Y" },
	{ "%b %d %Y", "%b %d %Y" },
	{ "%Y %b %d", "%Y %b %d" },
};

/*
 * Each take_ function reads one part of a moment at *at, and moves the cursor
 * past it if it is there.
 */
static bool take_text(const char **at, const char *text)
{
	if (strncasecmp(*at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

static bool take_format(const char **at, const char *format, struct tm *parts)
{
	*parts = (struct tm){ 0 };

	const char *end = strptime(*at, format, parts);

	if (end)
		*at = end;
	return end;
}

/* Returns the nanoseconds from 1970 to the date's start, or UNSET. */
static int64_t take_day_ns(const char **at, const char *format)
{
	const char *end = *at;
	struct tm date;

	if (!take_format(&end, format, &date) ||
	    date.tm_year + 1900 < FIRST_YEAR || date.tm_year + 1900 > LAST_YEAR)
		return UNSET;

	int month = date.tm_mon;
	int64_t seconds = timegm(&date);

	/* timegm() carries a day such as 30 February into the next month. */
	if (date.tm_mon != month)
		return UNSET;
	*at = end;
	return seconds * NS_PER_SECOND;
}

static bool take_date(const char **at, int64_t ns[DATE_ORDERS])
{
	char spaced[DATE_LENGTH_MAX + 1];
	const char *start = spaced;
	struct tm weekday;

	snprintf(spaced, sizeof(spaced), "%s", *at);
	for (char *mark = spaced; (mark = strpbrk(mark, "-/.,"));)
		*mark = ' ';
	if (isalpha((unsigned char)*start))
		take_format(&start, "%a ", &weekday);
	for (size_t i = 0; i < COUNT_OF(date_formats); i++) {
		const char *end = start;

		for (size_t order = 0; order < DATE_ORDERS; order++) {
			const char *cursor = start;

			ns[order] =
				take_day_ns(&cursor, date_formats[i][order]);
			if (ns[order] != UNSET)
				end = cursor;
		}
		if (end > start) {
			*at += end - spaced;
			return true;
		}
	}
	return false;
}

static int64_t clock_ns(const struct tm *clock)
{
	return (3600 * clock->tm_hour + 60 * clock->tm_min + clock->tm_sec) *
	       NS_PER_SECOND;
}

/* strptime() has no format for a fraction of a second. */
static int64_t take_fraction_ns(const char **at)
{
	int64_t ns = 0;

	if (take_text(at, ".") || take_text(at, ","))
		for (int64_t place = NS_PER_SECOND / 10;
		     isdigit((unsigned char)**at); place /= 10)
			ns += place * (*(*at)++ - '0');
	return ns;
}

static bool take_time_of_day(const char **at, int64_t *ns)
{
	struct tm clock;
	int64_t fraction_ns = 0;

	if (take_format(at, "%H:%M:%S", &clock))
		fraction_ns = take_fraction_ns(at);
	else if (!take_format(at, "%H:%M", &clock))
		return false;
	*at += strspn(*at, " ");

	bool afternoon = take_text(at, "pm");

	if (afternoon || take_text(at, "am")) {
		if (clock.tm_hour < 1 || clock.tm_hour > 12)
			return false;
		clock.tm_hour = clock.tm_hour % 12 + (afternoon ? 12 : 0);
	}
	*ns = clock_ns(&clock) + fraction_ns;
	return true;
}

/* Reads a zone such as Z, +01:00, -0530 or GMT+1, and makes *ns a UTC time. */
static bool take_zone(const char **at, int64_t *ns)
{
	struct tm offset;

	(void)(take_text(at, "z") || take_text(at, "utc") ||
	       take_text(at, "gmt"));

	bool east = take_text(at, "+");

	if (!east && !take_text(at, "-"))
		return true;
	if (!take_format(at, "%H:%M", &offset) &&
	    !take_format(at, "%H%M", &offset) &&
	    !take_format(at, "%H", &offset))
		return false;
	*ns += east ? -clock_ns(&offset) : clock_ns(&offset);
	return true;
}

bool calendar_parse(const char *text, struct moment *moment)
{
	int64_t time_ns = 0;

	/* strptime() would take a number such as 1999.123 for a date. */
	if (decimal_is_number(text) || !take_date(&text, moment->ns))
		return false;
	text += strspn(text, "Tt ,:_");
	if (*text && !take_time_of_day(&text, &time_ns))
		return false;
	moment->zoned = *text;
	if (!take_zone(&text, &time_ns) || *text)
		return false;
	for (size_t order = 0; order < DATE_ORDERS; order++)
		if (moment->ns[order] != UNSET)
			moment->ns[order] =
				max64(UNSET, moment->ns[order] + time_ns);
	return moment->ns[DAY_FIRST] != UNSET ||
	       moment->ns[MONTH_FIRST] != UNSET;
}
