/*
 * This module is calibration's optimiser. It moves the values of a study's
 * constants (study.h) until the replays agree with the measured runs.
 *
 * It takes Gauss-Newton steps on the logarithms of the values. The loss is
 * Huber's, on ln(predicted / measured), plus a ridge penalty that pulls each
 * value towards its start. Values are rounded to three significant digits at
 * every step, so that what was replayed is exactly what the file will say.
 *
 * In each function, left_out is a group of runs whose measurements are ignored,
 * or NO_GROUP, and rounds is the most steps to take. Those that replay fail
 * only if a replay does.
 */
#ifndef COLLECT_CALIBRATE_GAUSS_NEWTON_H
#define COLLECT_CALIBRATE_GAUSS_NEWTON_H

#include "collect/calibrate/study.h"

/*
 * Starts from *best, at which all the runs must have been replayed, and
 * replaces it with the point of least loss that it replays. Updates the study's
 * slopes.
 */
bool gauss_newton_run(struct study *study, struct fit_point *best,
		      size_t left_out, size_t rounds, struct error *error);

/*
 * Sets *fold to the fit without one group, at less cost than
 * gauss_newton_run(): it starts from whole, the fit to all the runs, and takes
 * no new slopes. Use only the fold's values, as it may not have been replayed.
 */
bool gauss_newton_from_whole(struct study *study, const struct fit_point *whole,
			     size_t left_out, size_t rounds,
			     struct fit_point *fold, struct error *error);

/*
 * Chooses up to six constants to fit, one at a time, for as long as the slopes
 * say that one more would cut the loss enough. It replays nothing: the point
 * must have been replayed, and the study must have every entry's slopes there.
 */
void gauss_newton_choose_names(struct study *study,
			       const struct fit_point *from, size_t left_out,
			       bool chosen[CONSTANTS]);

#endif
