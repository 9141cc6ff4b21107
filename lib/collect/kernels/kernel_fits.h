/* From groups of timings to a file of fits. */
#ifndef COLLECT_KERNELS_KERNEL_FITS_H
#define COLLECT_KERNELS_KERNEL_FITS_H

#include "collect/kernels/kernel_tables.h"

/*
 * There must be a group, and each must have FIT_ROWS_MIN rows. Appends the
 * file, and a summary of its errors as a table or as JSON lines. An unsound fit
 * gets a note.
 */
void kernel_fits_write(struct kernel_tables *tables,
		       const struct fit_header *header, struct buffer *file,
		       struct buffer *summary, bool as_table, json_t *notes);

#endif
