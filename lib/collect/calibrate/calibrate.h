/*
 * This module does the work of "aisim-collect calibrate", which tunes the
 * simulator to agree with real benchmarks. Its input is a list of runs. A run
 * is one real benchmark, paired with the prediction file (the YAML) that
 * describes it.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. To fit constants is to search for the values
 * under which simulations of the runs come closest to the measurements. The
 * output is a calibration file: YAML with those values, for a prediction to
 * name in engine.calibration.
 *
 * To test the fit, the runs are divided into groups, by default by prediction
 * file. Each group is then predicted from a fold, which is a fit to all the
 * other groups. docs/internals/fitting.md has the method.
 */
#ifndef COLLECT_CALIBRATE_CALIBRATE_H
#define COLLECT_CALIBRATE_CALIBRATE_H

#include "settings/cli.h"

/* The default limit on the optimiser's steps in one fit. */
#define CALIBRATE_ROUNDS 8

/* The command line, as typed. A text is NULL if its option was not given. */
struct calibrate_options {
	/* Each prediction file, followed by its benchmarks' result files. */
	const char *const *paths;
	size_t path_count;

	const char *table_path; /* --runs: more runs, in a CSV table */

	/*
	 * --fit: the names of the constants to fit. If there are none, and no
	 * from_path, up to six are chosen that the runs can tell apart.
	 */
	struct settings names;

	/*
	 * --from: a calibration file whose values are to be fitted again: all
	 * of them, or those of the --fit names. The output is that file's text
	 * with the new values. The file itself is replaced only if output_path
	 * names it.
	 */
	const char *from_path;

	/* --rounds: the limit on the optimiser's steps in one fit. */
	const char *rounds;

	/* --jobs: how many threads simulate; by default, one for each core. */
	const char *jobs;

	/*
	 * --skip-failed: if a run's input is invalid, cannot be simulated or
	 * does not match its benchmark, leave the run out and do not fail.
	 */
	bool skip_failed;

	/* -o: where the calibration file goes; NULL for standard output. */
	const char *output_path;

	/*
	 * --folds: a folder that gets each fold's calibration file, named after
	 * the group that was left out. It needs at least two groups.
	 */
	const char *folds_folder;

	/*
	 * --slopes: a CSV file that gets ln(predicted / measured) for each
	 * measured figure, and the figure's slopes: its sensitivity to each
	 * fitted or unfitted value, as d ln(figure) / d ln(value).
	 */
	const char *slopes_path;
};

/*
 * Fits the constants, and writes the calibration file and any files of --folds
 * and --slopes. No existing file is replaced until all the new ones have been
 * written. On success, it appends text tables of the constants and the
 * prediction errors to summary, and what the runs leave open (doubts.h). notes
 * is the caller's JSON array, and gains a string for each remark to the user,
 * such as that a run was left out. No output depends on the number of threads.
 * Returns false, with the error set, on failure.
 */
bool calibrate(const struct calibrate_options *options, struct buffer *summary,
	       json_t *notes, struct error *error);

#endif
