/*
 * A study is the state of one calibration: the measured runs, the constants to
 * fit, and what replays have shown of how the constants move the runs' figures.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. To fit constants is to tune them until replays
 * (simulations) of real benchmark runs match the measured figures: TTFT, TPOT
 * and throughput. The runs are divided into groups, so that a fit can be tested
 * on a group that it left out.
 *
 * This module does all the replaying, on a pool of threads. gauss_newton.h
 * decides which values to try.
 *
 * An entry is one line of a calibration: a constant's name, such as pass_ms,
 * with a scope, such as a backend. One name may have several entries. Entries
 * and runs are known by their indexes.
 *
 * The distance between two values of an entry is the logarithm of their ratio.
 * To a time, a fixed offset is first added, so that a step from 0.1 ms to 3 ms
 * is no longer than its effect deserves.
 *
 * Call study_check_runs() first, and study_prepare() once the entries are
 * final. After that, a function here fails only if a replay does, and then with
 * the error of the first such replay, however many threads there are.
 */
#ifndef COLLECT_CALIBRATE_STUDY_H
#define COLLECT_CALIBRATE_STUDY_H

#include "collect/calibrate/runs.h"

/* Stands for a group's index where no group is left out. */
#define NO_GROUP SIZE_MAX

/* A fitted value stays in this range, which a file writes with no exponent. */
#define VALUE_MIN 1e-3
#define VALUE_MAX 1e4

/*
 * How one entry moves one run's figures, as the change of ln(figure) over the
 * distance that the value moves. For a factor, a slope of 0.5 means that 2%
 * more of it adds 1% to the figure.
 */
struct slopes {
	double figures[FIGURES];
};

/* The slopes of every run against every entry, as last measured. */
struct jacobian {
	/* For each entry, the value at which its slopes were taken, or NAN. */
	double *values;

	/* For each run in turn, the slopes of every entry. */
	struct slopes *slopes;
};

/* One choice of values for the entries, and the figures that it leads to. */
struct fit_point {
	bool fitted[CONSTANTS];	  /* the names whose entries the fit may move */
	double *values;		  /* for each entry */
	struct reading *readings; /* for each run, once it is replayed */
};

/* Set runs, calibration, pooled, jobs and progress, and zero the rest. */
struct study {
	struct runs *runs;		/* borrowed */
	struct calibration calibration; /* the entries, with their old values */

	/*
	 * The runs are of many servers, as under --from. A run that is far
	 * off then counts for little, and times have no offsets.
	 */
	bool pooled;

	/*
	 * How far ln(figure) strays from a good fit; study_prepare() sets it.
	 */
	double scatter;

	size_t jobs;		  /* the most threads that replay; at least 1 */
	struct progress progress; /* counts the replays */

	struct thread_pool *pool; /* NULL until the first replay */
	struct arena arena;	  /* holds all points and jacobians */

	/* For each entry, where a fit starts: above 0 if it affects a run. */
	double *starts;

	struct jacobian jacobian; /* the latest slopes */
};

/*
 * Replays every run under the calibration as it stands, into *before. A run
 * that fails, or does not match its benchmark, is an error, unless
 * runs_skip_failure() allows it to be dropped from the runs.
 */
bool study_check_runs(struct study *study, struct fit_point *before,
		      struct error *error);

/* Chooses the starting value of each entry, and forgets all slopes. */
void study_prepare(struct study *study);

/* Ends the study's threads, and frees its points and its jacobians. */
void study_release(struct study *study);

/*
 * Returns a new point, not yet replayed. fitted is indexed by enum
 * constant_name. The entries of the constants that it marks get their values
 * from study->starts, and the others from study->calibration.
 */
struct fit_point study_start(struct study *study, const bool fitted[CONSTANTS]);

/* Returns how many names an array by enum constant_name marks. */
size_t count_names(const bool names[CONSTANTS]);

/* Returns a new point with the same values, not yet replayed. */
struct fit_point study_copy_point(struct study *study,
				  const struct fit_point *point);

/* Returns a copy of a jacobian that shares no memory with the original. */
struct jacobian study_copy_jacobian(struct study *study,
				    const struct jacobian *jacobian);

/*
 * Replays the runs under the point's values, into the point's readings. The
 * runs of the skipped group, which may be NO_GROUP, keep the readings that they
 * had.
 */
bool study_replay(struct study *study, struct fit_point *point, size_t skipped,
		  struct error *error);

/*
 * Replays each run under the values of by_group[its group], and fills in one
 * reading for each run.
 */
bool study_replay_groups(struct study *study, const struct fit_point *by_group,
			 struct reading *readings, struct error *error);

/*
 * Brings the study's slopes up to date at a point where all the runs have been
 * replayed. Only fitted entries get new slopes, and only if they have none or
 * their values have changed by about a quarter since their slopes were taken.
 * Each costs a replay of each run that the entry affects.
 */
bool study_take_slopes(struct study *study, const struct fit_point *point,
		       struct error *error);

/* Does as study_take_slopes(), for the entries that are not fitted too. */
bool study_take_all_slopes(struct study *study, const struct fit_point *point,
			   struct error *error);

/* Marks all slopes as out of date, so that they will be taken again. */
void study_forget_slopes(struct study *study);

/* Returns one of the latest slopes as d ln(figure) / d ln(value), over 20%. */
double study_slope_of_value(const struct study *study, size_t run, size_t entry,
			    enum figure figure);

/* Returns the distance between two values of an entry; below 0 if to < from. */
double study_distance(const struct study *study, size_t entry, double from,
		      double to);

/*
 * Returns the value at a distance from another. Unless the distance is 0, it is
 * kept from VALUE_MIN to VALUE_MAX, and rounded to three significant digits.
 */
double study_moved(const struct study *study, size_t entry, double value,
		   double distance);

/* Returns the distance at which the truth may well be from an entry's start. */
double study_spread(const struct study *study, size_t entry);

/*
 * Returns how far ln(figure) strays from a good fit, at a weight of 1, as the
 * errors at a replayed point show it. The fewer figures there are beyond the
 * fitted names, the nearer it stays to RUN_SCATTER. The group left_out, which
 * may be NO_GROUP, has no say.
 */
double study_scatter_at(const struct study *study,
			const struct fit_point *point, size_t left_out);

/* Returns how many runs have figures that an entry may change. */
size_t study_affected_runs(const struct study *study, size_t entry);

static inline size_t study_entry_count(const struct study *study)
{
	return study->calibration.constants.count;
}

/* Returns an entry's name and scope, and its value before the fit. */
static inline const struct constant *study_entry(const struct study *study,
						 size_t entry)
{
	return &study->calibration.constants.items[entry];
}

/* Returns a run's latest slopes, as an array with an element for each entry. */
static inline struct slopes *study_slopes(const struct study *study, size_t run)
{
	return &study->jacobian.slopes[run * study_entry_count(study)];
}

#endif
