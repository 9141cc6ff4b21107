/*
 * This module works out how closely real benchmarks (runs) determine the
 * constants of a calibration, and so which constants they can tell apart. Two
 * constants that move every measured figure alike cannot be told apart, however
 * many runs there are.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects predicted
 * timings, and an entry is its value in one scope, such as one backend. The
 * study (study.h) holds the runs, the entries and the slopes: how much each
 * entry moves the logarithm of each figure. The information is Fisher's matrix:
 * the sum, over measured figures, of the products of their slopes over the
 * variance of their noise. What is assumed of an entry before any run,
 * study_spread(), counts as one more measurement of it.
 *
 * Each array of names is indexed by enum constant_name, and marks the constants
 * that are unknown. The others are taken to be known exactly.
 */
#ifndef COLLECT_CALIBRATE_INFORMATION_H
#define COLLECT_CALIBRATE_INFORMATION_H

#include "collect/calibrate/study.h"

/* A constant is determined if at most this share of its variance is left. */
#define FIXED_SHARE 0.25

struct information {
	const struct study *study; /* borrowed, for its entries */
	double scatter; /* the noise in ln(figure), at a weight of 1 */
	double *matrix; /* a row and a column for each entry */
};

/*
 * Returns the information in the study's runs, by its latest slopes, without
 * the group left_out, which may be NO_GROUP. The caller releases it.
 */
struct information information_of(const struct study *study, size_t left_out,
				  double scatter);

/* Adds one run of another study, which must have the same entries. */
void information_add(struct information *information, const struct study *other,
		     size_t run);

/* Frees the matrix. */
void information_release(struct information *information);

/*
 * Returns the variance that is left in a quantity, such as ln(throughput), that
 * has this slope against each entry.
 */
double information_variance(const struct information *information,
			    const bool names[CONSTANTS], const double *slopes);

/*
 * Returns the share, from 0 to 1, of a constant's variance that is left after
 * the runs. Of several entries, that of the best known counts.
 */
double information_share_left(const struct information *information,
			      const bool names[CONSTANTS], int name);

#endif
