/*
 * This module turns rows of figures into a sheet: a table whose cells are
 * rounded and put into text, but which has no output format yet. The terminal,
 * Markdown and HTML renderers all lay out the same sheet. It also writes rows
 * as CSV.
 *
 * A row is a flat JSON object of strings and numbers (rows.h). A column names
 * one key of the rows, and says how to show its value (columns.h).
 */
#ifndef SCORE_RENDER_SHEET_H
#define SCORE_RENDER_SHEET_H

#include "base/number.h"
#include "score/render/rows.h"

/* How a cell shows its value. */
enum cell_style {
	CELL_TEXT,   /* a string, as it is */
	CELL_RANK,   /* a number without thousands separators */
	CELL_WHOLE,  /* a number rounded to a whole one: "1,024" */
	CELL_FIGURE, /* a number rounded to about three digits: "12.3" */
	/* A figure without the minus sign that makes a higher score better. */
	CELL_SCORE,
	CELL_SHARE,  /* a fraction, as a percentage: "12.5%" */
	CELL_CHANGE, /* a fraction, as a signed percentage: "+12.5%" */
	CELL_BAR,    /* a fraction, drawn as a bar */
};

enum column_flag {
	COLUMN_IF_ANY = 1,	 /* left out if no row has a value */
	COLUMN_IF_VARIED = 2,	 /* left out if all rows have the same value */
	COLUMN_IF_FULL_PAGE = 4, /* left out on a terminal */
	/* A text that a terminal puts on a line above its row's figures. */
	COLUMN_CAPTION = 8,
	/* CSV keeps no place for it among its fixed first columns. */
	COLUMN_UNFIXED = 16,
};

struct sheet_column {
	struct row_key key;
	const char *title; /* NULL for figure_caption() of the key's metric */
	enum cell_style style;
	unsigned flags; /* a set of enum column_flag */
	/* A title over all neighbouring columns that share it, or NULL. */
	const char *band;
};

/* What pages say that the range from LOW to HIGH holds. */
#define RANGE_TITLE "80% of real runs"

/*
 * Returns a number as text, or "-" if it is not finite. The style is any but
 * CELL_TEXT and CELL_BAR.
 */
struct grouped figure_text(double value, enum cell_style style);

/*
 * Returns the words that go with a metric's figure unless a page has its own:
 * the metric's unit, or its title if it has no unit.
 */
const char *figure_caption(enum metric metric);

/*
 * Returns a new sheet of the rows. The list of columns ends with NULL, and
 * full_page is false for a terminal. A sheet is this JSON object, in which "?"
 * marks a member that may be absent:
 *
 *   columns: [{title, band?, left, caption?}]
 *   rows:    [{group?, tone?, cells: [{text, value?, versus?, range?}]}]
 *
 * left is true for a column that is aligned left, and caption for
 * COLUMN_CAPTION. value is the unrounded
 * number, and versus and range are the texts of its annotations.
 */
json_t *sheet_new(const json_t *rows, const struct sheet_column *const *columns,
		  bool full_page);

/*
 * Appends the rows as CSV, with a header and without rounding. The given keys
 * come first, then those of the columns that hold numbers, and then any other
 * number that a row has, and last "scenario", "resized" and "warnings" if the
 * rows have those keys. Both lists end with NULL, and columns may be NULL.
 */
void sheet_write_csv(struct buffer *out, const json_t *rows,
		     const char *const *keys,
		     const struct sheet_column *const *columns);

#endif
