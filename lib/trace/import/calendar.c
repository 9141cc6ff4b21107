#include "trace/import/calendar.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2095, /* within TIME_MAX_NS */
};

static const char *const month_names[] = { "january", "february", "march",
					   "april",   "may",	  "june",
					   "july",    "august",	  "september",
					   "october", "november", "december",
					   NULL };
static const char *const day_names[] = { "monday",   "tuesday", "wednesday",
					 "thursday", "friday",	"saturday",
					 "sunday",   NULL };

/* Each take_ function moves the cursor past what it finds, if anything. */
static bool take_text(const char **at, const char *text)
{
	bool found = strncasecmp(*at, text, strlen(text)) == 0;

	*at += found ? strlen(text) : 0;
	return found;
}

/* Returns how many digits it took. */
static int take_digits(const char **at, int most, int *value)
{
	int count = 0;

	for (*value = 0; count < most && isdigit((unsigned char)**at); count++)
		*value = 10 * *value + *(*at)++ - '0';
	return count;
}

/* Whole, or its first three letters. Returns its place from 1, or 0. */
static int take_name(const char **at, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (take_text(at, names[i]) ||
		    take_text(at, (char[]){ names[i][0], names[i][1],
					    names[i][2], '\0' }))
			return i + 1;
	return 0;
}

static bool skip(const char **at, const char *characters)
{
	size_t count = strspn(*at, characters);

	*at += count;
	return count;
}

/* Days since 1970, or UNSET. */
static int64_t day_number(int year, int month, int day)
{
	static const int before[] = { 0,   31,	59,  90,  120, 151, 181,
				      212, 243, 273, 304, 334, 365 };
	bool leap = year % 4 == 0; /* true of all our years */

	if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 ||
	    day < 1 ||
	    day > before[month] - before[month - 1] + (leap && month == 2))
		return UNSET;
	return 365 * (year - FIRST_YEAR) + (year - FIRST_YEAR + 1) / 4 +
	       before[month - 1] + (leap && month > 2) + day - 1;
}

static bool take_date(const char **at, int64_t days[DATE_ORDERS])
{
	int parts[3];
	int named = UNSET; /* the part that is a month's name */

	if (take_name(at, day_names))
		skip(at, ", ");
	for (int i = 0; i < 3; i++) {
		if (i && !skip(at, "-/., "))
			return false;
		parts[i] = take_name(at, month_names);
		if (parts[i])
			named = i;
		else if (!take_digits(at, 4, &parts[i]))
			return false;
	}
	days[DAY_FIRST] = day_number(parts[2], parts[1], parts[0]);
	days[MONTH_FIRST] = day_number(parts[2], parts[0], parts[1]);
	if (parts[0] >= FIRST_YEAR)
		days[DAY_FIRST] = days[MONTH_FIRST] =
			day_number(parts[0], parts[1], parts[2]);
	else if (named == 0)
		days[DAY_FIRST] = days[MONTH_FIRST];
	else if (named == 1)
		days[MONTH_FIRST] = days[DAY_FIRST];
	return true;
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

static bool take_time(const char **at, int64_t *ns)
{
	int hour, minute, second = 0;

	if (!take_digits(at, 2, &hour) || !take_text(at, ":") ||
	    take_digits(at, 2, &minute) != 2)
		return false;
	if (take_text(at, ":")) {
		if (take_digits(at, 2, &second) != 2)
			return false;
		*ns = take_fraction_ns(at);
	}
	skip(at, " ");

	bool afternoon = take_text(at, "pm");

	if (afternoon || take_text(at, "am")) {
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + 12 * afternoon;
	}
	*ns += (3600 * hour + 60 * minute + second) * NS_PER_SECOND;
	return hour < 24 && minute < 60 && second <= 60;
}

/* Makes the time UTC. */
static bool take_zone(const char **at, int64_t *ns)
{
	int hours, minutes;

	(void)(take_text(at, "z") || take_text(at, "utc") ||
	       take_text(at, "gmt"));

	bool east = take_text(at, "+");

	if (!east && !take_text(at, "-"))
		return true;
	if (!take_digits(at, 2, &hours))
		return false;
	take_text(at, ":");
	take_digits(at, 2, &minutes);
	*ns -= (east ? 60 : -60) * (60 * hours + minutes) * NS_PER_SECOND;
	return hours < 24 && minutes < 60;
}

bool calendar_parse(const char *text, struct moment *moment)
{
	int64_t days[DATE_ORDERS];
	int64_t ns = 0;

	/* A plain number is the common time, and names are slow to rule out. */
	if (!text[strspn(text, "0123456789")] || !take_date(&text, days))
		return false;
	skip(&text, "Tt ,:_");
	if (*text && !take_time(&text, &ns))
		return false;
	skip(&text, " ");
	moment->zoned = *text;
	if (!take_zone(&text, &ns) || *text)
		return false;
	for (size_t order = 0; order < DATE_ORDERS; order++)
		moment->ns[order] =
			days[order] == UNSET
				? UNSET
				: max64(UNSET,
					days[order] * 86400 * NS_PER_SECOND +
						ns);
	return max64(moment->ns[DAY_FIRST], moment->ns[MONTH_FIRST]) != UNSET;
}
