/*
 * This module lays out text in aligned columns, for people to read in a
 * terminal. Add the cells of each row from left to right, end the row, and at
 * last call text_table_finish(). A table has fewer than 32 columns.
 */
#ifndef IO_TEXT_TABLE_H
#define IO_TEXT_TABLE_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"

/* All zeros is an empty table. */
struct text_table {
	/*
	 * Bit n aligns column n to the left. Column 0 always is, and the others
	 * are otherwise aligned to the right.
	 */
	unsigned left;

	/* All the cells in order, with NULL after each row. */
	VECTOR(const char *) cells;

	struct arena arena;
};

/*
 * Adds a cell, formatted as by printf(). Control characters become spaces, so
 * that a user's text cannot break the layout or drive the terminal.
 */
void text_table_cell(struct text_table *table, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Adds a cell with a number such as "1,234.5", to this many places. */
void text_table_number(struct text_table *table, double value, int places);

/*
 * Makes the last cell cover one more column. Such a cell is centred between
 * dashes, as a title over its columns.
 */
void text_table_span(struct text_table *table);

/*
 * Ends the current row. A row of one cell is a heading, and does not widen its
 * column.
 */
void text_table_end_row(struct text_table *table);

/* Adds a whole row and ends it, from text in which '|' separates the cells. */
void text_table_row(struct text_table *table, const char *cells);

/*
 * Appends the rows to out, each after the indent. It then frees the table's
 * memory and leaves it empty. The last row must have been ended.
 */
void text_table_finish(struct text_table *table, struct buffer *out,
		       const char *indent);

#endif
