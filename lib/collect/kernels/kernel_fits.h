/*
 * This module fits every group of kernel timings, and writes the results as a
 * file of fits, in the format that compile/kernel/fit.h reads.
 */
#ifndef COLLECT_KERNELS_KERNEL_FITS_H
#define COLLECT_KERNELS_KERNEL_FITS_H

#include "collect/kernels/kernel_tables.h"

/*
 * Appends the file's text to file, and the fits' held-out errors to summary, as
 * a table or as JSON lines. Each unsound fit adds a line to the JSON array of
 * notes. There must be a group, and each needs at least FIT_ROWS_MIN rows.
 */
void kernel_fits_write(struct kernel_tables *tables,
		       const struct fit_header *header, struct buffer *file,
		       struct buffer *summary, bool as_table, json_t *notes);

#endif
