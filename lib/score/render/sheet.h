/*
 * A table before it has a format. A row is a flat object of texts and figures,
 * and a column says which of them to show, and how.
 */
#ifndef SCORE_RENDER_SHEET_H
#define SCORE_RENDER_SHEET_H

#include "base/number.h"
#include "io/json.h"

enum look {
	LOOK_TEXT,
	LOOK_RANK,
	LOOK_WHOLE,
	LOOK_FIGURE, /* to three digits or more, as a prediction deserves */
	LOOK_SCORE,  /* the same, without the sign that makes higher better */
	LOOK_SHARE,  /* a fraction, in percent */
	LOOK_CHANGE, /* the same, with a sign */
	LOOK_BAR,    /* a fraction, drawn */
};

enum column_flag {
	COLUMN_IF_ANY = 1,    /* left out if no row has a value */
	COLUMN_IF_VARIED = 2, /* left out if all rows have the same */
	COLUMN_IF_ROOM = 4,   /* left out on a terminal */
};

struct sheet_column {
	const char *key, *title;
	enum look look;
	unsigned flags;
	const char *band; /* a title over it and its neighbours; may be NULL */
};

/*
 * In a row, these before a figure's key give its difference from the baseline
 * and the ends of its range.
 */
#define VERSUS "versus_"
#define LOW "low_"
#define HIGH "high_"

#define RANGE_TITLE "80% of real runs"

/* "-" for NAN. */
struct grouped figure_text(double value, enum look look);

/*
 * A new object, with every cell put into words. The columns end with NULL.
 *
 *   columns: [{title, band?, left}]
 *   rows:    [{group?, cells: [{text, value?, versus?, range?}]}]
 */
json_t *sheet_new(const json_t *rows, const struct sheet_column *const *columns,
		  bool roomy);

/*
 * Unrounded: first the keys, then the figures among the columns, and then any
 * other number that a row has. Both lists end with NULL; the second may be
 * NULL.
 */
void sheet_write_csv(struct buffer *out, const json_t *rows,
		     const char *const *keys,
		     const struct sheet_column *const *columns);

#endif
