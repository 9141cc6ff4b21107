/* Predictions, each with what a benchmark measured of it. */
#ifndef COLLECT_CALIBRATE_RUNS_H
#define COLLECT_CALIBRATE_RUNS_H

#include "collect/calibrate/prediction.h"
#include "io/progress.h"

struct measured_run {
	struct prediction prediction;
	struct reading measured;
	double weight;
	const char *group_name; /* NULL until one is given or chosen */
	size_t group;

	/* Where it was measured, for messages. */
	const char *file;
	size_t line;
};

/* Starts as all zeros but for the last three members. */
struct runs {
	struct measured_run *items;
	size_t count, capacity;
	VECTOR(const char *) groups; /* of runs that are left out together */
	struct compile_cache cache;  /* whose arena has all the strings */

	bool skip_failed;
	json_t *notes;
	struct progress progress;
};

/* A path that ends in .yaml or .yml is a prediction, and its results follow. */
bool runs_read_files(struct runs *runs, const char *const *paths, size_t count,
		     struct error *error);
bool runs_read_table(struct runs *runs, const char *path, struct error *error);

/* What those two share. */
bool runs_predict(struct runs *runs, struct measured_run *run, const char *path,
		  struct error *error);
bool run_has_figures(const struct measured_run *run);

/* Whether either is over this many times the other. False if one is NAN. */
static inline bool differ_by(double a, double b, double ratio)
{
	return a > b * ratio || b > a * ratio;
}

/* Under skip_failed, turns a run's error into a note, and returns true. */
bool runs_excuse(struct runs *runs, struct error *error);

/* Refuses or notes a benchmark of other requests than those replayed. */
bool run_check_reading(const struct measured_run *run,
		       const struct reading *replayed, json_t *notes,
		       struct error *error);

/* Once all are read. A run without a group gets one by its prediction. */
void runs_group(struct runs *runs);

void runs_release(struct runs *runs);

#endif
