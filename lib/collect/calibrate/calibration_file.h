/*
 * This module decides which entries a new calibration file has, and writes its
 * YAML. An entry is a constant's name, a scope such as a backend, and a value.
 * A file that is refitted under --from is rewritten by yaml_patch.h instead.
 */
#ifndef COLLECT_CALIBRATE_CALIBRATION_FILE_H
#define COLLECT_CALIBRATE_CALIBRATION_FILE_H

#include "collect/calibrate/runs.h"

/*
 * Sets the calibration to the built-in entries that affect the runs, each
 * narrowed to the backend of those runs. A constant without a built-in entry
 * gets one with its neutral value, so the runs' figures are as they were. The
 * memory belongs to the runs. Fails if the built-in file cannot be read.
 */
bool calibration_of_runs(struct calibration *calibration, struct runs *runs,
			 struct error *error);

/*
 * --from fits a file with no built-in entries applied, but a prediction that
 * names the file gets those too. This adds a note to the runs' notes if that
 * would change any run. Fails only if the built-in file cannot be read.
 */
bool calibration_check_cover(const struct calibration *calibration,
			     const char *path, struct runs *runs,
			     struct error *error);

/*
 * Appends the YAML of a new file, with those entries whose names are marked.
 * The values array has the value to write for each entry of the calibration.
 */
void calibration_write(const struct calibration *calibration,
		       const bool names[CONSTANTS], const double *values,
		       struct buffer *out);

#endif
