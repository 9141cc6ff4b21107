/*
 * This module holds the input of a calibration: a list of measured runs. Each
 * run pairs a prediction file, which describes a deployment and its traffic,
 * with the figures that a real benchmark of it measured.
 *
 * Runs are read from files (runs_files.c) or from a CSV table (runs_table.c),
 * and are then put into groups. To test a fit, each group in turn is left out
 * and predicted by constants that were fitted to the other groups.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. A fit tunes the constants until each run's
 * replay (its simulation) matches its benchmark. A note is a sentence for the
 * user, appended to a JSON array.
 */
#ifndef COLLECT_CALIBRATE_RUNS_H
#define COLLECT_CALIBRATE_RUNS_H

#include "collect/calibrate/prediction_file.h"
#include "io/progress.h"

struct measured_run {
	struct prediction_file prediction;
	struct reading measured;
	double weight;		 /* of its errors in the fit; 1 by default */
	double weights[FIGURES]; /* of each figure; set by run_weigh() */
	bool from_log; /* measured by a log, not by a benchmark client */
	const char *group_name; /* NULL until one is given or chosen */
	size_t group; /* an index into the groups; set by runs_group() */

	/*
	 * The name of another group that the run is left out with, or NULL. Its
	 * left-out errors are still those of its first group's fit.
	 */
	const char *second_group_name;
	size_t second_group; /* its index, if it has a name */

	/* Where the measurement was read, for messages. The line may be 0. */
	const char *file;
	size_t line;
};

/* Set skip_failed, notes and progress, and zero the other members. */
struct runs {
	struct measured_run *items;
	size_t count, capacity;
	VECTOR(const char *) groups; /* their names */
	VECTOR(struct shared_trace *)
	traces;			    /* one for each distinct traffic */
	struct compile_cache cache; /* its arena holds the runs' strings too */

	bool skip_failed; /* leave a bad run out with a note, and go on */
	json_t *notes;	  /* borrowed; collects remarks for the user */
	struct progress progress; /* counts the prediction files read */
};

/*
 * Adds the runs of a list of paths. A path that ends in .yaml or .yml is a
 * prediction file. The paths after it are benchmark clients' files or measured
 * reports, and each result in them becomes a run of that prediction.
 */
bool runs_read_files(struct runs *runs, const char *const *paths, size_t count,
		     struct error *error);

/* Adds a run for each row of a CSV table (docs/reference/constants.md). */
bool runs_read_table(struct runs *runs, const char *path, struct error *error);

/*
 * Reads a prediction file and its recorded trace into a run, for the two
 * readers above. It does not add the run to the list.
 */
bool runs_read_prediction(struct runs *runs, struct measured_run *run,
			  const char *path, struct error *error);

/*
 * Sets the run's weights: its own weight, times that which each figure's noise
 * allows. The replay supplies the number of requests, if the benchmark did not.
 * Figures that follow from the others are forgotten, so as not to count twice.
 */
void run_weigh(struct measured_run *run, const struct reading *replayed);

/* Returns whether the run is in a group, as its first or its second. */
static inline bool run_is_in(const struct measured_run *run, size_t group)
{
	return run->group == group ||
	       (run->second_group_name && run->second_group == group);
}

/* Returns whether at least one figure was measured. */
bool run_has_figures(const struct measured_run *run);

/*
 * Returns whether a figure was measured, and tests the constants. Under an open
 * load the throughput is that of the arrivals, which any constants get right,
 * so it counts only in a run that has nothing else.
 */
bool run_tests_constants(const struct measured_run *run, enum figure figure);

/* Returns whether a or b is over ratio times the other; false if one is NAN. */
static inline bool differ_by(double a, double b, double ratio)
{
	return a > b * ratio || b > a * ratio;
}

/*
 * Decides whether to go on without a run that has failed with this error. If
 * skip_failed is set and the input is to blame, it turns the error into a note,
 * clears it, and returns true. Otherwise it returns false, with the error kept.
 */
bool runs_skip_failure(struct runs *runs, struct error *error);

/*
 * Checks that a run's benchmark and its replay are of the same thing: the same
 * GPUs, and about the same requests. A small difference gets a note. A large
 * one is an error, as is a measured figure that the replay lacks.
 */
bool run_check_reading(const struct measured_run *run,
		       const struct reading *replayed, json_t *notes,
		       struct error *error);

/*
 * Numbers the groups; call it once the list of runs is final. A run that was
 * given no group is grouped with the other runs of its prediction file, and
 * more than ten such files are dealt into ten groups.
 */
void runs_group(struct runs *runs);

/* Frees the runs and all that they point to, but not the notes. */
void runs_release(struct runs *runs);

#endif
