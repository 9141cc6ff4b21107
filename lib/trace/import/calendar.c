#include "trace/import/calendar.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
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
	const char *end = *at;

	for (; *text; text++, end++)
		if (tolower((unsigned char)*end) != *text)
			return false;
	*at = end;
	return true;
}

/*
 * Takes up to this many digits, and stops early rather than pass the maximum.
 */
static bool take_number(const char **at, int digits, int max, int *number)
{
	const char *end = *at;

	for (*number = 0; end < *at + digits && *end >= '0' && *end <= '9' &&
			  10 * *number <= max;
	     end++)
		*number = 10 * *number + (*end - '0');
	if (end == *at || *number > max)
		return false;
	*at = end;
	return true;
}

/* Returns the nanoseconds from 1970 to a day's start, or UNSET for no day. */
static int64_t day_ns(int year, int month, int day)
{
	static const int days_before[] = { 0,	31,  59,  90,  120, 151, 181,
					   212, 243, 273, 304, 334, 365 };

	if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || day < 1)
		return UNSET;

	bool leap = year % 4 == 0; /* true of all the years in range */
	int first = days_before[month - 1] + (leap && month > 2);
	int next = days_before[month] + (leap && month >= 2);
	int64_t days = 365 * (year - FIRST_YEAR) + (year - 1969) / 4;

	if (first + day > next)
		return UNSET;
	return (days + first + day - 1) * 86400 * NS_PER_SECOND;
}

/* Takes 2024-01-31, which most logs write and strptime() is slow to read. */
static bool take_iso_date(const char **at, int64_t ns[DATE_ORDERS])
{
	const char *end = *at;
	int year, month, day;

	if (!take_number(&end, 4, LAST_YEAR, &year) || !take_text(&end, "-") ||
	    !take_number(&end, 2, 12, &month) || !take_text(&end, "-") ||
	    !take_number(&end, 2, 31, &day))
		return false;
	ns[DAY_FIRST] = ns[MONTH_FIRST] = day_ns(year, month, day);
	if (ns[DAY_FIRST] == UNSET)
		return false;
	*at = end;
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

	if (!take_format(&end, format, &date))
		return UNSET;
	*at = end;
	return day_ns(date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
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

static int64_t clock_ns(int hour, int minute, int second)
{
	return (3600 * hour + 60 * minute + second) * NS_PER_SECOND;
}

static int64_t take_fraction_ns(const char **at)
{
	int64_t ns = 0;

	if (take_text(at, ".") || take_text(at, ","))
		for (int64_t place = NS_PER_SECOND / 10;
		     isdigit((unsigned char)**at); place /= 10)
			ns += place * (*(*at)++ - '0');
	return ns;
}

static bool take_time_of_day(const char **at, int64_t *ns, bool *has_seconds)
{
	int hour, minute, second = 0;
	int64_t fraction_ns = 0;

	if (!take_number(at, 2, 23, &hour) || !take_text(at, ":") ||
	    !take_number(at, 2, 59, &minute))
		return false;
	*has_seconds = take_text(at, ":");
	if (*has_seconds) {
		if (!take_number(at, 2, 60, &second))
			return false;
		fraction_ns = take_fraction_ns(at);
	}
	while (**at == ' ')
		++*at;

	bool afternoon = take_text(at, "pm");

	if (afternoon || take_text(at, "am")) {
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + (afternoon ? 12 : 0);
	}
	*ns = clock_ns(hour, minute, second) + fraction_ns;
	return true;
}

/* Reads a zone such as Z, +01:00, -0530 or GMT+1, and makes *ns a UTC time. */
static bool take_zone(const char **at, int64_t *ns)
{
	int hours, minutes = 0;

	(void)(take_text(at, "z") || take_text(at, "utc") ||
	       take_text(at, "gmt"));

	bool east = take_text(at, "+");

	if (!east && !take_text(at, "-"))
		return true;
	if (!take_number(at, 2, 23, &hours))
		return false;
	if ((take_text(at, ":") || **at) && !take_number(at, 2, 59, &minutes))
		return false;
	*ns += (east ? -1 : 1) * clock_ns(hours, minutes, 0);
	return true;
}

bool calendar_parse(const char *text, struct moment *moment)
{
	int64_t time_ns = 0;

	/* strptime() would take a number such as 1999.123 for a date. */
	if (!take_iso_date(&text, moment->ns) &&
	    (decimal_is_number(text) || !take_date(&text, moment->ns)))
		return false;
	text += strspn(text, "Tt ,:_");
	moment->has_seconds = false;
	if (*text && !take_time_of_day(&text, &time_ns, &moment->has_seconds))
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
