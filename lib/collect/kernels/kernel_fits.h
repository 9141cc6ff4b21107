/*
 * This module fits every group of kernel timings, and writes the results as a
 * file of fits, in the format that compile/kernel/fit.h reads.
 *
 * A fit is a formula for a GPU kernel's time, with coefficients that were tuned
 * to measured timings. A group is the timings of one kernel, data type, engine
 * and release, and each of its rows is one timed call. A fit is unsound, and
 * predictions do not use it, if its error is too large or its timings are
 * mostly launch overhead. Held-out timings are those kept out of a trial fit in
 * order to test it.
 */
#ifndef COLLECT_KERNELS_KERNEL_FITS_H
#define COLLECT_KERNELS_KERNEL_FITS_H

#include "collect/kernels/kernel_tables.h"

/*
 * Fits each group of tables. Appends the file's text, which starts with header,
 * to file, and the fits' held-out errors to summary, as a text table if
 * as_table is true, or else as JSON lines. Each unsound fit adds a line to the
 * JSON array of notes. There must be a group, and each needs at least
 * FIT_ROWS_MIN rows.
 */
void kernel_fits_write(struct kernel_tables *tables,
		       const struct fit_header *header, struct buffer *file,
		       struct buffer *summary, bool as_table, json_t *notes);

#endif
