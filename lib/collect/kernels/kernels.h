/* aisim-collect kernels: tables of kernel timings in, a file of fits out. */
#ifndef COLLECT_KERNELS_KERNELS_H
#define COLLECT_KERNELS_KERNELS_H

#include "io/json.h"
#include "io/output.h"

struct kernels_options {
	const char *const *paths; /* of CSV files, or folders of them */
	size_t path_count;
	const char *output_path; /* none of those; may be NULL */
	const char *hardware; /* NULL to tell it from the paths or the rows */
	const char *source;   /* who measured the tables; may be NULL */
};

/* Appends each fit's held-out error to summary, as a table or as JSON lines. */
bool collect_kernels(const struct kernels_options *options,
		     struct output *output, struct buffer *summary,
		     bool as_table, json_t *notes, struct error *error);

#endif
