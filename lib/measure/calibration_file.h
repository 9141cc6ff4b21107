/* The entries that a calibration fits, and the text written for them. */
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

/* Notes if a prediction that names the file would also get built-in entries. */
bool calibration_check_cover(const struct calibration *calibration,
			     const char *path, struct runs *runs,
			     struct error *error);

/* Appends a new file: the entries of these names, each with its value. */
void calibration_write(const struct calibration *calibration,
		       const bool names[CONSTANTS], const double *values,
		       struct buffer *out);

/* An existing file, with its comments. Release it even after a failure. */
bool stencil_read(struct stencil *stencil, struct calibration *calibration,
		  const char *path, struct arena *arena, struct error *error);

/* Appends the text, with a value for each entry. */
void stencil_fill(const struct stencil *stencil, const double *values,
		  struct buffer *out);

void stencil_release(struct stencil *stencil);

#endif
