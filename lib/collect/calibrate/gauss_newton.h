/*
 * This module is the optimiser of "aisim-collect calibrate". It fits constants:
 * it searches for the values under which replays (simulations) of benchmark
 * runs agree with the measured TTFT, TPOT and throughput.
 *
 * A constant is a factor or a time, such as pass_ms, that corrects the
 * simulator's predicted timings. An entry of a calibration gives one constant a
 * value within a scope, such as one backend. The study (study.h) holds the
 * runs, the entries and the slopes. A slope is the sensitivity of one figure of
 * one run to one entry, as study.h defines it. A point is a value for each
 * entry, with the figures that replays gave under those values.
 *
 * The optimiser takes Gauss-Newton steps, in the distances of study.h. The
 * loss is on ln(predicted / measured): Huber's, or Cauchy's if the study is
 * pooled. A ridge penalty pulls each value towards its entry in study->starts,
 * or a pooled factor towards that of the wider scope around it. A value that
 * moves is rounded to three significant digits, so that what is replayed is
 * exactly what the calibration file will say.
 *
 * The runs are divided into groups for cross-validation. In each function,
 * left_out is the index of a group whose measurements are ignored, or NO_GROUP
 * to use them all. rounds is the most steps to try. The two functions that
 * return bool return false, with the error set, only if a replay fails.
 */
#ifndef COLLECT_CALIBRATE_GAUSS_NEWTON_H
#define COLLECT_CALIBRATE_GAUSS_NEWTON_H

#include "collect/calibrate/study.h"

/*
 * Fits the constants that best->fitted marks. On entry, *best is the starting
 * point, and must hold the figures of a replay of every run. On return, it is
 * the point of least loss among that one and those tried. The study's slopes
 * are measured again as the values move.
 */
bool gauss_newton_run(struct study *study, struct fit_point *best,
		      size_t left_out, size_t rounds, struct error *error);

/*
 * Sets *fold to a new point that fits the same constants without the group
 * left_out. whole is the finished fit to all the runs. This costs less than
 * gauss_newton_run(), as it starts from whole and reuses the study's slopes. It
 * takes one step before the rounds that it counts. The point's memory belongs
 * to the study. Use its values but not its readings, as it may not have been
 * replayed.
 */
bool gauss_newton_from_whole(struct study *study, const struct fit_point *whole,
			     size_t left_out, size_t rounds,
			     struct fit_point *fold, struct error *error);

/* Returns the loss at a point that has been replayed. */
double gauss_newton_loss(struct study *study, const struct fit_point *point,
			 size_t left_out);

/*
 * Returns the least loss that the study's slopes promise for the constants that
 * from->fitted marks, and sets those entries of values to where it is. Nothing
 * is replayed: from must hold the figures of every run.
 */
double gauss_newton_forecast(struct study *study, const struct fit_point *from,
			     size_t left_out, double *values);

#endif
