/* What one row of each of AIConfigurator's tables means. */
#ifndef COLLECT_KERNELS_KERNEL_ROWS_H
#define COLLECT_KERNELS_KERNEL_ROWS_H

#include "collect/kernels/kernel_tables.h"

enum {
	TABLE_NUMBERS_MAX = 8,
	TABLE_TEXTS_MAX = 2
};

/* A row's cells, in the order in which its table lists their columns. */
struct kernel_cells {
	const char *operation, *source;
	double numbers[TABLE_NUMBERS_MAX];
	const char *texts[TABLE_TEXTS_MAX];
};

struct kernel_row {
	enum kernel_kind kind;
	const char *table; /* if it is not the layout's name */
	const char *dtype; /* NULL for bf16 */
	bool by_source;	   /* the kernel's own name splits the group */
	bool any_backend;
	int64_t size;
	struct timing timing; /* ms is the latency column, if any */
};

struct table_layout {
	const char *name;
	const char *mark; /* a column that no later table has */

	/*
	 * A number column that starts with '?' may be missing, and then reads
	 * as 0.
	 */
	const char *numbers[TABLE_NUMBERS_MAX];
	const char *texts[TABLE_TEXTS_MAX];

	/*
	 * Returns why the row is left out, or NULL. Without it, the name is why
	 * all are.
	 */
	const char *(*read)(const struct kernel_cells *cells,
			    struct kernel_row *row);
};

/* Ends with a row that has no name. */
extern const struct table_layout table_layouts[];

#endif
