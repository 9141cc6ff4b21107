/*
 * This module reads the numbers, lists and times in the cells of a recorded
 * trace. Some cells can be read in two ways: 12,345 may have decimals or
 * thousands, and 01/02/2024 may be in either month. Nothing is guessed. The
 * module collects evidence from every cell, and notation_settle() refuses the
 * file at its end if a doubt remains.
 *
 * Each function that reads a cell takes a cell that is not empty, and names its
 * column in errors.
 */
#ifndef TRACE_IMPORT_NOTATION_H
#define TRACE_IMPORT_NOTATION_H

#include "io/named_row.h"
#include "record/flat/flat.h"
#include "trace/import/calendar.h"

/* How a file writes its times. One file may not mix two of these. */
enum clock_kind {
	CLOCK_UNKNOWN, /* no time has been read yet */
	CLOCK_NUMBERS,
	CLOCK_LOCAL_DATES,
	CLOCK_ZONED_DATES
};

/* The evidence so far. Set the first two members, and zero the rest. */
struct notation {
	const struct input *input; /* gives the line of the present cell */

	/* A point may separate thousands, as in files with semicolons. */
	bool point_may_group;

	char decimal_mark; /* the first '.' or ',' met in a number; else 0 */
	bool mark_is_sure; /* a number proved the mark to be decimal */
	struct error doubtful_number; /* to report if no number proves it */

	enum clock_kind clock;
	bool ruled_out[DATE_ORDERS]; /* some date is impossible in that order */
	/*
	 * The time between the day-first and the month-first reading of the
	 * first date.
	 */
	int64_t orders_apart_ns;
	struct error doubtful_date; /* to report if both orders remain */

	/* Of the dates without seconds, so many repeated the one before. */
	size_t dates, tied_minutes;
	int64_t last_minute_ns[DATE_ORDERS];

	/* Some time has a fraction of a second, or a unit that could show one.
	 */
	bool is_finer_than_seconds;

	/* Until then, so many times repeated the one before, or did not. */
	size_t tied_seconds, new_seconds;
	int64_t last_second_ns[DATE_ORDERS];
};

/* Reads a whole number from 0 to max. "128.0" and "1.28E+02" are whole. */
bool notation_count(struct notation *notation, const struct named_cell *cell,
		    int64_t max, int64_t *count, struct error *error);

/* Reads a list of 64-bit ids into the arena. CSV may leave out the brackets. */
bool notation_ids(const struct named_cell *cell, struct id_list *ids,
		  struct arena *arena, struct error *error);

/* Reads a request's or session's name, a text or an integer, into the arena. */
bool notation_label(const struct named_cell *cell, struct label *label,
		    struct arena *arena, struct error *error);

/*
 * Reads a length of time as nanoseconds. unit is "s", "ms", "us" or "ns". It is
 * NULL if the unit is not known, and the error then asks the user for it.
 */
bool notation_duration(struct notation *notation, const struct named_cell *cell,
		       const char *unit, int64_t *ns, struct error *error);

/* Reads a point in time: a date, or a number as notation_duration() does. */
bool notation_moment(struct notation *notation, const struct named_cell *cell,
		     const char *unit, struct moment *moment,
		     struct error *error);

/*
 * Call this after the last row. If a number or a date can still be read in two
 * ways, it fails with an error that names such a cell. Otherwise it sets *order
 * to DAY_FIRST or MONTH_FIRST, the index to use in the ns array of every struct
 * moment that was read.
 */
bool notation_settle(const struct notation *notation, enum date_order *order,
		     struct error *error);

/*
 * Takes a row's arrival, just after notation_moment() has read it in this unit,
 * as evidence for the two functions below.
 */
void notation_note_arrival(struct notation *notation,
			   const struct moment *moment, const char *unit);

/*
 * Call this after the last row. Returns whether most dates have no seconds and
 * repeat the one before, so that a minute's requests would all arrive at once.
 */
bool notation_lacks_seconds(const struct notation *notation);

/*
 * Call this after the last row. Returns whether the times are dates or seconds,
 * all whole, in a log that is too busy for that: many repeat the one before.
 */
bool notation_lacks_fractions(const struct notation *notation);

/* Adds the hint that says how to save dates whole, and returns false. */
bool notation_ask_for_seconds(struct error *error);

#endif
