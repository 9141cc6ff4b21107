/*
 * The numbers and times in a trace's cells. Where one could be read in two
 * ways, as 12,345 or 01/02/2024 can, the rest of the file must settle it.
 */
#ifndef TRACE_IMPORT_NOTATION_H
#define TRACE_IMPORT_NOTATION_H

#include "io/named_row.h"
#include "record/flat/flat.h"
#include "trace/import/calendar.h"

enum clock_kind {
	CLOCK_UNKNOWN,
	CLOCK_NUMBERS,
	CLOCK_LOCAL_DATES,
	CLOCK_ZONED_DATES
};

/* What a file has shown so far. Start with only the first two set. */
struct notation {
	const struct input *input; /* which is at the cell's line */
	bool point_may_group;	   /* as where semicolons part the cells */

	char decimal_mark;
	bool mark_is_sure;
	struct error doubtful_number;

	enum clock_kind clock;
	bool ruled_out[DATE_ORDERS];
	int64_t orders_apart_ns; /* in the first date */
	struct error doubtful_date;
};

/* Each reads a cell that has a text, and names it in errors. */
bool notation_count(struct notation *notation, const struct named_cell *cell,
		    int64_t max, int64_t *count, struct error *error);
bool notation_ids(const struct named_cell *cell, struct id_list *ids,
		  struct arena *arena, struct error *error);
bool notation_label(const struct named_cell *cell, struct label *label,
		    struct arena *arena, struct error *error);

/* The unit is one of time_unit_names, or NULL if it is not known. */
bool notation_duration(struct notation *notation, const struct named_cell *cell,
		       const char *unit, int64_t *ns, struct error *error);

/* A date, or such a duration. */
bool notation_moment(struct notation *notation, const struct named_cell *cell,
		     const char *unit, struct moment *moment,
		     struct error *error);

/* At the end: refuses what is still in doubt, or says how dates are read. */
bool notation_settle(const struct notation *notation, enum date_order *order,
		     struct error *error);

#endif
