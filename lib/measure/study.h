/* Runs, the constants to fit to them, and what replays say of the two. */
#ifndef MEASURE_STUDY_H
#define MEASURE_STUDY_H

#include "base/progress.h"
#include "measure/runs.h"

#define NO_GROUP SIZE_MAX

/* Of a fitted constant: what a file takes, and writes without an exponent. */
#define VALUE_MIN 1e-3
#define VALUE_MAX 1e4

/* Of the logarithm of each figure, against that of a constant. */
struct slopes {
	double figures[FIGURES];
};

/* A value for each entry of the calibration, and a reading for each run. */
struct trial {
	double *values;
	struct reading *readings;
};

struct study {
	struct runs *runs;
	struct calibration calibration; /* with the values before the fit */
	size_t jobs;
	struct progress progress;
	struct arena arena; /* of the trials, and all below */

	/* For each entry. */
	double *starts;	   /* above 0 if a run feels it */
	double *sloped_at; /* its value when its slopes were taken, or 0 */

	struct slopes *slopes; /* for each run, those of each entry */
};

/* Again whenever the runs or the entries have changed. It forgets the slopes.
 */
void study_prepare(struct study *study);

/* With a copy of the values, and nothing replayed. */
struct trial study_trial(struct study *study, const double *values);

/* A run that fails gets a reading that knows nothing. */
bool study_replay(struct study *study, struct trial *trial, size_t left_out,
		  struct error *error);

/* Replays each run under the values for its group. */
bool study_replay_groups(struct study *study, const struct trial *by_group,
			 struct reading *readings, struct error *error);

/* Renews those of the entries that have moved far since theirs were taken. */
bool study_take_slopes(struct study *study, const struct trial *trial,
		       struct error *error);

static inline struct slopes *study_slopes(const struct study *study, size_t run)
{
	return &study->slopes[run * study->calibration.constants.count];
}

/* How many runs an entry can change. */
size_t study_reach(const struct study *study, size_t entry);

/* The natural logarithm of a / b, alike on every machine; NAN unless both are
 * known. */
double log_ratio(double a, double b);

#endif
