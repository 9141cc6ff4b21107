/*
 * This module does the work of aisim-collect calibrate. It takes prediction
 * files and what real benchmarks of them measured, fits a few constants so that
 * the predictions agree with the benchmarks, and writes a file for
 * engine.calibration. docs/calibration.md has the constants and the method.
 */
#ifndef COLLECT_CALIBRATE_CALIBRATE_H
#define COLLECT_CALIBRATE_CALIBRATE_H

#include "settings/cli.h"

/* The most steps of a fit, unless --rounds gives another number. */
#define CALIBRATE_ROUNDS 8

/* The command line, as typed. A text is NULL if its option was not given. */
struct calibrate_options {
	/* Each prediction file, followed by the results that measured it. */
	const char *const *paths;
	size_t path_count;

	const char *table_path; /* --runs: more runs, in a CSV table */
	struct settings names;	/* --fit: the constants to fit */
	const char *from_path;	/* --from: a calibration to refit in place */
	const char *rounds;	/* --rounds: the most steps of a fit */
	const char *jobs;	/* --jobs: how many threads replay */
	bool skip_failed;	/* --skip-failed: leave bad runs out */

	const char *output_path;  /* -o; NULL for standard output */
	const char *folds_folder; /* --folds: for the fit without each group */
	const char *slopes_path;  /* --slopes: for residuals and slopes */
};

/*
 * Fits the constants and writes the files, replacing none until all are
 * written. On success it appends tables for people to the summary. Remarks on
 * the input go to the notes. No output depends on the number of jobs.
 */
bool calibrate(const struct calibrate_options *options, struct buffer *summary,
	       json_t *notes, struct error *error);

#endif
