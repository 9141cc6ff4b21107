/* The entries that a calibration fits, and the text written for them. */
#ifndef COLLECT_CALIBRATE_CALIBRATION_FILE_H
#define COLLECT_CALIBRATE_CALIBRATION_FILE_H

#include "collect/calibrate/runs.h"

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

#endif
