/* The entries that a calibration fits, and the text that is written for them.
 */
#ifndef MEASURE_CALIBRATION_FILE_H
#define MEASURE_CALIBRATION_FILE_H

#include "measure/runs.h"

struct gap {
	size_t start, end;
};

/* YAML, with the place of each entry's value. All zeros is empty. */
struct stencil {
	struct buffer text;
	VECTOR(struct gap) gaps;
};

/*
 * The built-in entries that the runs feel, each narrowed to their backend. The
 * memory is that of the runs.
 */
bool calibration_of_runs(struct calibration *calibration, struct runs *runs,
			 struct error *error);

/* Drops the entries of other names. */
void calibration_keep(struct calibration *calibration,
		      const bool names[CONSTANTS]);

/* A new file of these entries. */
void stencil_make(struct stencil *stencil,
		  const struct calibration *calibration);

/* An existing file, with its comments. Release it even after a failure. */
bool stencil_read(struct stencil *stencil, struct calibration *calibration,
		  const char *path, struct arena *arena, struct error *error);

/* Appends the text, with a value for each entry. */
void stencil_fill(const struct stencil *stencil, const double *values,
		  struct buffer *out);

void stencil_release(struct stencil *stencil);

#endif
