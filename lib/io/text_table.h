/* Text in aligned columns, for people. All zeros is an empty table. */
#ifndef IO_TEXT_TABLE_H
#define IO_TEXT_TABLE_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"

struct text_table {
	unsigned left; /* bit n aligns column n left; column 0 always is */
	VECTOR(const char *) cells; /* NULL ends a row */
	struct arena arena;
};

/* Control characters become spaces, so that users' text stays text. */
void text_table_cell(struct text_table *table, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A cell of number_grouped(). */
void text_table_number(struct text_table *table, double value, int places);

/* The last cell covers one more column. It is then centred, on a rule. */
void text_table_span(struct text_table *table);

/* A row of one cell is a heading, and does not widen its column. */
void text_table_end_row(struct text_table *table);

/* A whole row, from cells separated by '|'. */
void text_table_row(struct text_table *table, const char *cells);

/* Appends the rows, each after the indent, and empties the table. */
void text_table_finish(struct text_table *table, struct buffer *out,
		       const char *indent);

#endif
