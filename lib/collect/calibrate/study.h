/* Runs, the constants to fit to them, and what replays say of the two. */
#ifndef COLLECT_CALIBRATE_STUDY_H
#define COLLECT_CALIBRATE_STUDY_H

#include "collect/calibrate/runs.h"

#define NO_GROUP SIZE_MAX

/* Of a fitted constant: what a file takes, and writes without an exponent. */
#define VALUE_MIN 1e-3
#define VALUE_MAX 1e4

/* Of the logarithm of each figure, against that of a constant. */
struct slopes {
	double figures[FIGURES];
};

/* Slopes, and where they were taken. */
struct terrain {
	double *values;	       /* for each entry; 0 until it has slopes */
	struct slopes *slopes; /* for each run, those of each entry */
};

struct trial {
	bool fitted[CONSTANTS];	  /* the names whose entries may move */
	double *values;		  /* for each entry */
	struct reading *readings; /* for each run, once it is replayed */
};

struct study {
	struct runs *runs;
	struct calibration calibration; /* with the values before the fit */
	double scatter; /* of the runs' logarithms, round a good fit */
	size_t jobs;
	struct progress progress;
	struct arena arena; /* of the trials, and all below */

	double *starts; /* for each entry; above 0 if a run feels it */
	struct terrain terrain;
};

/*
 * Comes first. Replays the runs under the calibration as it is, and drops those
 * that runs_excuse() lets off. From then on, a replay that fails is an error.
 */
bool study_screen(struct study *study, struct trial *before,
		  struct error *error);

/* Comes next, once the entries are settled. */
void study_prepare(struct study *study);

/* With these names at their starts, and the others as they were before. */
struct trial study_start(struct study *study, const bool fitted[CONSTANTS]);

/* With nothing replayed. */
struct trial study_copy_trial(struct study *study, const struct trial *trial);
struct terrain study_copy_terrain(struct study *study,
				  const struct terrain *terrain);

/* All the runs but one group's. */
bool study_replay(struct study *study, struct trial *trial, size_t skipped,
		  struct error *error);

/* Replays each run under the values for its group. */
bool study_replay_groups(struct study *study, const struct trial *by_group,
			 struct reading *readings, struct error *error);

/* At a replayed trial, for each fitted entry that is far from the terrain. */
bool study_take_slopes(struct study *study, const struct trial *trial,
		       struct error *error);

/* How many runs an entry can change. */
size_t study_reach(const struct study *study, size_t entry);

static inline size_t study_size(const struct study *study)
{
	return study->calibration.constants.count;
}

static inline const struct constant *study_entry(const struct study *study,
						 size_t entry)
{
	return &study->calibration.constants.items[entry];
}

static inline struct slopes *study_slopes(const struct study *study, size_t run)
{
	return &study->terrain.slopes[run * study_size(study)];
}

/* Of a / b, natural, and alike on every machine. NAN for 0 or an unknown. */
double log_ratio(double a, double b);

#endif
