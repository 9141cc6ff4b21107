/*
 * This module reports on a finished calibration: the constants that changed,
 * and how far the predictions are from the benchmarks before and after.
 *
 * A fold is a fit that leaves one group of runs out. The errors of each group
 * under its own fold show how the constants do on runs that they never saw.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. A fit tunes the constants to the runs, which
 * are real benchmarks, divided into groups. The study (study.h) holds the runs
 * and the entries. An entry of a calibration gives one constant a value within
 * a scope, such as one backend.
 */
#ifndef COLLECT_CALIBRATE_FIT_SUMMARY_H
#define COLLECT_CALIBRATE_FIT_SUMMARY_H

#include "collect/calibrate/doubts.h"

/* The outcome of a calibration. Its memory belongs to the study. */
struct fit_summary {
	struct fit_point before; /* the runs as predicted before the fit */
	struct fit_point after;	 /* the fit to all the runs */

	/* With only one group there are no folds, and left_out is NULL. */
	struct fit_point *folds;  /* for each group, the fit without it */
	struct reading *left_out; /* for each run, under its group's fold */

	struct doubts doubts; /* all zeros if they were not looked for */
};

/*
 * Appends text for people: a table of the fitted constants, a table of the
 * errors, whether the fit helps on the runs that were left out, and the doubts.
 */
void fit_summary_write(const struct fit_summary *summary,
		       const struct study *study, struct buffer *out);

/*
 * Appends the CSV of --slopes. Each measured figure of each run gets a row,
 * with ln(predicted / measured) before the fit, after it and when left out, and
 * with the study's latest slope against each entry, which is d ln(figure) / d
 * ln(the entry's value).
 */
void fit_summary_write_slopes(const struct fit_summary *summary,
			      const struct study *study, struct buffer *out);

#endif
