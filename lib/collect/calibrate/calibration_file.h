/*
 * This module decides which entries a new calibration file has, and writes its
 * YAML. An entry is a constant's name, a scope such as a backend, and a value.
 * A file that is refitted under --from is rewritten by yaml_patch.h instead.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. "aisim-collect calibrate" fits the constants,
 * that is, tunes them until predictions match the runs. A run is one real
 * benchmark, paired with the prediction file (the YAML) that describes it. The
 * built-in entries are those that ship with aisim.
 */
#ifndef COLLECT_CALIBRATE_CALIBRATION_FILE_H
#define COLLECT_CALIBRATE_CALIBRATION_FILE_H

#include "collect/calibrate/runs.h"

/*
 * Sets the calibration to the built-in entries that affect the runs, each
 * narrowed to the backend of those runs. A constant without a built-in entry
 * gets one with its neutral value (the one that corrects nothing), so the runs'
 * figures are as they were. The memory belongs to the runs. Fails if the
 * built-in file cannot be read.
 */
bool calibration_of_runs(struct calibration *calibration, struct runs *runs,
			 struct error *error);

/*
 * Checks the calibration that --from read from path. That file is fitted with
 * no built-in entries applied, but a prediction that names it gets the built-in
 * entries too. If those would change any run, this appends a warning for the
 * user to runs->notes. Fails only if the built-in file cannot be read.
 */
bool calibration_check_cover(const struct calibration *calibration,
			     const char *path, struct runs *runs,
			     struct error *error);

/*
 * Appends the YAML of a new file, with each entry for whose constant names[] is
 * true. names is indexed by enum constant_name. The values array has the value
 * to write for each entry of the calibration.
 */
void calibration_write(const struct calibration *calibration,
		       const bool names[CONSTANTS], const double *values,
		       struct buffer *out);

#endif
