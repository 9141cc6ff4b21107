/*
 * Kernel timings in AIConfigurator's layout, gathered into the groups that are
 * fitted.
 */
#ifndef COLLECT_KERNELS_KERNEL_TABLES_H
#define COLLECT_KERNELS_KERNEL_TABLES_H

#include "base/alloc.h"
#include "compile/kernel/fit.h"

struct timing {
	struct shape shape;
	double ms;
	uint64_t family; /* rows that are held out together */
};

/* The rows of one fit. Of struct fit, only what names it is set. */
struct group {
	const char *table;
	struct fit fit;
	VECTOR(struct timing) rows;
};

/* All zeros is empty. */
struct kernel_tables {
	VECTOR(struct group) groups;
	const char *device;	  /* of the first row */
	const char *other_device; /* the first that differs from it, or NULL */
	json_t *left_out;	  /* for each reason, the number of rows */
	struct arena arena;
};

/* Reads one CSV file, plain or zstd. Its columns tell which table it is. */
bool kernel_tables_read(struct kernel_tables *tables, const char *path,
			struct error *error);
void kernel_tables_release(struct kernel_tables *tables);

#endif
